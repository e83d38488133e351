export * from "@pendant/streams";
