// `serve`, line by line.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { served } from "./support.js";

const NEW = '"op":"new","replica":"r01"';
const BYTES = '{"crdtkit:base64":"AP8="}';

/** The replies of the class `T` in this source. @param {string} source @param {string[]} requests */
function converse(source, ...requests) {
  const imports = 'import { serve } from "crdtkit"; import { Counter, Gossip } from "./subjects.js"';
  return served(`${imports}; ${source}`, requests.map((request) => `{"handle":0,${request}}`));
}

test("stray output goes to stderr", () => {
  const source = `class T extends Counter {
    read() { console.log("a log"); process.stdout.write("a write"); }
  }`;
  const { replies, stderr } = converse(source, NEW, '"op":"read"');
  assert.deepEqual(replies, ["{}", '{"value":null}']);
  assert.equal(stderr, "a log\na write");
});

test("large amounts stay exact, and text that looks like one stays text", () => {
  const source = `class T extends Counter {
    static profile = { spec: "g-counter", features: ["large-amounts"] };
    update(update) { this.read = () => [update, typeof update.amount]; }
  }`;
  const key = JSON.stringify(',"amount":5,');
  const updates = [`"key":${key},"amount":9223372036854775807`, '"amount":1', '"amount":0.1'];
  const requests = updates.flatMap((fields) => [`"op":"update",${fields}`, '"op":"read"']);
  const reads = converse(source, NEW, ...requests).replies.filter((reply) => reply !== "{}");
  const types = ["bigint", "bigint", "number"];
  assert.deepEqual(reads, updates.map((fields, index) => `{"value":[{${fields}},"${types[index]}"]}`));
});

test("bytes travel anywhere in marks and deltas", () => {
  const source = `class T extends Counter {
    static profile = { spec: "g-set", features: ["delta", "join-deltas", "stable-compact"] };
    update = (update) => ({ delta: update, mark: [Buffer.from([0, 255])] });
    joinDeltas = (deltas) => Buffer.concat(deltas).subarray(2);
    compact = (stable) => (this.read = () => [...stable.r01[0]]);
  }`;
  const { replies } = converse(
    source,
    NEW,
    '"op":"update","element":"☃"',
    `"op":"join-deltas","deltas":[${BYTES},${BYTES}]`,
    `"op":"compact","stable":{"r01":[${BYTES}]}`,
    '"op":"read"',
  );
  const update = `{"delta":{"element":"☃"},"mark":[${BYTES}]}`;
  assert.deepEqual(replies, ["{}", update, `{"delta":${BYTES}}`, "{}", '{"value":[0,255]}']);
});

test("a message is copied when sent, and rides on the reply even from a promise", () => {
  const source = `class T extends Gossip {
    constructor(replica, network) {
      super(replica, network);
      const message = [network.members, network.hub];
      network.send(network.peers[0], message);
      message.length = 0;
    }
    tick() { Promise.resolve().then(() => {}).then(() => this.network.send("r02", "tick")); }
  }`;
  const place = '"members":["r01","r02"],"peers":["r02"],"hub":"r01"';
  assert.deepEqual(converse(source, `${NEW},${place}`, '"op":"read"', '"op":"tick"').replies, [
    '{"send":[{"to":"r02","message":[["r01","r02"],"r01"]}]}',
    '{"value":[]}',
    '{"send":[{"to":"r02","message":"tick"}]}',
  ]);
});

test("what JSON would lose is an error, and serving goes on", () => {
  const source = `class T extends Counter {
    save = () => ({ tags: new Set([1]) });
    read = () => NaN;
    update = () => ({ delta: new Set([1]).values() });
    close = () => console.log("closed");
  }`;
  const { replies, stderr } = converse(source, NEW, '"op":"save"', '"op":"read"', '"op":"update"', '"op":"dance"', NEW);
  assert.match(replies.join("\n"), /^{}\n.*a Set cannot.*\n.*NaN is not JSON.*\n.*an iterator cannot.*\n.*unknown op `dance`.*\n{}$/);
  assert.equal(stderr.match(/^closed$/gm)?.length, 3, "two objects, and the one that is only looked at");
});

const HELLO = '"op":"hello","protocol":1,"batches":true';
const [SAVE, MERGE] = ['"op":"save","keep-as":3', '"op":"merge","kept-state":3'];

test("each delivery of a kept state is a copy of it as it was saved", () => {
  const source = `class T extends Counter {
    items = [Uint8Array.of(0, 255)];
    save() { return this.items; }
    read() { return this.items.length; }
    merge(state) { this.items.push("later"); this.items = state; }
  }`;
  const { replies } = converse(source, HELLO, NEW, SAVE, MERGE, MERGE, '"op":"read"');
  assert.equal(JSON.parse(replies[0]).batches, true);
  assert.deepEqual(replies.slice(2), [`{"state":[${BYTES}]}`, "{}", "{}", '{"value":1}']);
});

test("after an error in a batch, the class gets nothing until the next hello", () => {
  const source = 'class T extends Counter { save() { throw new Error("full"); } }';
  const { replies } = converse(source, HELLO, NEW, SAVE, MERGE, NEW, HELLO, NEW);
  assert.deepEqual(replies.flatMap((reply, number) => (reply.includes('"error"') ? number : [])), [2, 3, 4]);
});

test("a second class is refused", () => {
  const { replies } = converse("await serve(Gossip); class T extends Counter {}");
  assert.match(replies[0], /called for T and for Gossip.*"fatal":true/);
});

test("a call in an imported file is refused before the program's own", (t) => {
  const folder = mkdtempSync(fileURLToPath(new URL("twice-", import.meta.url)));
  t.after(() => rmSync(folder, { recursive: true }));
  const imports = 'import { serve } from "crdtkit";\nimport { Gossip } from "../subjects.js";\n';
  writeFileSync(join(folder, "one.js"), `${imports}await serve(Gossip);`);
  writeFileSync(join(folder, "two.js"), `${imports}import "./one.js";\nprocess.exit();\nserve(Gossip);`);
  const { stdout } = spawnSync(process.execPath, [join(folder, "two.js")], { input: "", encoding: "utf8" });
  assert.match(stdout, /for Gossip and for a class of two.js.*"fatal":true/);
});
