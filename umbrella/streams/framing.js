export * from "@pendant/streams/framing";
