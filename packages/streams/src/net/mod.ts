/// <reference lib="esnext.disposable" preserve="true" />
/**
 * TCP, TLS, Unix and UDP sockets that a cancel cleans up.
 * @module
 */
export { type Address, formatAddress, type HostAndPort } from "./address.ts";
export { connect, type ConnectOptions } from "./connect.ts";
export { Connection, type ConnectionOptions } from "./connection.ts";
export { SocketError } from "./errors.ts";
export { listen, type ListenOptions } from "./listen.ts";
export { Listener } from "./listener.ts";
export { openUdp, type UdpOptions } from "./open-udp.ts";
export { type Handler, serve, type ServeOptions } from "./serve.ts";
export type { ClientTlsOptions, Pem, TlsOptions } from "./tls.ts";
export { type Datagram, UdpSocket } from "./udp-socket.ts";
