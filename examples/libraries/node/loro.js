// A Loro map. Usage: node loro.js [--no-snapshots]
//
// A saved state is a snapshot, or with `--no-snapshots` the whole history as one update.

import { LoroDoc } from "loro-crdt";
import { fromBase64, serve, toBase64 } from "./protocol.js";

const mode = process.argv.includes("--no-snapshots") ? "update" : "snapshot";
const name = mode === "snapshot" ? "Loro Map" : "Loro Map, no snapshots";

const hello = { name, spec: "register-map", features: ["load", "delta", "scalars"] };

await serve(hello, (id, state) => {
  const doc = new LoroDoc();
  const map = doc.getMap("root");
  /** @param {string} blobs */
  const merge = (blobs) => blobs.split(" ").forEach((blob) => doc.import(fromBase64(blob)));
  if (state) merge(state);
  doc.setPeerId(id);
  return {
    update({ action, key, value }) {
      const from = doc.oplogVersion();
      if (action === "put") map.set(key, value);
      else map.delete(key);
      const delta = doc.export({ mode: "update", from });
      from.free();
      return toBase64(delta);
    },
    read: () => map.toJSON(),
    save() {
      // As Loro documents, an export leaves out the updates that wait for a dependency.
      const blobs = [doc.export({ mode }), doc.exportPendingUpdates()];
      return blobs.filter((blob) => blob !== undefined).map(toBase64).join(" ");
    },
    merge,
    free() {
      map.free();
      doc.free();
    },
  };
});
