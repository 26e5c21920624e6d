// Yjs. Usage: node yjs.js map|list|text|rich-text [FEATURE...] [--sync] [--load-first] [--no-cleanup] [--old]
//
// `--load-first` applies a saved state before the document is asked for its shared type.
// `--no-cleanup` keeps a merge from deleting format markers. Yjs has no public switch for that.
// `--old` runs Yjs 13.5.32.

import { declareWith, readArguments } from "./arguments.js";
import { fromBase64, serve, toBase64 } from "./protocol.js";
import { SYNC, startSync } from "./sync/yjs.js";
import { utf16Range } from "./utf16.js";

/**
 * @typedef {import("./protocol.js").Update} Update
 * @typedef {import("yjs").Doc} Doc
 */

/** @param {import("yjs").Text} root @param {Update} update */
function editText(root, update) {
  const { action, text, key, value } = update;
  // Only when needed, as the benchmark compares crdtkit with the time that Yjs takes.
  const { start, length } = features.includes("astral")
    ? utf16Range(root.toString(), update)
    : { start: update.index, length: update.count };
  if (action === "insert") root.insert(start, text);
  else if (action === "delete") root.delete(start, length);
  else root.format(start, length, { [key]: action === "mark" ? value : null });
}

/** @type {Record<string, (doc: Doc) => {edit: (update: Update) => unknown, read: () => unknown}>} */
const TYPES = {
  map(doc) {
    const root = doc.getMap("root");
    return {
      edit: ({ action, key, value }) => (action === "put" ? root.set(key, value) : root.delete(key)),
      read: () => root.toJSON(),
    };
  },
  list(doc) {
    const root = doc.getArray("root");
    return {
      edit: ({ action, index, elements, count }) =>
        action === "insert" ? root.insert(index, elements) : root.delete(index, count),
      read: () => root.toArray(),
    };
  },
  text(doc) {
    const root = doc.getText("root");
    return { edit: (update) => editText(root, update), read: () => root.toString() };
  },
  "rich-text"(doc) {
    const root = doc.getText("root");
    /** @param {{insert: string, attributes?: object}} part */
    const span = (part) => ({ text: part.insert, marks: part.attributes });
    return { edit: (update) => editText(root, update), read: () => root.toDelta().map(span) };
  },
};

const { name, type, features, flags } = readArguments(TYPES, "load-first", "no-cleanup", "sync", "old");
/** @type {typeof import("yjs")} */
const Y = await import(flags.old ? "yjs-13.5.32" : "yjs");
const hello = { name: `Yjs ${name}`, ...declareWith(name, features, flags.sync ? SYNC : undefined) };

const NO_CHANGE = Y.encodeStateAsUpdate(new Y.Doc());

await serve(hello, (id, state, network) => {
  const doc = new Y.Doc();
  if (flags["no-cleanup"]) doc.on("afterTransaction", (done) => (done._needFormattingCleanup = false));
  if (!flags["load-first"]) type(doc);
  if (state) Y.applyUpdate(doc, fromBase64(state));
  const { edit, read } = type(doc);
  // After the load: Yjs draws a random id when an update brings it writes under its own.
  doc.clientID = id;
  return {
    update(update) {
      let delta = NO_CHANGE;
      const keep = (/** @type {Uint8Array} */ bytes) => (delta = bytes);
      doc.on("update", keep);
      edit(update);
      doc.off("update", keep);
      return toBase64(delta);
    },
    read,
    save: () => toBase64(Y.encodeStateAsUpdate(doc)),
    merge: (bytes) => Y.applyUpdate(doc, fromBase64(bytes)),
    sync: flags.sync ? startSync(doc, network) : undefined,
  };
});
