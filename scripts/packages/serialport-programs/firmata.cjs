// Reads a sensor of a board, and lights its LED: `path`
const process = require("node:process");
const Firmata = require("firmata");

const board = new Firmata(process.argv[2]);
board.on("ready", () => {
  board.analogRead(0, (value) => {
    console.log(board.firmware.name, board.pins.length, value);
    board.pinMode(1, board.MODES.OUTPUT);
    board.digitalWrite(1, board.HIGH);
    board.transport.drain(() => board.transport.close());
  });
});
// A real board announces itself, since the open resets it.
board.reportVersion(() => {});
