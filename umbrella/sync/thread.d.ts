export * from "@pendant/sync/thread";
