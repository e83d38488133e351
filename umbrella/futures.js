export * from "@pendant/futures";
