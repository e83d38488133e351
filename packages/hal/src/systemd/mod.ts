/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Tells systemd that a service is ready, and that it is still alive. Outside systemd, on any
 * platform, it does nothing.
 * @module
 */
export { type HealthCheck, keepAlive } from "./keep-alive.ts";
export { notify } from "./notify.ts";
