// The adapter protocol, answered by calling a class.
//
// The work is written as generators that yield each promise. Unlike async functions, these run on
// through many requests when nothing is awaited, so one costly watchdog can stand over them all.

import { performance } from "node:perf_hooks";
import { setImmediate } from "node:timers/promises";
import { DELTAS, hello, requireMethods } from "./profile.js";
import { decode, exactAmount, judged, opaque, record } from "./wire.js";

/** @import { CrdtClass } from "./index.js" */
/** @template T @typedef {Generator<unknown, T, any>} Work */

const OUTCOME = { delta: opaque, mark: opaque, declined: judged, did: judged, effects: judged };
/** How long a slice of work may keep the event loop waiting. */
const SLICE_MS = 100;
const OWN_FOLDER = new URL(".", import.meta.url).href;

/** @param {any} value @returns {Work<any>} */
function* settled(value) {
  return typeof value?.then === "function" ? yield value : value;
}

/** @param {any} outcome @param {boolean} needsDelta */
function outcomeFields(outcome, needsDelta) {
  if (needsDelta && outcome?.delta === undefined && !outcome?.declined) {
    throw new TypeError("under a feature for deltas, `update` must return { delta }");
  }
  const fields = Object.entries(OUTCOME).filter(([name]) => outcome?.[name] !== undefined);
  return Object.fromEntries(fields.map(([name, encode]) => [name, encode(outcome[name])]));
}

/** The error, with its innermost line outside this package. @param {any} error */
function summarize(error) {
  const places = String(error?.stack).matchAll(/^ +at .*[/\\]([^/\\]+:\d+):\d+\)?$/gm);
  const place = [...places].find(([frame]) => !frame.includes(OWN_FOLDER) && !frame.includes("node:internal"));
  return place ? `${error} (${place[1]})` : String(error);
}

/** The objects of one conversation with the harness. */
export class Adapter {
  /** @type {Map<number, any>} */
  #objects = new Map();
  /** @type {Map<number, string[]>} */
  #outboxes = new Map();

  /**
   * @param {CrdtClass} Type
   * @param {(summary: string, error: unknown) => void} onError
   */
  constructor(Type, onError) {
    this.Type = /** @type {any} */ (Type);
    this.hello = hello(Type);
    this.features = new Set(this.hello.features);
    this.hasDeltas = DELTAS.some((feature) => this.features.has(feature));
    this.onError = onError;
  }

  /**
   * Answers until the input ends.
   * @param {AsyncIterable<string>} input
   * @param {(reply: string) => void} write
   * @param {<T>(run: () => T) => T} guard Runs each slice of work, up to its first promise.
   */
  async converse(input, write, guard = (run) => run()) {
    let unfinished = "";
    try {
      for await (const chunk of input) {
        const lines = chunk.split("\n");
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop() ?? "";
        while (lines.length) {
          const work = this.#answerSlice(lines, write);
          let step = guard(() => work.next());
          while (!step.done) {
            step = await Promise.resolve(step.value).then(
              (value) => work.next(value),
              (error) => work.throw(error),
            );
          }
          lines.splice(0, step.value);
          if (lines.length) await setImmediate();
        }
      }
    } finally {
      for (const object of this.#objects.values()) await object.close?.();
    }
  }

  /**
   * Answers the first lines, and says how many.
   * @param {string[]} lines
   * @param {(reply: string) => void} write
   * @returns {Work<number>}
   */
  *#answerSlice(lines, write) {
    const started = performance.now();
    for (const [index, line] of lines.entries()) {
      try {
        write(`${yield* this.#reply(line)}\n`);
      } catch (error) {
        const summary = summarize(error);
        this.onError(summary, error);
        write(`${judged({ error: summary })}\n`);
      }
      // Each reply of a sync layer has yielded, and so has left the guard.
      if (this.features.has("sync") || performance.now() - started > SLICE_MS) return index + 1;
    }
    return lines.length;
  }

  /** @param {string} line @returns {Work<string>} */
  *#reply(line) {
    const { op, handle, ...request } = decode(line);
    if (op === "hello") return judged(this.hello);
    // Small amounts too, since the two kinds of number do not mix.
    if (this.features.has("large-amounts") && op === "update" && Number.isInteger(request.amount)) {
      request.amount = exactAmount(line) ?? request.amount;
    }
    const fields = yield* op === "new" || op === "load"
      ? this.#open(handle, request)
      : this.#call(this.#objects.get(handle), op, request);
    if (this.features.has("sync")) {
      yield setImmediate(); // Many layers send from a promise that they do not return.
      const sent = this.#outboxes.get(handle)?.splice(0);
      if (sent?.length) fields.send = `[${sent}]`;
    }
    return record(fields);
  }

  /** @param {number} handle @param {any} request @returns {Work<Record<string, string>>} */
  *#open(handle, { replica, state, members, peers, hub }) {
    const { Type } = this;
    const old = this.#objects.get(handle);
    this.#objects.delete(handle);
    yield* settled(old?.close?.());

    /** @type {string[]} */
    const outbox = [];
    this.#outboxes.set(handle, outbox);
    /** @type {(to: string, message: unknown) => void} */
    const send = (to, message = null) => void outbox.push(opaque({ to, message }));
    const rest = this.features.has("sync") ? [{ members, peers, hub, send }] : [];
    const isLoaded = state !== undefined && Type.load;
    const create = () => (Type.create ? Type.create(replica, ...rest) : new Type(replica, ...rest));
    const object = yield* settled(isLoaded ? Type.load(replica, state, ...rest) : create());
    requireMethods(Type, object);
    this.#objects.set(handle, object);
    if (state !== undefined && !isLoaded) yield* settled(object.merge(state));
    return {};
  }

  /** @param {any} target @param {string} op @param {any} request @returns {Work<Record<string, string>>} */
  *#call(target, op, request) {
    switch (op) {
      case "update":
        return outcomeFields(yield* settled(target.update(request)), this.hasDeltas);
      case "read": {
        const value = judged(yield* settled(target.read()));
        if (!Object.keys(this.hello.invariants ?? {}).length) return { value };
        return { value, broken: judged(yield* settled(target.broken())) };
      }
      case "save":
        return { state: opaque(yield* settled(target.save())) };
      case "join-deltas":
        return { delta: opaque(yield* settled(target.joinDeltas(request.deltas))) };
      default:
        yield* settled(this.#tell(target, op, request));
        return {};
    }
  }

  /** The requests whose reply is empty. @param {any} target @param {string} op @param {any} request */
  #tell(target, op, request) {
    switch (op) {
      case "merge":
        if ("state" in request) return target.merge(request.state);
        if ("delta" in request) return (target.mergeDelta ?? target.merge).call(target, request.delta);
        return target.mergeLive(this.#objects.get(request.from));
      case "compact":
        return target.compact(request.stable ?? {});
      case "connect":
      case "disconnect":
        return target[op](request.peer);
      case "receive":
        return target.receive(request.from, request.message);
      case "tick":
        return target.tick?.();
      default:
        throw new Error(`unknown op \`${op}\``);
    }
  }
}
