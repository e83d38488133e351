// Reads a sensor of a board, and lights its LED: `path`
const process = require("node:process");
const { Board, Led, Sensor } = require("johnny-five");

const board = new Board({ port: process.argv[2], repl: false, debug: false });
board.on("ready", () => {
  new Sensor("A0").on("change", (value) => {
    // It reports 0 if its timer comes before the board's first reading.
    if (value === 0) return;
    console.log(board.io.firmware.name, board.io.pins.length, value);
    new Led(1).on();
    board.io.transport.drain(() => process.exit());
  });
});
// A real board announces itself, since the open resets it.
board.io.reportVersion(() => {});
