// `check`, as a user's test suite calls it. scripts/check-packages.sh runs this.

import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { check, CheckFailed } from "crdtkit";
import { Batched, Counter, Gossip, Likes, SlowSet } from "./subjects.js";

/** @import { CheckOptions, CrdtClass } from "crdtkit" */

const SMALL = { seeds: "0", flags: ["--ops=5", "--faults=none"] };

beforeEach(() => process.chdir(mkdtempSync(join(tmpdir(), "it's a test "))));
afterEach(() => {
  const folder = process.cwd();
  process.chdir(tmpdir());
  rmSync(folder, { recursive: true });
});

/** @param {CrdtClass} Type @param {CheckOptions} [options] */
async function failure(Type, options) {
  const error = await check(Type, { ...SMALL, ...options }).catch((error) => error);
  assert.ok(error instanceof CheckFailed, error);
  return error;
}

for (const Type of [Counter, Batched, Likes, SlowSet]) {
  test(`${Type.name} passes, and leaves no file`, async () => {
    assert.match(await check(Type, SMALL), new RegExp(`${Type.name}  `));
    assert.deepEqual(readdirSync("."), []);
  });
}

test("a sync layer passes", async () => {
  assert.match(await check(Gossip, { seeds: "0" }), /1\/1 seeds settle/);
});

test("a fault is told and saved, and runs first until it is mended", async (t) => {
  t.mock.method(Counter.prototype, "mergeLive", () => {});
  const { message, exitCode } = await failure(Counter);
  assert.equal(exitCode, 1);
  assert.match(message, /1\. r01 increments[^]*expected:/);
  assert.match(message, /^.*Counter/);
  assert.doesNotMatch(message, /relay/);
  assert.notDeepEqual(readdirSync("crdtkit-regressions/Counter"), []);
  assert.match((await failure(Counter)).message, /\[R\]/);
  assert.doesNotMatch((await failure(Counter, { regressions: null })).message, /\[R\]/);
  t.mock.restoreAll();
  await check(Counter, SMALL);
});

test("a mixed trace runs first only beside the old release", async () => {
  const source = `
    import { serve } from ${JSON.stringify(import.meta.resolve("crdtkit"))};
    import { Counter } from ${JSON.stringify(import.meta.resolve("./subjects.js"))};
    Counter.prototype.mergeDelta = () => {};
    await serve(Counter);`;
  writeFileSync("old.mjs", source);
  const mixedWith = "node old.mjs";
  assert.match((await failure(Counter, { mixedWith, flags: [...SMALL.flags, "--fail-fast"] })).message, /\(old\)/);
  assert.match((await failure(Counter, { mixedWith })).message, /\[R\]/);
  await check(Counter, SMALL);
  await assert.rejects(check(Counter, { flags: ["--mixed-with", mixedWith] }), /mixedWith/);
});

test("a known failure passes", async () => {
  class Strict extends Counter {
    static profile = { ...Counter.profile, features: /** @type {const} */ (["large-amounts"]) };
    read() {
      return this.totals.r05 ? -1 : super.read();
    }
  }
  const { message } = await failure(Strict, { known: "known.json", flags: [...SMALL.flags, "--accept"] });
  assert.match(message, /actual: +-1/);
  await check(Strict, { ...SMALL, known: "known.json" });
  assert.match(await check(Counter, { ...SMALL, skip: ["purity"] }), /skipped by name: purity/);
});

test("a rejection is in the story, and is the cause", async () => {
  class Rejects extends Counter {
    async merge() {
      throw new RangeError("out of cheese");
    }
  }
  const { message, cause } = await failure(Object.assign(Rejects, { profile: { spec: "g-counter", features: ["large-amounts"] } }));
  assert.match(message, /RangeError: out of cheese \(check\.test\.js:\d+\)/);
  assert.ok(cause instanceof RangeError);
});

test("an endless loop fails with a story", async () => {
  class Loops extends Counter {
    mergeDelta() {
      for (;;);
    }
  }
  const { message, exitCode } = await failure(Loops, { timeout: 0.5 });
  assert.equal(exitCode, 1);
  assert.match(message, /hang/);
});

test("a profile that the harness refuses is no pass", async () => {
  const { message, exitCode } = await failure(Object.assign(class extends Counter {}, { profile: { spec: "custom" } }));
  assert.equal(exitCode, 2);
  assert.match(message, /the class `custom`[^]*updates/);
  assert.doesNotMatch(message, /relay/);
});

/** @param {object} profile */
const counterWith = (profile) => Object.assign(class extends Counter {}, { profile: { spec: "g-counter", ...profile } });

test("a slip that would switch checks off is refused", async () => {
  await assert.rejects(check(counterWith({ feature: ["load"] })), /unknown field of a profile `feature`.*features/);
  await assert.rejects(check(counterWith({ features: ["liveMerge"] })), /unknown feature `liveMerge`.*live-merge/);
  await assert.rejects(check(counterWith({ features: "load" })), /must be an array/);
  await assert.rejects(check(Counter, /** @type {any} */ ({ seed: "0" })), /unknown option `seed`/);
  await assert.rejects(check(Counter, /** @type {any} */ ({ seeds: 2 })), /seven seeds/);
});

test("a method that no feature calls is a warning", async (t) => {
  const warn = t.mock.method(process, "emitWarning", () => {});
  await check(Counter, SMALL);
  assert.equal(warn.mock.callCount(), 0);
  await check(counterWith({ features: ["large-amounts"] }), SMALL);
  const warnings = warn.mock.calls.map((call) => call.arguments[0]);
  assert.match(warnings.join(), /mergeLive is not tested without the feature `live-merge`/);
});

test("an update without its delta is told to return one", async (t) => {
  t.mock.method(Counter.prototype, "update", () => {});
  assert.match((await failure(Counter)).message, /`update` must return/);
});

test("a class that cannot keep its profile is refused", async () => {
  const [instance, bare] = /** @type {any[]} */ ([new Counter("r01"), Map]);
  await assert.rejects(check(instance), /expected a class/);
  await assert.rejects(check(bare), /needs a static `profile`/);
  const profile = { ...Gossip.profile, features: [] };
  await assert.rejects(check(Object.assign(class extends Gossip {}, { profile })), /not among its `features`/);
  const Lacks = Object.assign(class extends Counter {}, { profile: Likes.profile });
  assert.match((await failure(Lacks)).message, /no method `broken`/);
});

test("a signal ends the run", async () => {
  const controller = new AbortController();
  class Aborts extends Counter {
    read = () => controller.abort();
  }
  await assert.rejects(check(Aborts, { signal: controller.signal }), { name: "AbortError" });
  assert.deepEqual(readdirSync("."), []);
});
