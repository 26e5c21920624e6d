// ShareDB with text, on a database adapter of three methods. Its clients have no disk.

import { serve, Stack } from "crdtkit/stack";
import JsonStream from "@teamwork/websocket-json-stream";
import { callbackify } from "node:util";
import { type } from "ot-text-unicode";
import ReconnectingWebSocket from "reconnecting-websocket";
import ShareDB from "sharedb";
import Client from "sharedb/lib/client/index.js";
import { WebSocketServer } from "ws";

/** @import { Host, Update } from "crdtkit/stack" */

ShareDB.types.register(type);
const EMPTY = { id: "note", v: 1, type: type.uri, data: "" };

class SharedText extends Stack {
  static profile = { name: "ShareDB", spec: "text", features: ["weak-order"], sync: { "saves-within": null } };
  /** @type {any} */
  doc;

  static async server(/** @type {Host} */ { store }) {
    const log = (await store.get("log")) ?? [{ op: { v: 0, create: EMPTY }, snapshot: EMPTY }];
    const read = () => store.get("log").then((stored) => stored ?? structuredClone(log.slice(0, 1)));
    /** @type {Record<string, (...values: any[]) => Promise<unknown>>} */
    const methods = {
      getSnapshot: async () => (await read()).at(-1).snapshot,
      getOps: async (_, __, from, to) => (await read()).slice(from, to ?? undefined).map((/** @type {any} */ { op }) => op),
      async commit(_, __, op, snapshot) {
        if (op.v !== log.length) return false;
        log.push(structuredClone({ op, snapshot }));
        await store.set("log", log);
        return true;
      },
    };
    const db = new ShareDB.DB();
    for (const [name, method] of Object.entries(methods)) db[name] = callbackify(method);
    const backend = new ShareDB({ db });
    new WebSocketServer({ port: 1234 }).on("connection", (socket) => backend.listen(new JsonStream(socket)));
  }
  client() {
    // The default delay is drawn as the module loads, and so would differ from run to run.
    const options = { maxEnqueuedMessages: 0, minReconnectionDelay: 1000 };
    const socket = new /** @type {any} */ (ReconnectingWebSocket)("ws://127.0.0.1:1234", [], options);
    this.doc = new Client.Connection(socket).get("notes", "note");
    this.doc.ingestSnapshot({ ...EMPTY });
    this.doc.subscribe();
  }
  update(/** @type {Update} */ { action, index, text, count }) {
    this.doc.submitOp([index, action === "insert" ? text : { d: count }]);
  }
  read() {
    return this.doc.data;
  }
}

await serve(SharedText);
