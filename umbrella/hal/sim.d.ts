export * from "@pendant/hal/sim";
