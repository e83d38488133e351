export * from "@pendant/sync";
