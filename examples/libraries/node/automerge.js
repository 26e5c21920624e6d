// Automerge. Usage: node automerge.js map|list|text|rich-text [FEATURE...] [--sync] [--fresh-view]
//
// A document is a JavaScript object that Automerge patches after each merge. `--fresh-view` reads
// a view built from the history instead, which tells a wrong patch from a wrong history.

import * as Automerge from "@automerge/automerge";
import { declareWith, readArguments } from "./arguments.js";
import { fromBase64, serve, toBase64 } from "./protocol.js";
import { SYNC, startSync } from "./sync/automerge.js";
import { utf16Range } from "./utf16.js";

/**
 * @typedef {import("./protocol.js").Update} Update
 * @typedef {{list: Automerge.ImmutableString[], text: string, [key: string]: unknown}} Root
 * @typedef {object} Type
 * @property {Partial<Root>} [empty] What every replica starts from.
 * @property {(root: Root, update: Update) => void} edit
 * @property {(root: Root) => unknown} read
 */

/** @param {Root} root @param {Update} update */
function editText(root, update) {
  const { action, text, key, value } = update;
  const { start, end, length } = utf16Range(root.text, update);
  /** @type {Automerge.MarkRange} */
  const range = { start, end, expand: key === "bold" ? "after" : "none" };
  if (action === "mark") Automerge.mark(root, ["text"], range, key, value);
  else if (action === "unmark") Automerge.unmark(root, ["text"], range, key);
  else Automerge.splice(root, ["text"], start, length, text);
}

/** @type {Record<string, Type>} */
const TYPES = {
  map: {
    edit(root, { action, key, value }) {
      if (action === "put") root[key] = value;
      else delete root[key];
    },
    // Automerge reads 2^53 - 1 back as a BigInt, which JSON.stringify refuses.
    read: (root) =>
      Object.fromEntries(Object.entries(root).map(([key, v]) => [key, typeof v === "bigint" ? Number(v) : v])),
  },
  list: {
    empty: { list: [] },
    edit({ list }, { index, count = 0, elements = [] }) {
      list.splice(index, count, ...elements.map((element) => new Automerge.ImmutableString(element)));
    },
    read: ({ list }) => list.map(String),
  },
  text: { empty: { text: "" }, edit: editText, read: ({ text }) => text },
  "rich-text": {
    empty: { text: "" },
    edit: editText,
    read: (root) =>
      Automerge.spans(root, ["text"])
        .filter((span) => span.type === "text")
        .map(({ value, marks }) => ({ text: value, marks })),
  },
};

const { name, type, features, flags } = readArguments(TYPES, "fresh-view", "sync");
const fresh = flags["fresh-view"];

// No live-merge: `Automerge.merge` passes on the applied changes only, not those that wait for a
// dependency, and its docs forbid further changes to the source.
const hello = {
  name: fresh ? `Automerge ${name}, fresh view` : `Automerge ${name}`,
  ...declareWith(name, features, flags.sync ? SYNC : undefined),
};

// The time is part of a change's hash, and defaults to the wall clock.
const TIMELESS = { time: 0 };

// Replicas edit one list or text only if they share the change that made it.
const START = Automerge.save(
  Automerge.change(Automerge.init({ actor: "00" }), TIMELESS, (root) => Object.assign(root, type.empty)),
);

await serve(hello, (id, state, network) => {
  const options = { actor: id.toString(16).padStart(8, "0"), allowMissingChanges: true };
  /** @type {Automerge.Doc<Root>} */
  let doc = Automerge.load(state ? fromBase64(state) : START, options);
  return {
    update(update) {
      const before = Automerge.getHeads(doc);
      doc = Automerge.change(doc, TIMELESS, (root) => type.edit(root, update));
      return toBase64(Automerge.saveSince(doc, before));
    },
    read: () => type.read(fresh ? Automerge.view(doc, Automerge.getHeads(doc)) : doc),
    save: () => toBase64(Automerge.save(doc)),
    merge(bytes) {
      doc = Automerge.loadIncremental(doc, fromBase64(bytes));
    },
    sync: flags.sync ? startSync({ get: () => doc, set: (next) => (doc = next) }, network) : undefined,
    free: () => Automerge.free(doc),
  };
});
