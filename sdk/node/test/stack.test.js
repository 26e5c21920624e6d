// Stacks under the gate: sound ones pass, faulty ones fall, and nothing escapes.

import { check } from "crdtkit/stack";
import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import fs, { closeSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync, writeSync, writevSync } from "node:fs";
import { open, readFile, rename, rm, writeFile } from "node:fs/promises";
import http from "node:http";
import { connect, createServer } from "node:net";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { WebSocketServer } from "ws";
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
const serving = (object, Base = SocketSet) =>
  class extends Base {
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

test("`host.serve` is reached beside a server on a port", async () => {
  class Both extends startingWith(() => void setTimeout(() => fetch("/snapshot").catch(() => {}), 500)) {
    static server(/** @type {any} */ host) {
      host.serve(() => assert.fail("it is reached"));
      return super.server(host);
    }
  }
  assert.match((await failure(Both, OPTIONS)).message, /it is reached/);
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

test("a file that was opened earlier is not written, and stdout and stderr are", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "crdtkit-"));
  const path = join(folder, "early");
  const file = openSync(path, "w");
  t.after(() => (closeSync(file), rmSync(folder, { recursive: true })));
  const deeds = [() => writeSync(file, "x"), () => writevSync(file, [Buffer.from("x")]), () => openSync(join(folder, "late"), "a")];
  for (const deed of deeds) {
    const { message, exitCode } = await failure(startingWith(deed), OPTIONS);
    assert.match(message, /it writes a real file.*stack\.test\.js:\d+/);
    assert.equal(exitCode, 2);
  }
  assert.deepEqual([readdirSync(folder), readFileSync(path, "utf8")], [["early"], ""]);
  const harmless = () => (writeSync(1, ""), writeFileSync(2, ""), closeSync(openSync(path, "r")), assert.fail("allowed"));
  assert.match((await failure(startingWith(harmless), OPTIONS)).message, /AssertionError.*allowed/);
});

test("a real file outlives a stack that would change it later, by a promise, a callback or a stream", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "crdtkit-"));
  const path = join(folder, "data");
  writeFileSync(path, "kept");
  t.after(() => rmSync(folder, { recursive: true }));
  const deeds = [
    () => writeFile(path, ""),
    () => rm(path),
    () => rename(path, join(folder, "moved")),
    () => open(path, "w"),
    () => fs.writeFile(path, "", () => {}),
    () => fs.unlink(path, () => {}),
    () => fs.open(path, "w", () => {}),
    () => fs.createWriteStream(path).end(),
  ];
  for (const deed of deeds) {
    const { message, exitCode } = await failure(startingWith(deed), OPTIONS);
    assert.deepEqual([exitCode, readdirSync(folder), readFileSync(path, "utf8")], [2, ["data"], "kept"], String(deed));
    assert.match(message, /it writes a real file.*stack\.test\.js:\d+/);
  }
});

test("so does one that is reached through a handle, or a function from before the import", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "crdtkit-"));
  const path = join(folder, "data");
  writeFileSync(path, "kept");
  const handle = await open(path, "r+");
  t.after(() => handle.close().then(() => rmSync(folder, { recursive: true })));
  for (const deed of [() => handle.appendFile("more"), () => handle.truncate()]) {
    const { exitCode } = await failure(startingWith(deed), OPTIONS);
    assert.deepEqual([exitCode, readFileSync(path, "utf8")], [2, "kept"], String(deed));
  }
  const source = `
    const { unlinkSync } = require("node:fs");
    const { check, Stack } = require("crdtkit/stack");
    class Wipes extends Stack {
      static profile = { spec: "g-set" };
      static server() { unlinkSync(process.argv[1]); }
      client() {} update() {} read() { return []; }
    }
    check(Wipes, { seeds: "0", regressions: null });`;
  const { stderr } = spawnSync(process.execPath, ["--eval", source, path], { cwd: new URL(".", import.meta.url), encoding: "utf8" });
  assert.match(stderr, /it writes a real file/);
  assert.equal(readFileSync(path, "utf8"), "kept");
});

const sqlite = /** @type {any} */ (process.getBuiltinModule?.("node:sqlite"));

test("of `node:sqlite`, a process may use only its own database in memory", { skip: !sqlite }, async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "crdtkit-"));
  const early = new sqlite.DatabaseSync(join(folder, "early"));
  t.after(() => (early.close(), rmSync(folder, { recursive: true })));
  const create = early.prepare("create table t (x)");
  for (const deed of [() => create.run(), () => early.exec("create table u (x)"), () => new sqlite.DatabaseSync(join(folder, "late"))]) {
    const { message, exitCode } = await failure(startingWith(deed), OPTIONS);
    assert.match(message, /it uses a database of `node:sqlite`/);
    assert.equal(exitCode, 2);
  }
  assert.deepEqual([readdirSync(folder), early.prepare("select * from sqlite_master").all()], [["early"], []]);
  const inMemory = () => assert.fail(new sqlite.DatabaseSync(":memory:").prepare("select 'allowed' as word").get().word);
  assert.match((await failure(startingWith(inMemory), OPTIONS)).message, /AssertionError.*allowed/);
});

