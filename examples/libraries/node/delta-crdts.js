// The delta-crdts package. Usage: node delta-crdts.js aworset-deltas|aworset|pncounter [--own-codec]

import { serve } from "crdtkit";
import CRDT from "delta-crdts";
import * as msgpack from "delta-crdts-msgpack-codec";

// With the package's own msgpack codec, an aworset that has removed anything doubles in size at
// each merge (repro/delta-crdts-remove.js). The other codec compares the keys of a Map by value,
// which keeps one copy of each.
const ownCodec = process.argv[3] === "--own-codec";

/** @param {unknown} state */
function encode(state) {
  if (ownCodec) return msgpack.encode(state);
  return JSON.stringify(state, (_, value) => {
    if (!(value instanceof Map)) return value;
    const byText = new Map([...value].map((entry) => [JSON.stringify(entry[0]), entry]));
    return { entries: [...byText.keys()].sort().map((key) => byText.get(key)) };
  });
}

/** @param {string | Uint8Array} saved */
function decode(saved) {
  if (typeof saved !== "string") return msgpack.decode(Buffer.from(saved));
  return JSON.parse(saved, (_, value) => (Array.isArray(value?.entries) ? new Map(value.entries) : value));
}

/**
 * @typedef {object} Type
 * @property {string} name
 * @property {string} spec
 * @property {(replica: CRDT.Replica, update: import("crdtkit").Update) => unknown} edit
 * @property {(replica: CRDT.Replica) => unknown} read
 */

/** @type {Type} */
const AWORSET = {
  name: "aworset",
  spec: "or-set",
  edit: (set, { action, element }) => (action === "add" ? set.add(element) : set.remove(element)),
  read: (set) => [...set.value()],
};

/** @type {Type} */
const PNCOUNTER = {
  name: "pncounter",
  spec: "pn-counter",
  edit(counter, { action, amount }) {
    // The counter moves by one at a time.
    for (let i = 0; i < amount; i++) counter[action === "increment" ? "inc" : "dec"]();
  },
  read: (counter) => counter.value(),
};

const mode = process.argv[2];
const found = { "aworset-deltas": AWORSET, aworset: AWORSET, pncounter: PNCOUNTER }[mode];
if (!found) throw new Error("usage: node delta-crdts.js aworset-deltas|aworset|pncounter");
const type = found;

// Causal, because the README only shows deltas that are applied in order.
const deltas = mode === "aworset-deltas";
const features = ["load", "live-merge", ...(deltas ? ["causal-delta"] : [])];

class Replica {
  static profile = { name: `delta-crdts ${mode}`, spec: type.spec, features };

  constructor(/** @type {string} */ replica) {
    this.crdt = CRDT(type.name)(replica);
  }

  update(/** @type {import("crdtkit").Update} */ update) {
    const delta = type.edit(this.crdt, update);
    return deltas ? { delta: encode(delta) } : {};
  }

  read() {
    return type.read(this.crdt);
  }

  save() {
    return encode(this.crdt.state());
  }

  merge(/** @type {string | Uint8Array} */ saved) {
    this.crdt.apply(decode(saved));
  }

  mergeLive(/** @type {Replica} */ other) {
    this.crdt.apply(other.crdt.state());
  }
}

await serve(Replica);
