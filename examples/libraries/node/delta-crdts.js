// The delta-crdts package. Usage: node delta-crdts.js aworset-deltas|aworset|pncounter [--own-codec]

import CRDT from "delta-crdts";
import * as msgpack from "delta-crdts-msgpack-codec";
import { fromBase64, serve, toBase64 } from "./protocol.js";

// With the package's own msgpack codec, an aworset that has removed anything doubles in size at
// each merge (repro/delta-crdts-growth.js). The other codec compares the keys of a Map by value,
// which keeps one copy of each.
const ownCodec = process.argv[3] === "--own-codec";

/** @param {unknown} state */
function encode(state) {
  if (ownCodec) return toBase64(msgpack.encode(state));
  return JSON.stringify(state, (_, value) => {
    if (!(value instanceof Map)) return value;
    const byText = new Map([...value].map((entry) => [JSON.stringify(entry[0]), entry]));
    return { entries: [...byText.keys()].sort().map((key) => byText.get(key)) };
  });
}

/** @param {string} text */
function decode(text) {
  if (ownCodec) return msgpack.decode(fromBase64(text));
  return JSON.parse(text, (_, value) => (Array.isArray(value?.entries) ? new Map(value.entries) : value));
}

/**
 * @typedef {object} Type
 * @property {string} name
 * @property {string} spec
 * @property {(replica: CRDT.Replica, update: import("./protocol.js").Update) => unknown} edit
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
const type = { "aworset-deltas": AWORSET, aworset: AWORSET, pncounter: PNCOUNTER }[mode];
if (!type) throw new Error("usage: node delta-crdts.js aworset-deltas|aworset|pncounter");

// Causal, because the README only shows deltas that are applied in order.
const deltas = mode === "aworset-deltas";
const features = ["load", "live-merge", ...(deltas ? ["causal-delta"] : [])];

await serve(
  { name: `delta-crdts ${mode}`, spec: type.spec, features },
  (id, state) => {
    const replica = CRDT(type.name)(`r${id}`);
    if (state) replica.apply(decode(state));
    return {
      replica,
      update(/** @type {import("./protocol.js").Update} */ update) {
        const delta = type.edit(replica, update);
        return deltas ? encode(delta) : undefined;
      },
      read: () => type.read(replica),
      save: () => encode(replica.state()),
      merge: (/** @type {string} */ text) => replica.apply(decode(text)),
    };
  },
  (target, source) => target.replica.apply(source.replica.state()),
);
