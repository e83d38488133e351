export * from "@pendant/hal";
