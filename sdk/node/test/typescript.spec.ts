// Under vitest, with a class that only its compiler can load.

import { check } from "crdtkit/stack";
import type { Crdt } from "crdtkit";
import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { NeverStores, SocketSet } from "./stacks.js";

enum Merge {
  Union,
  Replace,
}

const setThatMergesBy = (merge: Merge) =>
  class GrowOnly implements Crdt {
    static profile = { spec: "g-set" };
    private elements = new Set<string>();
    update = ({ element }: { action: "add"; element: string }) => void this.elements.add(element);
    read = () => this.elements;
    save = () => [...this.elements];
    merge(state: string[]) {
      this.elements = new Set(merge === Merge.Union ? [...this.elements, ...state] : state);
    }
  };

const OPTIONS = { seeds: "0", flags: ["--ops=5", "--faults=none"], regressions: null };

test("a correct set passes, with the clock faked", { timeout: 120_000 }, async () => {
  vi.useFakeTimers();
  await expect(check(setThatMergesBy(Merge.Union), OPTIONS)).resolves.toMatch(/GrowOnly/);
  vi.useRealTimers();
});

test("a faulty one fails with the story", { timeout: 120_000 }, async () => {
  await expect(check(setThatMergesBy(Merge.Replace), OPTIONS)).rejects.toThrow(/1\. r0\d adds[^]*expected:/);
});

test("the runner's own exception passes through, and saves no trace", { timeout: 120_000 }, async () => {
  const skip = Object.assign(new Error("skipped"), { code: "VITEST_PENDING" });
  const Skips = setThatMergesBy(Merge.Union);
  vi.spyOn(Skips.prototype, "merge").mockImplementation(() => {
    throw skip;
  });
  await expect(check(Skips, { ...OPTIONS, regressions: "skipped" })).rejects.toBe(skip);
  expect(existsSync("skipped")).toBe(false);
});

test("a stack that logs passes with the clock faked, and a faulty one fails", { timeout: 180_000 }, async () => {
  class Logs extends SocketSet {
    constructor() {
      super();
      if (!logs++) console.log("a line from a replica");
    }
  }
  let logs = -1;
  const options = { seeds: "0", flags: ["--fail-fast"], regressions: null };
  vi.useFakeTimers();
  await expect(check(Logs, options)).resolves.toMatch(/Logs/);
  vi.useRealTimers();
  await expect(check(NeverStores, options)).rejects.toMatchObject({ exitCode: 1 });
});
