// Loro alone: a counter adds amounts in the order of their arrival, so replicas that have seen the
// same increments read different sums.

import assert from "node:assert/strict";
import { LoroDoc } from "loro-crdt";

const docs = [0.1, 0.2, 0.3].map((amount) => {
  const doc = new LoroDoc();
  doc.getCounter("root").increment(amount);
  return doc;
});
const updates = docs.map((doc) => doc.export({ mode: "update" }));
for (const update of updates) docs[0].import(update);
for (const update of updates.toReversed()) docs[2].import(update);

assert.equal(docs[0].getCounter("root").value, 0.6000000000000001);
assert.equal(docs[2].getCounter("root").value, 0.6); // should be the same
