export * from "@pendant/streams/worker";
