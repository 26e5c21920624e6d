// A list on jittered-fractional-indexing. Usage: node fractional.js list [FEATURE...] [--no-jitter]
//
// The package only makes keys. Each element gets one between those of its neighbours, and the list
// is the elements in the order of their keys. A delete leaves a tombstone.

import { createHash } from "node:crypto";
import { serve } from "crdtkit";
import { generateNKeysBetween } from "jittered-fractional-indexing";
import { readArguments } from "./arguments.js";

/** @typedef {[element: string, key: string | null]} Entry A tombstone has no key. */

const { features, flags } = readArguments({ list: true }, "no-jitter");
const noJitter = flags["no-jitter"];
const name = noJitter ? "fractional list, no jitter" : "fractional list";

/** Bits that depend on `seed` alone, so that a trace repeats. */
function seededBits(/** @type {string} */ seed) {
  let drawn = 0;
  return () => createHash("sha256").update(`${seed} ${drawn++}`).digest()[0] > 127;
}

/** Not `localeCompare`, which ignores case. */
const compare = (/** @type {string} */ a, /** @type {string} */ b) => Number(a > b) - Number(a < b);

class Replica {
  static profile = { name, spec: "list", features: ["load", "delta", ...features] };
  /** @type {Map<string, string | null>} */
  keys = new Map();

  #shown() {
    return [...this.keys]
      .flatMap(([element, key]) => (key === null ? [] : { element, key }))
      .sort((a, b) => compare(a.key, b.key) || compare(a.element, b.element));
  }

  /** @returns {Entry[]} */
  #edit(/** @type {import("crdtkit").Update} */ { action, index, count, elements }) {
    const list = this.#shown();
    if (action === "delete") return list.slice(index, index + count).map(({ element }) => [element, null]);
    const jitter = noJitter ? { jitterBits: 0 } : { getRandomBit: seededBits(elements[0]) };
    const fresh = generateNKeysBetween(list[index - 1]?.key ?? null, list[index]?.key ?? null, elements.length, jitter);
    return elements.map((element, i) => [element, fresh[i]]);
  }

  update(/** @type {import("crdtkit").Update} */ update) {
    const delta = this.#edit(update);
    this.merge(delta);
    return { delta };
  }

  read() {
    return this.#shown().map(({ element }) => element);
  }

  save() {
    return [...this.keys];
  }

  merge(/** @type {Entry[]} */ entries) {
    for (const [element, key] of entries) {
      if (this.keys.get(element) !== null) this.keys.set(element, key);
    }
  }
}

await serve(Replica);
