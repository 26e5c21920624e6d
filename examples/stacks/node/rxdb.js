// RxDB's replication over HTTP, with IndexedDB on the clients. The server compares `assumedMasterState`.
// That is stale after a lost answer, or a crash within a pull. So with --mended, it also takes a write that has seen its value.

import { serve, Stack } from "crdtkit/stack";
import { createRequire } from "node:module";
import { parseArgs } from "node:util";

/** @import { Host, Update } from "crdtkit/stack" */

const { values: flags } = parseArgs({ options: { mended: { type: "boolean" } } });
const schema = { version: 0, primaryKey: "id", type: "object", properties: { id: { type: "string", maxLength: 9 }, value: {}, seen: {} } };

/** RxDB keeps a clock and a queue in its modules, so each client loads its own, as a real one would. */
function loadRxDB() {
  const require = createRequire(import.meta.url);
  for (const path of Object.keys(require.cache)) if (/node_modules.rxdb./.test(path)) delete require.cache[path];
  return Object.assign({}, ...["core", "replication", "storage-dexie"].map((name) => require(`rxdb/plugins/${name}`)));
}

/** Makes the calls of a function take turns. @param {(...values: any[]) => Promise<any>} work */
function inTurn(work, last = Promise.resolve()) {
  return (/** @type {any[]} */ ...values) => /** @type {Promise<any>} */ (last = last.catch(() => {}).then(() => work(...values)));
}

class RxDB extends Stack {
  static profile = { spec: "register", sync: { settle: 20_000 } };
  /** @type {any} */
  db;

  static describe(/** @type {string} */ body) {
    const json = JSON.parse(body);
    const values = (/** @type {any[]} */ docs) => JSON.stringify(docs.map(({ value }) => value));
    if (Array.isArray(json)) return json.length ? `in conflict with ${values(json)}` : "no conflict";
    if (json.documents) return `${values(json.documents)}, up to ${json.checkpoint.since}`;
    return json.push ? `push ${values([json.push[0].newDocumentState])}` : `pull since ${json.since}`;
  }
  static async server(/** @type {Host} */ { serve, store }) {
    let row = (await store.get("row")) ?? { version: 0 };
    const answer = inTurn(async ({ since, push }) => {
      if (!push) return { documents: row.version > since ? [row.doc] : [], checkpoint: { since: row.version } };
      const [{ assumedMasterState, newDocumentState: doc }] = push;
      if (row.doc?.value !== assumedMasterState?.value && !(flags.mended && doc.seen.includes(row.doc?.value))) return [row.doc];
      await store.set("row", (row = { doc, version: row.version + 1 }));
      return [];
    });
    serve(async (request) => Response.json(await answer(await request.json())));
  }
  async client(/** @type {Host} */ { replica }) {
    const { createRxDatabase, getRxStorageDexie, replicateRxCollection } = loadRxDB();
    this.db = await createRxDatabase({ name: replica, storage: getRxStorageDexie(), multiInstance: false });
    const { notes } = await this.db.addCollections({ notes: { schema } });
    // In turn, or the late answer to a pull would undo a write that was pushed meanwhile.
    const post = inTurn(async (body) => (await fetch("http://127.0.0.1", { method: "POST", body: JSON.stringify(body) })).json());
    const replication = replicateRxCollection({
      collection: notes,
      replicationIdentifier: "http",
      push: { handler: (/** @type {unknown} */ rows) => post({ push: rows }) },
      pull: { handler: (/** @type {unknown} */ checkpoint) => post(checkpoint ?? { since: 0 }) },
    });
    setInterval(() => replication.reSync(), 5000);
  }
  async update(/** @type {Update} */ { value }) {
    const note = await this.db.notes.findOne("note").exec();
    await this.db.notes.incrementalUpsert({ id: "note", value, seen: [...(note?.seen ?? []), value] });
  }
  async read() {
    return (await this.db.notes.findOne("note").exec())?.value;
  }
  close() {
    return this.db.close(); // RxDB keeps its open databases in a module.
  }
}

loadRxDB(); // Its dependencies load once, outside any process.
await serve(RxDB);
