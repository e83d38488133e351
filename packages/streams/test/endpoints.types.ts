// What users pass as endpoints must type-check.
import { spawn } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import process from "node:process";
import { copy, Duplex, Reader, Writer } from "@pendant/streams";

export async function endpoints(): Promise<void> {
  const child = spawn("cat");
  await copy(Reader.from(process.stdin), Writer.to(process.stdout));
  await copy(Reader.from(child.stdout), Writer.to(child.stdin));
  await copy(Reader.from(fs.createReadStream("a")), Writer.to(fs.createWriteStream("b")));
  await copy(Reader.from(new Response("").body!), Writer.to(new WritableStream<Uint8Array>()));
  await copy(
    Duplex.over(net.connect(1)),
    Duplex.over(new TransformStream<Uint8Array, Uint8Array>()),
  );
}

export async function results(reader: Reader): Promise<[string, Uint8Array, bigint] | undefined> {
  const text = await reader.readUntil(["OK", "ERROR"]);
  const bytes = await reader.readUntil(0);
  const wide = await reader.readNumber("uint64");
  // @ts-expect-error: a result has no data until its status has been checked.
  text.data;
  if (text.status !== "data" || bytes.status !== "data" || wide.status !== "data") return;
  return [text.data, bytes.data, wide.data];
}
