// Runs a flow that answers each line of a port in capitals, and stops at "bye": `path`
// It serves no editor, and reports to nobody.
const { mkdtempSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");
const process = require("node:process");
const RED = require("node-red");

const func = `if (msg.payload === "bye\\n") return void global.get("stop")();
return { payload: msg.payload.toUpperCase() };`;
const flow = [
  { id: "tab", type: "tab" },
  { id: "port", type: "serial-port", serialport: process.argv[2], newline: "\\n", out: "char" },
  { id: "in", z: "tab", type: "serial in", serial: "port", x: 0, y: 0, wires: [["shout"]] },
  { id: "shout", z: "tab", type: "function", func, outputs: 1, x: 0, y: 0, wires: [["out"]] },
  { id: "out", z: "tab", type: "serial out", serial: "port", x: 0, y: 0, wires: [] },
];
const userDir = resolve(mkdtempSync("node-red-"));
writeFileSync(`${userDir}/flows.json`, JSON.stringify(flow));

async function stop() {
  await RED.stop();
  console.log("stopped", require("serialport").SerialPort.binding.isPendant);
  process.exit();
}

RED.init({
  userDir,
  flowFile: "flows.json",
  httpAdminRoot: false,
  httpNodeRoot: false,
  telemetry: { enabled: false, updateNotification: false },
  externalModules: { autoInstall: false, palette: { allowInstall: false } },
  logging: { console: { level: "error" } },
  functionGlobalContext: { stop },
});
RED.start();
