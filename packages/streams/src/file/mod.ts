/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Readers and writers of files.
 * @module
 */
export { type FileReaderOptions, openReader } from "./reader.ts";
export { type FileWriterOptions, openWriter } from "./writer.ts";
