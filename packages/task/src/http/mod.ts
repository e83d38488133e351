/**
 * Serves HTTP with a task for each request, under any framework.
 * @module
 */
export type { FetchHandler } from "./fetch-handler.ts";
export type { HttpListener } from "./listener.ts";
export { type HttpHandler, type HttpOptions, serveHttp } from "./serve-http.ts";
