// A program for `serialport` 8 or 9, whose device echoes: `package path`
const assert = require("node:assert/strict");
const { once } = require("node:events");
const process = require("node:process");
const { promisify } = require("node:util");

const [name, path] = process.argv.slice(2);
const SerialPort = require(name);

async function main() {
  assert.equal(SerialPort.Binding.isPendant, true);
  for (const port of await SerialPort.list()) assert.equal(port.comName, port.path);
  const [absent] = await once(new SerialPort(`${path}-absent`), "error");
  assert.match(absent.message, /No such file or directory, cannot open/);

  const port = new SerialPort(path, { autoOpen: false, bindingOptions: { vmin: 4 } });
  const call = (method, ...args) => promisify(port[method]).apply(port, args);
  const chunks = [];
  port.on("data", (chunk) => chunks.push(String(chunk)));
  const lines = port.pipe(new SerialPort.parsers.Readline());
  for (const word of ["one", "two"]) {
    await call("open");
    assert.equal(typeof port.binding.fd, "number");
    const [locked] = await once(new SerialPort(path), "error");
    assert.match(locked.message, /Cannot lock port/);
    await call("update", { baudRate: 57600 });
    await call("flush");
    port.write(word);
    await call("drain");
    // Three bytes are fewer than vmin.
    await new Promise((resolve) => setTimeout(resolve, 50));
    port.write("\n");
    assert.deepEqual(await once(lines, "data"), [word]);
    await call("close");
    assert.equal(port.isOpen, false);
  }
  assert.deepEqual(chunks, ["one\n", "two\n"]);

  await call("open");
  port.write("unplug");
  const [{ disconnected }] = await once(port, "close");
  console.log("disconnected", disconnected);
}

main();
