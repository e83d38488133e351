export * from "@pendant/serialport";
