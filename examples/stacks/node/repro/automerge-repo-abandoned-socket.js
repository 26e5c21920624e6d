// automerge-repo alone, on loopback: a connection that is slow to open, and then breaks, ends a Node client.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { Repo } from "@automerge/automerge-repo";
import { WebSocketClientAdapter } from "@automerge/automerge-repo-network-websocket";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
new Repo({ network: [new WebSocketClientAdapter(`ws://127.0.0.1:${/** @type {any} */ (server.address()).port}`)] });
setTimeout(() => assert.fail("nothing was thrown"), 60_000);

// The server does not answer, so after five seconds the client dials again.
const [first] = await once(server, "connection");
await once(server, "connection");
first.destroy();

const [error] = await once(process, "uncaughtException"); // Nothing should be thrown.
assert.equal(error.code, "ECONNRESET");
process.exit();
