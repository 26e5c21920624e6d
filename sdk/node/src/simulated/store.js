// `host.store`: a small key-value store on the simulated disk, whose calls take time.

const { fraction, LATENCIES } = require("./random.js");
const { copy } = require("./values.js");

/** @import { StackProcess } from "./stack-process.js" */

const PREFIX = "store/";
const LONGEST_MS = 20;

/** @param {unknown} key */
function fileOf(key) {
  if (typeof key !== "string") throw new TypeError(`a key of the store must be a string, not ${typeof key}`);
  return PREFIX + key;
}

class Store {
  #process;

  /** @param {StackProcess} process */
  constructor(process) {
    this.#process = process;
  }

  /** @param {string} key */
  async get(key) {
    const file = fileOf(key);
    return this.#later((disk) => copy(disk.files.get(file)));
  }

  /** @returns {Promise<[string, any][]>} */
  async entries(prefix = "") {
    const start = fileOf(prefix);
    return this.#later((disk) => disk.list(start).map((rest) => [prefix + rest, copy(disk.files.get(start + rest))]));
  }

  /** @param {string} key @param {unknown} value */
  set(key, value) {
    return this.batch([[key, value]]);
  }

  /** @param {string} key */
  delete(key) {
    return this.batch([[key, undefined]]);
  }

  /** @param {Record<string, unknown> | Iterable<[string, unknown]>} changes */
  async batch(changes) {
    const pairs = Symbol.iterator in changes ? [...changes] : Object.entries(changes);
    /** @type {[string, unknown][]} */
    const files = pairs.map(([key, value]) => [fileOf(key), copy(value)]);
    return this.#later((disk) => disk.write(files));
  }

  /** Calls end in the order in which they were made. @template T @param {(disk: StackProcess["disk"]) => T} act @returns {Promise<T>} */
  #later(act) {
    const process = this.#process;
    process.requireRunning("the store");
    const latency = 1 + Math.floor(fraction(process, LATENCIES) * LONGEST_MS);
    const last = process.timers.findLast(({ brief }) => brief === "disk");
    const due = Math.max(process.now + latency, last?.due ?? 0);
    return new Promise((resolve) => process.schedule({ due, brief: "disk", run: () => resolve(act(process.disk)) }));
  }
}

exports.Store = Store;
