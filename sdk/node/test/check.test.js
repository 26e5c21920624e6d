// `check`, as a user's test suite calls it. scripts/test-sdks.sh runs this.

import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { pathToFileURL } from "node:url";
import { check } from "crdtkit";
import { Batched, Counter, Gossip, Likes, SlowSet } from "./subjects.js";
import { failure, SMALL } from "./support.js";

beforeEach(() => {
  process.chdir(mkdtempSync(join(tmpdir(), "it's a test ")));
  writeFileSync(".git", "");
});
afterEach(() => {
  const folder = process.cwd();
  process.chdir(tmpdir());
  rmSync(folder, { recursive: true });
});

for (const Type of [Counter, Batched, Likes, SlowSet]) {
  test(`${Type.name} passes, and leaves no file`, async () => {
    assert.match(await check(Type, SMALL), new RegExp(`${Type.name}  `));
    assert.deepEqual(readdirSync("."), [".git"]);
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
  assert.match(message, /^.* reads .*\n.*Counter/);
  assert.doesNotMatch(message, /--adapter/);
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
});

test("a known failure passes", async () => {
  class Strict extends Counter {
    static profile = { ...Counter.profile, features: /** @type {const} */ (["delta", "large-amounts"]) };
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
  const { message, cause } = await failure(Object.assign(Rejects, { profile: { spec: "g-counter", features: ["delta", "large-amounts"] } }));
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
  assert.match(message, /hang[^]*`merge`/);
});

test("a batch may take longer than one call may", async () => {
  let pauses = 30;
  class Slow extends Counter {
    read() {
      if (pauses-- > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
      return super.read();
    }
  }
  await check(Slow, { ...SMALL, timeout: 1 });
});

test("it ends at its first failure, unless it keeps going", async () => {
  class Broken extends Counter {
    mergeLive() {}
  }
  const options = { regressions: null, flags: [...SMALL.flags, "--verbose"] };
  assert.match((await failure(Broken, options)).message, /first failure/);
  assert.match((await failure(Broken, { ...options, keepGoing: true })).message, /0\/1 seeds agree/);
});

test("so does a promise that never settles", async () => {
  class Waits extends Counter {
    mergeDelta = () => new Promise(() => {});
  }
  assert.match((await failure(Waits, { timeout: 0.5, flags: [...SMALL.flags, "--fail-fast"] })).message, /hang/);
});

test("a profile that the harness refuses is no pass", async () => {
  const { message, exitCode } = await failure(Object.assign(class extends Counter {}, { profile: { spec: "custom" } }));
  assert.equal(exitCode, 2);
  assert.match(message, /updates/);
});

test("two classes of one name keep their traces apart", async () => {
  const source = `
    import { check } from ${JSON.stringify(import.meta.resolve("crdtkit"))};
    import { SlowSet } from ${JSON.stringify(import.meta.resolve("./subjects.js"))};
    await check(class Counter extends SlowSet {}, ${JSON.stringify(SMALL)});`;
  writeFileSync("other.test.mjs", source);
  const Faulty = Object.defineProperty(class extends Counter { mergeLive() {} }, "name", { value: "Counter" });
  await failure(Faulty);
  await import(pathToFileURL("other.test.mjs").href);
  assert.match((await failure(Faulty)).message, /\[R\]/);
});

test("a saved trace stays as its user edited it, and its failure replaces an earlier report", async (t) => {
  const flags = [...SMALL.flags, "--json=report.json"];
  await check(Counter, { ...SMALL, flags });
  t.mock.method(Counter.prototype, "mergeLive", () => {});
  await failure(Counter);
  const [name] = readdirSync("crdtkit-regressions/Counter").filter((name) => name.endsWith(".json"));
  const trace = join("crdtkit-regressions/Counter", name);
  const edited = `${readFileSync(trace)}\n\n`;
  writeFileSync(trace, edited);
  await failure(Counter, { flags });
  assert.equal(readFileSync(trace, "utf8"), edited);
  assert.notEqual(JSON.parse(readFileSync("report.json", "utf8")).verdict, "pass");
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
  assert.equal((await failure(Object.assign(class extends Gossip {}, { profile }))).exitCode, 2);
  const Lacks = Object.assign(class extends Counter {}, { profile: Likes.profile });
  assert.match((await failure(Lacks)).message, /no method `broken`/);
});

test("a signal ends the run", async () => {
  const controller = new AbortController();
  class Aborts extends Counter {
    read = () => controller.abort();
  }
  await assert.rejects(check(Aborts, { signal: controller.signal }), { name: "AbortError" });
  assert.deepEqual(readdirSync("."), [".git"]);
});
