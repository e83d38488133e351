export * from "@pendant/task/testing";
