// Stacks under the gate: sound ones pass, faulty ones fall, and nothing escapes.

import { check } from "crdtkit/stack";
import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { devNull } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { NeverStores, SocketSet } from "./stacks.js";
import { failure } from "./support.js";

const OPTIONS = { seeds: "0", regressions: null, flags: ["--fail-fast"] };

/** @param {() => unknown} deed What its clients do as they start. */
const startingWith = (deed) =>
  class extends SocketSet {
    client() {
      super.client();
      return deed();
    }
  };

/** @param {object} fields */
const withProfile = (fields) => Object.assign(class extends SocketSet {}, { profile: { ...SocketSet.profile, ...fields } });

/** @param {object} object What its `server` returns. */
const serving = (object) =>
  class extends SocketSet {
    static server(/** @type {any} */ host) {
      super.server(host);
      return object;
    }
  };

test("a sound stack passes, while the test's own clock and timers run", async () => {
  const times = new Set();
  const timer = setInterval(() => times.add(Date.now()), 1);
  await check(SocketSet, OPTIONS).finally(() => clearInterval(timer));
  assert.ok(times.size > 1 && Math.abs(Math.min(...times) - performance.timeOrigin) < 600_000);
});

test("a server that never stores fails", async () => {
  assert.equal((await failure(NeverStores, OPTIONS)).exitCode, 1);
});

test("nothing escapes, even if the code catches the error", async (t) => {
  const server = createServer(() => assert.fail("a replica has reached a real server"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const { port } = /** @type {any} */ (server.address());
  /** @type {[() => unknown, string][]} */
  const deeds = [
    [() => connect(port, "127.0.0.1"), "opens a real socket"],
    [() => createSocket("udp4").send("", port, "127.0.0.1"), "opens a real socket"],
    [() => createServer().listen(0, "127.0.0.1"), "listens on a real socket"],
    [() => lookup("127.0.0.1"), "looks up a name"],
    [() => execFile(process.execPath, ["-v"]), "starts a child process"],
    [() => new Worker("", { eval: true }), "starts a thread"],
    [() => new BroadcastChannel("tabs"), "opens a channel"],
    [() => readFile(new URL(import.meta.url)), "uses real files"],
    [() => writeFileSync(devNull, ""), "writes a real file"],
    [() => rmSync("no such folder", { force: true }), "writes a real file"],
  ];
  for (const [deed, words] of deeds) {
    const { message, exitCode } = await failure(startingWith(() => (async () => deed())().catch(() => {})), OPTIONS);
    assert.match(message, new RegExp(`escapes from the simulation: it ${words}.*stack\\.test\\.js:\\d+`));
    assert.equal(exitCode, 2);
  }
});

test("what nobody catches fails the schedule, and not the test's process", async () => {
  const thrower = () => assert.fail("out of cheese");
  for (const later of [setTimeout, queueMicrotask, process.nextTick, () => void Promise.resolve().then(thrower)]) {
    const { message, exitCode } = await failure(startingWith(() => void later(thrower)), OPTIONS);
    assert.match(message, /out of cheese \(stack\.test\.js:\d+\)/);
    assert.equal(exitCode, 1);
  }
});

test("a stack that cannot be simulated as written is refused", async () => {
  /** @type {WebSocket[]} */
  const everySocket = [];
  /** @type {[unknown, RegExp][]} */
  const stacks = [
    [startingWith(() => fetch("/").catch(() => {})), /`client` waits for a timer or the network/],
    [class extends SocketSet { static server() {} }, /nothing listens/],
    [class extends SocketSet { save() {} }, /save would never run/],
    [class extends SocketSet { mergeDelta() {} }, /mergeDelta would never run/],
    [withProfile({ features: ["compact"] }), /no method `compact`/],
    [withProfile({ sync: { link: "datagram" } }), /only on connections/],
    [serving({ compact() {} }), /`compact` that .* would never run/],
    [serving(new (class { read() {} })()), /`read` that .* would never run/],
    [
      class extends SocketSet {
        update(/** @type {any} */ update) {
          super.update(update);
          if (this.socket?.readyState === WebSocket.OPEN) everySocket.push(this.socket);
          for (const socket of everySocket) socket.send("[]");
        }
      },
      /used a socket of .* a module keeps state/,
    ],
  ];
  for (const [Type, reason] of stacks) {
    const { message, exitCode } = await failure(Type, OPTIONS);
    assert.match(message, reason);
    assert.equal(exitCode, 2);
  }
});

test("a library that is imported too early is named", (t) => {
  const folder = mkdtempSync(fileURLToPath(new URL("early-", import.meta.url)));
  t.after(() => rmSync(folder, { recursive: true }));
  const program = join(folder, "early.js");
  writeFileSync(program, 'import "ws";\nimport { serve } from "crdtkit/stack";\nimport { SocketSet } from "../stacks.js";\nserve(SocketSet);');
  const reply = JSON.parse(String(spawnSync(process.execPath, [program], { input: '{"op":"hello"}\n' }).stdout));
  assert.match(reply.error, /early\.js loads "ws" before "crdtkit\/stack"/);
  assert.equal(reply.fatal, true);
});
