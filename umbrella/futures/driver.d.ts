export * from "@pendant/futures/driver";
