// delta-crdts alone: the delta of a remove removes nothing at the replica that applies it.

import assert from "node:assert/strict";
import CRDT from "delta-crdts";

const [a, b] = [CRDT("aworset")("a"), CRDT("aworset")("b")];
b.apply(a.add("x"));
b.apply(a.remove("x"));

assert.deepEqual([...a.value()], []);
assert.deepEqual([...b.value()], ["x"]); // should be []
