// Loro alone: a peer that has twice restarted from its own snapshot panics at its next write.
// It is the panic of loro-merge-panic.js, and here it needs a peer id that is kept over a restart.

import assert from "node:assert/strict";
import { LoroDoc } from "loro-crdt";

/** @param {number} peer @param {LoroDoc} [saved] */
function open(peer, saved) {
  const doc = new LoroDoc();
  if (saved) merge(doc, saved);
  doc.setPeerId(peer);
  return doc;
}

/** @param {LoroDoc} doc @param {LoroDoc} other */
function merge(doc, other) {
  doc.import(other.export({ mode: "snapshot" }));
}

/** @param {LoroDoc} doc @param {number} value */
function put(doc, value) {
  doc.getMap("root").set("k", value);
  doc.commit();
}

const [b, c] = [open(2), open(3)];
let a = open(1);
put(a, 1);
put(b, 2);
put(c, 3);
merge(b, a);
put(a, 4);
merge(a, b);
a = open(1, a);
put(a, 5);
merge(a, c);
a = open(1, a);
merge(a, b);

let panic = "";
console.error = (message) => (panic += message);
assert.throws(() => put(a, 6), /unreachable/); // should succeed
assert.match(panic, /counter should be continuous/);
