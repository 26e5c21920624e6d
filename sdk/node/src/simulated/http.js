// Node's HTTP client and server, on simulated sockets. All that is built on them follows, `ws` too.

const http = require("node:http");
const https = require("node:https");
const net = require("node:net");
const { urlToHttpOptions } = require("node:url");
const { escape, SOCKET } = require("./escapes.js");
const { routeInStack } = require("./stack-process.js");

/** @import { StackProcess } from "./stack-process.js" */

/** @param {StackProcess} process @param {any[]} values Those of `http.request`. @param {number} defaultPort */
function request(process, values, defaultPort) {
  // Options may have an `href` too, as those of node-fetch do.
  const isUrl = typeof values[0] === "string" || values[0].searchParams;
  const url = isUrl ? urlToHttpOptions(new URL(values.shift())) : {};
  const callback = typeof values.at(-1) === "function" ? values.pop() : undefined;
  const options = { ...url, ...values[0] };
  if (process.network.isServer) throw escape(process, "is the server, and sends a request to another");
  if (options.socketPath) throw escape(process, SOCKET);
  // An agent would share its sockets among replicas.
  const createConnection = () => process.network.dial(Number(options.port || defaultPort));
  const sent = new http.ClientRequest({ ...options, protocol: "http:", agent: undefined, defaultPort, createConnection }, callback);
  if (!sent.headersSent) sent.removeHeader("Sec-WebSocket-Extensions"); // Compression runs on a thread.
  return sent;
}

for (const [owner, port] of /** @type {const} */ ([[http, 80], [https, 443]])) {
  routeInStack(owner, "request", (process, values) => request(process, values, port));
  routeInStack(owner, "get", (process, values) => request(process, values, port).end());
}

/** Node would take the date from the real clock. @param {unknown} _ @param {http.ServerResponse} response */
const omitDate = (_, response) => (response.sendDate = false);

routeInStack(net.Server.prototype, "listen", (stack, values, { self: server }) => {
  const { isServer, listeners } = stack.network;
  if (!isServer || !(server instanceof http.Server)) throw escape(stack, "listens on a real socket; only the server may, for HTTP");
  const port = Number(values[0]?.port ?? values[0]) || 49152 + listeners.size;
  if (listeners.has(port)) throw stack.refuse(`${stack.replica} listens twice on the port ${port}, and only one server would be reached`);
  listeners.set(port, server);

  // Node's own listener starts a real timer, to drop clients that are slow to send their headers.
  const tracker = server.listeners("listening").find(({ name }) => name === "setupConnectionsTracking");
  if (tracker) server.off("listening", /** @type {any} */ (tracker));
  server.off("request", omitDate).prependListener("request", omitDate);
  Object.defineProperty(server, "listening", { get: () => listeners.has(port), configurable: true });
  server.address = () => ({ address: "127.0.0.1", family: "IPv4", port });
  server.close = (callback) => {
    listeners.delete(port);
    process.nextTick(() => server.emit("close"));
    return callback ? server.once("close", callback) : server;
  };

  if (typeof values.at(-1) === "function") server.once("listening", values.at(-1));
  process.nextTick(() => server.emit("listening"));
  return server;
});
