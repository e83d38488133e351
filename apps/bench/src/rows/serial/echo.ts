// Puts a `cat` behind each pseudo-terminal, and ends with its input.
import { spawn } from "node:child_process";
import process from "node:process";
import { offerTerminals } from "./terminals.ts";

offerTerminals(Number(process.argv[2]), (master) => {
  spawn("cat", { stdio: [master, master, "ignore"] }).unref();
});
process.stdin.resume();
