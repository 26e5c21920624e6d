// Answering the harness from the thread of a test.
//
// A class that is local to a test, or that its runner has compiled or mocked, exists in no other
// process. So the harness starts only a relay, which connects back over loopback and proves itself
// with a secret.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { createContext, Script } from "node:vm";
import { binary } from "./binary.js";

/** @import { Socket, AddressInfo } from "node:net" */
/** @import { Adapter } from "./adapter.js" */

const RELAY = fileURLToPath(new URL("relay.js", import.meta.url));

/** A path as one word of `--adapter`. On Windows none holds a quote. @param {string} path */
const quote = (path) => (process.platform === "win32" ? `"${path}"` : `'${path.replaceAll("'", `'\\''`)}'`);

/**
 * Breaks an endless loop, so that the harness can go on to shrink the schedule.
 * @param {number} timeout In milliseconds.
 * @returns {<T>(run: () => T) => T}
 */
function watchdog(timeout) {
  const [script, context] = [new Script("run()"), createContext()];
  return (run) => script.runInContext(Object.assign(context, { run }), { timeout });
}

/** What follows the secret. @param {Socket} socket @param {string} secret */
async function* requests(socket, secret) {
  let start = "";
  for await (const chunk of socket.setEncoding("utf8")) {
    const missing = secret.length - start.length;
    start += chunk.slice(0, missing);
    if (start === secret) yield chunk.slice(missing);
    else if (start.length === secret.length) return;
  }
}

/**
 * Runs a command of crdtkit on adapters that live in this thread.
 * @param {string[]} words
 * @param {() => Adapter} newAdapter
 * @param {{ timeout: number, signal?: AbortSignal }} options
 * @returns {Promise<{ code: number | null, stdout: string, stderr: string }>}
 */
export async function run(words, newAdapter, { timeout, signal }) {
  const [secret, milliseconds] = [randomUUID(), Math.round(timeout * 1000)];
  const guard = watchdog(milliseconds + 1000); // The harness must be the first to give up.
  /** @type {Set<Socket>} */
  const sockets = new Set();
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => {
    sockets.add(socket);
    // An error here means a relay that the harness has killed, and it reports why.
    socket.on("error", () => {});
    newAdapter()
      .converse(requests(socket, `${secret}\n`), (reply) => socket.write(reply), guard)
      .catch(() => {});
  });
  try {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = /** @type {AddressInfo} */ (server.address());
    const relay = `${quote(process.execPath)} ${quote(RELAY)} ${port}`;
    const harness = spawn(binary(), [...words, "--adapter", relay, `--timeout=${milliseconds}ms`], {
      stdio: ["ignore", "pipe", "pipe"],
      // The test's loaders and debuggers are of no use to a relay, and may print.
      env: { ...process.env, CRDTKIT_SECRET: secret, NODE_OPTIONS: "" },
      signal,
      killSignal: "SIGKILL",
    });
    const ended = once(harness, "close");
    const [[code], stdout, stderr] = await Promise.all([ended, text(harness.stdout), text(harness.stderr)]);
    return { code, stdout, stderr };
  } finally {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
}
