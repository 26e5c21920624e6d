// Yjs alone: in a document that was loaded before its first `getText`, a delete spreads a mark.
// This is a difference, not a fault: the docs of Yjs do not say what a delete does to marks.

import assert from "node:assert/strict";
import * as Y from "yjs";

const saved = new Y.Doc();
saved.getText("t").insert(0, "abc");
saved.getText("t").format(0, 2, { bold: true });

/** @param {Y.Doc} doc */
function loadAndDeleteB(doc) {
  Y.applyUpdate(doc, Y.encodeStateAsUpdate(saved));
  doc.getText("t").delete(1, 1);
  return doc.getText("t").toDelta();
}

const prepared = new Y.Doc();
prepared.getText("t");
assert.deepEqual(loadAndDeleteB(prepared), [{ insert: "a", attributes: { bold: true } }, { insert: "c" }]);
assert.deepEqual(loadAndDeleteB(new Y.Doc()), [{ insert: "ac", attributes: { bold: true } }]); // `local-marks` asks for the same
