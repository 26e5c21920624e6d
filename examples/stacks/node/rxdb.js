// RxDB's replication over HTTP, with IndexedDB on the clients. The server compares `assumedMasterState`.
// With --mended, it also knows that a client does not conflict with its own write, whose answer may be lost.

import { serve, Stack } from "crdtkit/stack";
import { parseArgs } from "node:util";
import { createRxDatabase } from "rxdb/plugins/core";
import { replicateRxCollection } from "rxdb/plugins/replication";
import { getRxStorageDexie } from "rxdb/plugins/storage-dexie";

/** @import { Host, Update } from "crdtkit/stack" */

const { values: flags } = parseArgs({ options: { mended: { type: "boolean" } } });
const schema = { version: 0, primaryKey: "id", type: "object", properties: { id: { type: "string", maxLength: 9 }, value: {} } };
/** @type {(path: string, body: unknown) => Promise<any>} */
const post = async (path, body) => (await fetch(`http://127.0.0.1${path}`, { method: "POST", body: JSON.stringify(body) })).json();

class RxDB extends Stack {
  static profile = { spec: "register", sync: { settle: 30_000 } };
  /** @type {any} */
  db;

  static async server(/** @type {Host} */ { serve, store }) {
    let row = (await store.get("row")) ?? { version: 0 };
    /** @type {(body: any) => Promise<unknown>} */
    const pull = async ({ version = 0 }) => ({ documents: row.version > version ? [row.doc] : [], checkpoint: { version: row.version } });
    /** @type {(body: any) => Promise<unknown>} */
    const push = async ({ by, rows: [{ assumedMasterState, newDocumentState: doc }] }) => {
      if (row.doc?.value !== assumedMasterState?.value && !(flags.mended && row.by === by)) return [row.doc];
      const next = { doc, by, version: row.version + 1 };
      await store.set("row", next);
      row = next;
      return [];
    };
    let turn = Promise.resolve(new Response()); // One request at a time, as under a lock on the row.
    serve(async (request) => {
      const body = await request.json();
      return (turn = turn.then(() => (request.url.endsWith("/push") ? push : pull)(body)).then(Response.json));
    });
  }
  async client(/** @type {Host} */ { replica }) {
    this.db = await createRxDatabase({ name: replica, storage: getRxStorageDexie(), multiInstance: false });
    const { notes } = await this.db.addCollections({ notes: { schema } });
    const replication = replicateRxCollection({
      collection: notes,
      replicationIdentifier: "http",
      push: { handler: (rows) => post("/push", { by: replica, rows }) },
      pull: { handler: (checkpoint) => post("/pull", checkpoint ?? {}) },
    });
    setInterval(() => replication.reSync(), 5000);
  }
  async update(/** @type {Update} */ { value }) {
    await this.db.notes.incrementalUpsert({ id: "note", value });
  }
  async read() {
    return (await this.db.notes.findOne("note").exec())?.value;
  }
  close() {
    return this.db.close(); // RxDB keeps its open databases in a module.
  }
}

await serve(RxDB);
