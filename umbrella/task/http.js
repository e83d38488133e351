export * from "@pendant/task/http";
