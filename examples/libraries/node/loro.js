// A Loro map. Usage: node loro.js

import { LoroDoc } from "loro-crdt";
import { fromBase64, serve, toBase64 } from "./protocol.js";

const hello = { name: "Loro Map", spec: "register-map", features: ["load", "delta", "scalars"] };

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
      // As Loro documents, a snapshot leaves out the updates that wait for a dependency.
      const blobs = [doc.export({ mode: "snapshot" }), doc.exportPendingUpdates()];
      return blobs.filter((blob) => blob !== undefined).map(toBase64).join(" ");
    },
    merge,
    free() {
      map.free();
      doc.free();
    },
  };
});
