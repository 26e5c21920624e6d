// Every class reads the simulated clock and random numbers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { check } from "crdtkit";
import { failure, served, SMALL } from "./support.js";

class WallClockRegister {
  static profile = { spec: "register" };
  last = { time: 0, count: 0, replica: "", value: null };

  constructor(/** @type {string} */ replica) {
    this.replica = replica;
  }
  time() {
    return Date.now();
  }
  update(/** @type {any} */ { value }) {
    this.last = { time: this.time(), count: this.last.count + 1, replica: this.replica, value };
  }
  read() {
    return this.last.value;
  }
  save() {
    return this.last;
  }
  merge(/** @type {any} */ other) {
    const { time, count, replica } = this.last;
    if ((other.time - time || other.count - count || other.replica.localeCompare(replica)) > 0) this.last = other;
  }
}

class HybridRegister extends WallClockRegister {
  time() {
    return Math.max(Date.now(), this.last.time);
  }
}

test("a register that is ordered by the wall clock fails, and one with a hybrid clock passes", async () => {
  const { message, exitCode } = await failure(WallClockRegister, { seeds: "0..4", flags: ["--fail-fast"], regressions: null });
  assert.equal(exitCode, 1);
  assert.match(message, /clock/);
  await check(HybridRegister, { seeds: "0", regressions: null });
});

test("a class keeps its real timers, and the test its own globals, even faked ones", async (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: 5 });
  const seen = new Set();
  class Sleeps extends HybridRegister {
    static async create(/** @type {string} */ replica) {
      await setTimeout(1);
      seen.add(new Date().getTime()).add(Date.now());
      return new Sleeps(replica);
    }
  }
  const checked = check(Sleeps, { ...SMALL, regressions: null });
  assert.deepEqual([Date.now(), new Date().getTime()], [5, 5]);
  await checked;
  assert.ok(seen.size && !seen.has(5));
});

test("every source of time and chance follows the request", () => {
  const source = `import { serve } from "crdtkit"; import { randomBytes, randomInt, randomUUID } from "node:crypto";
    const { now } = Date;
    class T {
      static profile = { spec: "custom" };
      update() {} save() {} merge() {}
      async read() {
        await new Promise((resolve) => setTimeout(resolve));
        const times = [now(), +new Date(), performance.timeOrigin + performance.now(), Number(process.hrtime.bigint())];
        const bytes = [...randomBytes(8), ...crypto.getRandomValues(new Uint32Array(2))];
        return { times, draws: [Math.random(), randomUUID(), crypto.randomUUID(), randomInt(1e9), String(bytes)] };
      }
    }`;
  const lines = [7, 8, 7].flatMap((seed) => [
    `{"op":"new","handle":0,"replica":"r01","seed":${seed},"now":1000}`,
    '{"op":"read","handle":0,"now":1003}',
  ]);
  const [first, other, again] = served(source, lines).replies.flatMap((reply) => JSON.parse(reply).value ?? []);
  assert.deepEqual(first.times, [1003, 1003, 1003, 3e6]);
  assert.deepEqual(again, first);
  assert.equal(new Set([...first.draws, ...other.draws]).size, 10);
});
