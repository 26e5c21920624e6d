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
 */

/**
 * Answers requests until the input ends.
 * @template {Replica} R
 * @param {object} hello The reply to `hello`.
 * @param {(id: number, state?: string) => R} open Makes a replica, empty or from its saved state.
 * @param {(target: R, source: R) => void} [liveMerge]
 */
export async function serve(hello, open, liveMerge) {
  /** @type {R[]} */
  const objects = [];

  /** @param {any} request */
  function answer(request) {
    const target = objects[request.handle];
    switch (request.op) {
      case "hello":
        return hello;
      case "new":
      case "load":
        objects[request.handle] = open(Number(request.replica.slice(1)), request.state);
        target?.free?.();
        return {};
      case "update":
        return { delta: target.update(request) };
      case "read":
        return { value: target.read() };
      case "save":
        return { state: target.save() };
      case "merge":
        if (liveMerge && "from" in request) liveMerge(target, objects[request.from]);
        else target.merge(request.state ?? request.delta);
        return {};
      default:
        throw new Error(`unknown op ${request.op}`);
    }
  }

  try {
    for await (const line of createInterface({ input: process.stdin })) {
      process.stdout.write(JSON.stringify(answer(JSON.parse(line))) + "\n");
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
