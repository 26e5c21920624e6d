// Yjs. Usage: node yjs.js map|text

import * as Y from "yjs";
import { fromBase64, serve, toBase64 } from "./protocol.js";

/**
 * @typedef {object} SharedType
 * @property {object} hello
 * @property {(doc: Y.Doc, update: import("./protocol.js").Update) => void} edit
 * @property {(doc: Y.Doc) => unknown} read
 */

/** @type {Record<string, SharedType>} */
const TYPES = {
  map: {
    hello: { name: "Yjs Map", spec: "register-map", features: ["load", "delta", "scalars"] },
    edit(doc, { action, key, value }) {
      if (action === "put") doc.getMap("root").set(key, value);
      else doc.getMap("root").delete(key);
    },
    read: (doc) => doc.getMap("root").toJSON(),
  },
  text: {
    hello: {
      name: "Yjs Text",
      spec: "custom",
      features: ["load", "delta"],
      updates: [{ action: "insert" }, { action: "append" }, { action: "delete" }],
    },
    edit(doc, { action, serial, pick }) {
      const text = doc.getText("root");
      const at = action === "append" ? text.length : pick % (text.length + 1);
      if (action === "delete") text.delete(at, Math.min(2, text.length - at));
      else text.insert(at, `(${serial})`);
    },
    read: (doc) => doc.getText("root").toString(),
  },
};

const type = TYPES[process.argv[2]];
if (!type) throw new Error("usage: node yjs.js map|text");

const NO_CHANGE = Y.encodeStateAsUpdate(new Y.Doc());

await serve(type.hello, (id, state) => {
  const doc = new Y.Doc();
  if (state) Y.applyUpdate(doc, fromBase64(state));
  // After the load: Yjs draws a random id when an update brings it writes under its own.
  doc.clientID = id;
  return {
    update(update) {
      let delta = NO_CHANGE;
      const keep = (/** @type {Uint8Array} */ bytes) => (delta = bytes);
      doc.on("update", keep);
      type.edit(doc, update);
      doc.off("update", keep);
      return toBase64(delta);
    },
    read: () => type.read(doc),
    save: () => toBase64(Y.encodeStateAsUpdate(doc)),
    merge: (bytes) => Y.applyUpdate(doc, fromBase64(bytes)),
  };
});
