// The programs of ../../programs/. ../whole/ starts each one, loads it and checks its answers.
import process from "node:process";
import { WHOLE, type WholeRow } from "../row.ts";

const metrics = {
  CPU: { unit: "µs", better: "lower" },
  p99: { unit: "µs", better: "lower" },
  memory: { unit: "MB", better: "lower" },
  "first byte": { unit: "ms", better: "lower" },
} as const;

function atBothPaces(title: string, program: string, peer: string, isNodeOnly = false): WholeRow[] {
  return Object.entries({ paced: [], "flat out": ["--flat-out"] }).map(([pace, flags]) => ({
    name: `${WHOLE}${title}, ${pace}`,
    program,
    metrics,
    footprint: true,
    contenders: { await: flags, [peer]: [...flags, "--peer"] },
    ...isNodeOnly && { only: { [peer]: ["node"] }, standIn: { [peer]: "node" } },
  }));
}

export const rows: WholeRow[] = process.platform !== "linux" ? [] : [
  ...atBothPaces("serial receivers", "serial", "serialport", true),
  ...atBothPaces("Modbus polling", "modbus", "modbus-serial", true),
  ...atBothPaces("TCP line server", "tcp", "node:net, readline"),
  ...atBothPaces("HTTP fan-out", "http", "AbortSignal"),
];
