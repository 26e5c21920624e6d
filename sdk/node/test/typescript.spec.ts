// Under vitest, with a class that only its compiler can load.

import { check, type Crdt } from "crdtkit";
import { expect, test, vi } from "vitest";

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
