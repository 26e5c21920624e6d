// Loro alone: a new document panics when it imports the snapshots of two peers that never restarted.

import assert from "node:assert/strict";
import { LoroDoc } from "loro-crdt";

const [a, b] = [new LoroDoc(), new LoroDoc()];

/** @param {LoroDoc} doc @param {LoroDoc} other */
function merge(doc, other) {
  doc.import(other.export({ mode: "snapshot" }));
}

/** Types at the start, and returns the update. @param {LoroDoc} doc @param {string} text */
function type(doc, text) {
  const from = doc.oplogVersion();
  doc.getText("t").insert(0, text);
  return doc.export({ mode: "update", from });
}

type(a, "a");
a.getText("t").delete(0, 1);
merge(b, a);
type(b, "b");
merge(a, b);
b.import(type(a, "c"));
type(b, "d");
merge(a, b);
type(a, "e");

const c = new LoroDoc();
merge(c, b);

let panic = "";
console.error = (message) => (panic += message);
assert.throws(() => merge(c, a), /unreachable/); // should succeed
assert.match(panic, /counter should be continuous/);