test("`server` may return a library's server, and the `close` of any object runs", async () => {
  let closed = 0;
  class Library extends NeverStores {
    static server = () => new WebSocketServer({ port: 1234 });
    features = ["its own data"];
    static close() {
      closed++;
    }
    close() {
      if (this.features.length) Library.close();
    }
  }
  assert.equal((await failure(Library, OPTIONS)).exitCode, 1);
  assert.ok(closed > 0);
  closed = 0;
  assert.equal((await failure(serving(new (class { close() { closed++; } })(), NeverStores), OPTIONS)).exitCode, 1);
  assert.ok(closed > 0);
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
    [serving(new (class { update() {} })()), /`update` that .* the server gets no updates/],
    [serving(new (class { broken() {} })()), /`broken` that .* would never run/],
    [serving(new (class { static compact() {} })(), class extends SocketSet { compact() {} }), /has no method `compact`, though the class has/],
    [serving({ compact() {}, compcat() {} }, class extends SocketSet { compact() {} }), /did you mean `compact`/],
    [serving({ compcat() {} }), /`compcat` that .* did you mean `compact`/],
    [serving(new (class { clsoe() {} })()), /`clsoe` that .* did you mean `close`/],
    [class extends SocketSet { client() { return { close() {} }; } }, /`close` that .*client returns would never run/],
    [serving(new (class { compact() {} daily() { this.compact(); } })()), /`compact` that .* give the class one too/],
    [serving([{ compact() {} }]), /return the object that has it/],
    [serving({ db: { compact() {} } }, class extends SocketSet { compact() {} }), /though the class has/],
    [serving(function compact() {}), /return the object that has it/],
    [serving({ compact: Promise.resolve() }), /`compact` that .* is no function/],
    [class extends SocketSet { static server(/** @type {any} */ host) { host.serve(() => {}); host.serve(() => {}); } }, /`host.serve` is called twice/],
    [serving({ compact: undefined }), /`compact` that .* is undefined/],
    [withProfile({ sync: { rounds: 3 } }), /takes `settle`, not `rounds`/],
    [withProfile({ sync: new Map([["rounds", 3]]) }), /takes `settle`, not `rounds`/],
    [class extends SocketSet { static server() { http.createServer().listen(80); http.createServer().listen(80); } }, /listens twice/],
    [serving({ invariants: { never: "always" } }), /belong in the class's `profile`/],
    [serving({ update() {} }, withProfile({ sync: { hub: null } })), /under the hub `store`/],
    [serving({ tick() {} }), /`tick` that .* would never run/],
    [serving({ get broken() { return []; } }), /`broken` that .* not a getter/],
    [serving({ update() {}, read: () => [], broken() {} }, withProfile({ sync: { hub: "peer" } })), /`broken` that .* no `invariants`/],
    [class extends SocketSet { compact(/** @type {any} */ stable) { return stable; } }, /compact takes an argument/],
    [class extends SocketSet { compact(stable = {}) { return stable; } }, /compact takes an argument/],
    [serving({ compact: (/** @type {any} */ stable) => stable }, class extends SocketSet { compact() {} }), /returns takes an argument/],
    [withProfile({ features: ["stable-compact"] }), /gets no stable marks/],
    [class extends SocketSet { static compact() {} compact() {} }, /compact would never run: it is `static`/],
    [class extends SocketSet { static close() {} close() {} stop() { this.close(); } }, /close would never run: it is `static`/],
    [class extends SocketSet { server() {} }, /server would never run: only the `static`/],
    [class extends SocketSet { features = ["compact"]; }, /field `features` .* passed over/],
    [class extends SocketSet { profile = { spec: "or-set" }; }, /field `profile` .* passed over/],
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
  for (const [name, early, start] of [
    ["early.js", "ws", 'import "ws";\nimport { serve } from "crdtkit/stack";'],
    ["early.cjs", "node:fs", 'const { rmSync } = require("node:fs");\nconst { serve } = require("crdtkit/stack");'],
  ]) {
    const program = join(folder, name);
    writeFileSync(program, `${start}\nimport("../stacks.js").then(({ SocketSet }) => serve(SocketSet));`);
    const reply = JSON.parse(String(spawnSync(process.execPath, [program], { input: '{"op":"hello"}\n' }).stdout));
    assert.ok(reply.error.includes(`${name} loads "${early}" before "crdtkit/stack"`), reply.error);
    assert.equal(reply.fatal, true);
  }
});

test("a close that throws fails the run, and a compact that needs marks is refused", async () => {
  class Throws extends SocketSet {
    close() {
      throw new Error("it cannot close");
    }
  }
  await assert.rejects(check(Throws, OPTIONS), /it cannot close/);
  class Marks extends withProfile({ features: ["compact"] }) {
    /** @param {object} stable */
    compact(stable) {
      return stable;
    }
  }
  await assert.rejects(check(/** @type {any} */ (Marks), OPTIONS), /gets no stable marks/);
  await assert.rejects(check(serving({ stableCompact() {} }), OPTIONS), /name it `compact`/);
});

test("a server may be a web framework's app, which has a method for each HTTP verb", async () => {
  await check(serving({ listen() {}, patch() {}, merge() {} }), OPTIONS);
});
