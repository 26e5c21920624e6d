// The request loop that the adapters in this folder share.

import { createInterface } from "node:readline";

/**
 * The fields of an update. Which of them are present depends on the spec.
 * @typedef {object} Update
 * @property {string} action
 * @property {string} key
 * @property {string | number | boolean} value
 * @property {string | number | boolean} element
 * @property {number} amount
 * @property {number} index
 * @property {number} count
 * @property {number} to
 * @property {string[]} elements
 * @property {string} text
 * @property {string} node
 * @property {string | null} parent
 */

/**
 * @typedef {object} Replica
 * @property {(update: Update) => string | undefined} update Returns the delta, if there is one.
 * @property {() => unknown} read
 * @property {() => string} save
 * @property {(stateOrDelta: string) => void} merge
 * @property {() => void} [free] Releases what the garbage collector does not see.
 * @property {Sync} [sync]
 */

/**
 * A replica's end of its library's sync protocol.
 * @typedef {object} Sync
 * @property {(peer: string) => void} connect
 * @property {(peer: string) => void} disconnect
 * @property {(peer: string, message: Uint8Array) => void} receive
 * @property {() => void} [updated] Called after each own update.
 */

/** @typedef {{send: (peer: string, message: Uint8Array) => void, isHub: boolean}} Network */

/**
 * Answers requests until the input ends.
 * @template {Replica} R
 * @param {object} hello The reply to `hello`.
 * @param {(id: number, state: string | undefined, network: Network) => R} open Makes a replica, empty or from
 *   its saved state.
 * @param {(target: R, source: R) => void} [liveMerge]
 */
export async function serve(hello, open, liveMerge) {
  /** @type {R[]} */
  const objects = [];
  /** @type {{to: string, message: string}[]} */
  const outbox = [];
  /** @type {Network["send"]} */
  const send = (to, message) => outbox.push({ to, message: toBase64(message) });

  /** @param {any} request */
  function answer(request) {
    const target = objects[request.handle];
    switch (request.op) {
      case "hello":
        return hello;
      case "new":
      case "load": {
        const { replica, state, hub } = request;
        objects[request.handle] = open(Number(replica.slice(1)), state, { send, isHub: replica === hub });
        target?.free?.();
        return {};
      }
      case "update": {
        const delta = target.update(request);
        target.sync?.updated?.();
        return target.sync ? {} : { delta };
      }
      case "read":
        return { value: target.read() };
      case "save":
        return { state: target.save() };
      case "merge":
        if (liveMerge && "from" in request) liveMerge(target, objects[request.from]);
        else target.merge(request.state ?? request.delta);
        return {};
      case "connect":
        target.sync?.connect(request.peer);
        return {};
      case "disconnect":
        target.sync?.disconnect(request.peer);
        return {};
      case "receive":
        target.sync?.receive(request.from, fromBase64(request.message));
        return {};
      case "tick":
        return {};
      default:
        throw new Error(`unknown op ${request.op}`);
    }
  }

  try {
    for await (const line of createInterface({ input: process.stdin })) {
      const reply = answer(JSON.parse(line));
      process.stdout.write(JSON.stringify(outbox.length > 0 ? { ...reply, send: outbox.splice(0) } : reply) + "\n");
    }
  } catch (error) {
    // End, not reply: after a panic, a wasm library is unfit for the next schedule.
    console.error(error);
    process.exitCode = 1;
    process.stdin.destroy();
  }
}

/** @param {Uint8Array} bytes */
export const toBase64 = (bytes) => Buffer.from(bytes).toString("base64");

/** @param {string} text */
export const fromBase64 = (text) => Buffer.from(text, "base64");
