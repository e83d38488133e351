export * from "@pendant/streams/file";
