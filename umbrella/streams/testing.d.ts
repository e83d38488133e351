export * from "@pendant/streams/testing";
