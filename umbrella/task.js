export * from "@pendant/task";
