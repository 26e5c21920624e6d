// `fetch`, and `host.serve` for a handler of `Request`s. Both stand on the simulated HTTP.

const http = require("node:http");
const { routeInStack } = require("./stack-process.js");

/** Stands for the page's origin, against which a browser resolves a path. */
const ORIGIN = "http://127.0.0.1";
const WITHOUT_BODY = [204, 205, 304];
const REDIRECTS = [301, 302, 303, 307, 308];

// Node loads these classes at their first use, with real I/O that must not fall to a replica.
const { Headers, Request, Response } = globalThis;

/** @param {http.IncomingMessage} message */
function headersOf({ headersDistinct }) {
  return new Headers(Object.entries(headersDistinct).flatMap(([name, values = []]) => values.map((value) => [name, value])));
}

/** @param {http.IncomingMessage} message @param {(cause: Error) => unknown} reasonFor A body that was cut off. */
function bodyOf(message, reasonFor = (cause) => new TypeError("terminated", { cause })) {
  let isCancelled = false;
  return new ReadableStream({
    start(controller) {
      message.on("data", (chunk) => isCancelled || controller.enqueue(new Uint8Array(chunk)));
      message.on("end", () => isCancelled || controller.close());
      message.on("error", (error) => controller.error(reasonFor(error)));
    },
    cancel() {
      isCancelled = true;
      if (message.statusCode) message.destroy();
    },
  });
}

/** @param {ReadableStream | null} body @param {http.OutgoingMessage} message */
async function send(body, message) {
  const reader = body?.getReader();
  message.on("close", () => reader?.cancel().catch(() => {}));
  for (let part; (part = await reader?.read()) && !part.done; ) message.write(part.value);
  message.end();
}

/** @param {any} input @param {RequestInit} [init] @returns {Promise<Response>} */
async function fetch(input, init) {
  const request = new Request(input.url ? input : new URL(input, ORIGIN), init);
  const signal = init?.signal ?? request.signal;
  const isStreamed = Symbol.asyncIterator in Object(init?.body);
  const bytes = request.body && !isStreamed ? new Uint8Array(await request.arrayBuffer()) : undefined;
  signal.throwIfAborted();
  const { method, url } = request;
  const headers = Object.fromEntries(request.headers);
  const sent = http.request(url, { method, headers });
  const abort = () => sent.destroy();
  signal.addEventListener("abort", abort);
  sent.on("close", () => signal.removeEventListener("abort", abort));
  const reasonFor = (/** @type {Error} */ cause) => (signal.aborted ? signal.reason : new TypeError("fetch failed", { cause }));

  /** @type {http.IncomingMessage} */
  const answer = await new Promise((resolve, reject) => {
    sent.on("response", resolve).on("error", (error) => reject(reasonFor(error)));
    if (isStreamed) send(request.body, sent).catch((error) => sent.destroy(error));
    else sent.end(bytes);
  });
  const { statusCode: status = 0, statusMessage: statusText, headers: { location } } = answer;
  const body = bodyOf(answer, reasonFor);
  if (location && REDIRECTS.includes(status) && request.redirect === "follow") {
    const again = status >= 307 ? { method, body: bytes } : {};
    return fetch(new URL(location, url), { headers, signal, ...again });
  }
  const response = new Response(WITHOUT_BODY.includes(status) ? null : body, { status, statusText, headers: headersOf(answer) });
  return Object.defineProperty(response, "url", { value: url });
}

routeInStack(globalThis, "fetch", (_, [input, init]) => fetch(input, init));

/** @param {import("./stack-process.js").StackProcess} process @param {(request: Request) => Response | PromiseLike<Response>} handler */
function serveRequests(process, handler) {
  const { network } = process;
  /** @type {http.RequestListener} */
  async function answer(message, reply) {
    const { method = "GET", url, headers } = message;
    const controller = new AbortController();
    reply.on("close", () => reply.writableFinished || controller.abort());
    const body = method === "GET" || method === "HEAD" ? null : bodyOf(message);
    const init = { method, headers: headersOf(message), body, duplex: /** @type {const} */ ("half") };
    const request = new Request(`http://${headers.host}${url}`, init);
    // A `Request` follows a signal only until the garbage collector comes, which would not repeat.
    Object.defineProperty(request, "signal", { value: controller.signal });
    try {
      const response = await handler(request);
      if (typeof response?.status !== "number") throw new TypeError("the handler of `host.serve` must return a Response");
      if (controller.signal.aborted) return void (await response.body?.cancel());
      reply.writeHead(response.status, [...response.headers].flat()).flushHeaders();
      await send(response.body, reply);
    } catch (error) {
      if (!controller.signal.aborted) throw error; // A client that has gone is no fault of the server's.
    }
  }
  if (network.served) throw process.refuse("`host.serve` is called twice, and only one handler would be reached");
  network.served = http.createServer(answer).listen(0);
}

exports.serveRequests = serveRequests;
