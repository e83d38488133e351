export * from "@pendant/task/worker";
