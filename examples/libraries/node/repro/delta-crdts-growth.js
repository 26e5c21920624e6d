// delta-crdts alone: after one remove, an aworset that is sent through the package's own codec
// grows exponentially, although nobody writes.

import assert from "node:assert/strict";
import CRDT from "delta-crdts";
import { decode, encode } from "delta-crdts-msgpack-codec";

const [a, b] = [CRDT("aworset")("a"), CRDT("aworset")("b")];
a.add("x");
a.remove("x");
assert.equal(encode(a.state()).length, 41);

for (let round = 0; round < 10; round++) {
  b.apply(decode(encode(a.state())));
  a.apply(decode(encode(b.state())));
}
assert.ok(encode(a.state()).length > 60_000); // should still be 41
