import { serve } from "crdtkit";

class MySet {
  static profile = { spec: "or-set", features: ["load"] };
  adds = new Map(); // each add's element, under a unique tag
  removed = new Set();

  constructor(/** @type {string} */ replica) {
    this.replica = replica;
  }
  update(/** @type {import("crdtkit").Update} */ { action, element }) {
    if (action === "add") this.adds.set(`${this.replica}:${this.adds.size}`, element);
    else this.adds.forEach((added, tag) => added === element && this.removed.add(tag));
  }
  read() {
    return new Set([...this.adds].filter(([tag]) => !this.removed.has(tag)).map(([, element]) => element));
  }
  save() {
    return [[...this.adds], [...this.removed]];
  }
  merge(/** @type {[[string, string][], string[]]} */ [adds, removed]) {
    for (const [tag, element] of adds) this.adds.set(tag, element);
    for (const tag of removed) this.removed.add(tag);
  }
}

await serve(MySet);
