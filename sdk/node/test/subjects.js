// Correct types that between them use each method of the SDK.

import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";

/** @import { Network, Outcome, Profile, Update } from "crdtkit" */

/** Its totals are bigints, which its states and deltas carry as they are. */
export class Counter {
  /** @type {Profile} */
  static profile = { spec: "g-counter", features: ["load", "delta", "live-merge", "large-amounts"] };
  /** @type {Record<string, bigint>} */
  totals = {};

  /** @param {string} replica */
  constructor(replica) {
    this.replica = replica;
  }

  /** @param {Update<bigint>} update @returns {Outcome} */
  update({ amount }) {
    this.totals[this.replica] = (this.totals[this.replica] ?? 0n) + amount;
    return { delta: { [this.replica]: this.totals[this.replica] } };
  }

  /** @returns {unknown} */
  read() {
    return Object.values(this.totals).reduce((sum, total) => sum + total, 0n);
  }

  save() {
    return this.totals;
  }

  /** @param {Record<string, bigint>} totals */
  merge(totals) {
    for (const [replica, total] of Object.entries(totals)) {
      if (total > (this.totals[replica] ?? 0n)) this.totals[replica] = total;
    }
  }

  /** @param {Counter} other */
  mergeLive(other) {
    this.merge(other.totals);
  }
}

/** Its mark is its own total, so a stable mark is never ahead of what it has seen. */
export class Batched extends Counter {
  /** @type {Profile} */
  static profile = {
    spec: "g-counter",
    features: ["ordered-delta", "join-deltas", "stable-compact", "large-amounts"],
  };

  /** @param {Update<bigint>} update */
  update(update) {
    return { ...super.update(update), mark: this.totals[this.replica] };
  }

  /** @param {object[]} deltas */
  joinDeltas(deltas) {
    return deltas.at(-1);
  }

  /** @param {Record<string, bigint>} stable */
  compact(stable) {
    for (const [maker, mark] of Object.entries(stable)) assert.ok(mark <= this.totals[maker]);
  }
}

/** An app that declines one like in four. */
export class Likes extends Counter {
  /** @type {Profile} */
  static profile = {
    spec: "document",
    features: ["app"],
    schema: { fields: { likes: "g-counter" } },
    updates: [{ action: "like" }],
    invariants: { "totals are positive": "always" },
  };

  /** @param {Update<bigint>} update @returns {Outcome} */
  update({ picks }) {
    if (picks[0] % 4 === 3) return { declined: true };
    this.totals[this.replica] = (this.totals[this.replica] ?? 0n) + 1n;
    return { did: "like", effects: [{ path: ["likes"], action: "increment", amount: 1n }] };
  }

  read() {
    return new Map([["likes", super.read()]]);
  }

  broken() {
    return Object.values(this.totals).some((total) => total < 1n) ? ["totals are positive"] : [];
  }
}

/** @param {Iterable<string>} elements */
const encode = (elements) => new TextEncoder().encode(JSON.stringify([...elements]));
/** @param {Uint8Array} bytes @returns {string[]} */
const decode = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/** All of it is async, and its states are bytes. */
export class SlowSet {
  static profile = { spec: "g-set", features: ["load"] };
  elements = new Set();

  static async create() {
    await setImmediate();
    return new this();
  }

  /** @param {string} _ @param {Uint8Array} state */
  static async load(_, state) {
    return Object.assign(await this.create(), { elements: new Set(decode(state)) });
  }

  update = async (/** @type {Update} */ { element }) => this.merge(encode([element]));
  read = async () => this.elements;
  save = async () => encode(this.elements);
  merge = async (/** @type {Uint8Array} */ state) => {
    await setImmediate();
    for (const element of decode(state)) this.elements.add(element);
  };
}

/** A sync layer that sends all that it has to a new peer, and passes on what is news. */
export class Gossip {
  /** @type {Profile} */
  static profile = {
    spec: "g-set",
    features: ["sync", "load"],
    sync: { link: "connection", topologies: ["mesh", "star"] },
  };
  elements = new Set();
  online = new Set();

  /** @param {string} _ @param {Network} network */
  constructor(_, network) {
    this.network = network;
  }

  read() {
    return this.elements;
  }

  save() {
    return encode(this.elements);
  }

  /** @param {Update} update */
  update({ element }) {
    this.merge(encode([element]));
  }

  /** @param {string} peer */
  connect(peer) {
    this.online.add(peer);
    this.network.send(peer, this.save());
  }

  /** @param {string} peer */
  disconnect(peer) {
    this.online.delete(peer);
  }

  /** @param {string} _ @param {Uint8Array} message */
  receive(_, message) {
    this.merge(message);
  }

  /** @param {Uint8Array} state */
  merge(state) {
    const news = decode(state).filter((element) => !this.elements.has(element));
    for (const element of news) this.elements.add(element);
    if (news.length) queueMicrotask(() => this.online.forEach((peer) => this.network.send(peer, encode(news))));
  }
}
