export * from "@pendant/futures/internal";
