// Loaded before a profiled program, since a profile is written only at an ordinary exit.
import process from "node:process";

process.on("SIGUSR2", () => process.exit());
