// Sends frames through each parser to a device that echoes, prints them, and waits for an unplug.
const { Buffer } = require("node:buffer");
const { on, once } = require("node:events");
const process = require("node:process");
const serialport = require("serialport");

const { SerialPort } = serialport;
const port = new SerialPort({ path: process.argv[2], baudRate: 115200 });

async function parse(name, options, sent, count) {
  const parser = port.pipe(new serialport[name](options));
  const frames = [];
  port.write(sent);
  for await (const [frame] of on(parser, "data")) {
    if (frames.push(frame.toString("latin1")) === count) break;
  }
  port.unpipe(parser);
  console.log(name, JSON.stringify(frames));
}

async function main() {
  await once(port, "open");
  console.log(SerialPort.binding.isPendant, Array.isArray(await SerialPort.list()));
  await parse("ReadlineParser", { delimiter: "\r\n" }, "one\r\ntwo\r\n", 2);
  await parse("DelimiterParser", { delimiter: [0] }, "a\0bc\0", 2);
  await parse("ByteLengthParser", { length: 3 }, "abcdef", 2);
  await parse("RegexParser", { regex: /[,;]/ }, "x,y;", 2);
  await parse("ReadyParser", { delimiter: "READY" }, "bootREADY!", 1);
  await parse("InterByteTimeoutParser", { interval: 100 }, "burst", 1);
  await parse("PacketLengthParser", { delimiter: 0x23 }, "#\x02hi", 1);
  await parse("SlipDecoder", {}, Buffer.from([0x41, 0xdb, 0xdc, 0xc0]), 1);
  port.resume().write("unplug");
  const [error] = await once(port, "close");
  console.log("disconnected", error.disconnected);
}

main();
