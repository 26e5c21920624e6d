// The root map of an Automerge document. Usage: node automerge.js [--fresh-view]
//
// A document is a JavaScript object that Automerge patches after each merge. `--fresh-view` reads
// a view built from the history instead, which tells a wrong patch from a wrong history.

import * as Automerge from "@automerge/automerge";
import { fromBase64, serve, toBase64 } from "./protocol.js";

const fresh = process.argv.includes("--fresh-view");
const name = fresh ? "Automerge, fresh view" : "Automerge";

// No live-merge: `Automerge.merge` passes on the applied changes only, not those that wait for a
// dependency, and its docs forbid further changes to the source.
const hello = { name, spec: "register-map", features: ["load", "delta", "scalars"] };

/** Automerge reads 2^53 - 1 back as a BigInt, which JSON.stringify refuses. */
function plain(/** @type {object} */ root) {
  const entries = Object.entries(root);
  return Object.fromEntries(entries.map(([key, v]) => [key, typeof v === "bigint" ? Number(v) : v]));
}

await serve(hello, (id, state) => {
  const options = { actor: id.toString(16).padStart(8, "0"), allowMissingChanges: true };
  /** @type {Automerge.Doc<Record<string, unknown>>} */
  let doc = state ? Automerge.load(fromBase64(state), options) : Automerge.init(options);
  return {
    update({ action, key, value }) {
      const before = Automerge.getHeads(doc);
      // The time is part of a change's hash, and defaults to the wall clock.
      doc = Automerge.change(doc, { time: 0 }, (root) => {
        if (action === "put") root[key] = value;
        else delete root[key];
      });
      return toBase64(Automerge.saveSince(doc, before));
    },
    read: () => plain(fresh ? Automerge.view(doc, Automerge.getHeads(doc)) : doc),
    save: () => toBase64(Automerge.save(doc)),
    merge(bytes) {
      doc = Automerge.loadIncremental(doc, fromBase64(bytes));
    },
    free: () => Automerge.free(doc),
  };
});
