// A list on jittered-fractional-indexing. Usage: node fractional.js list [FEATURE...] [--no-jitter]
//
// The package only makes keys. Each element gets one between those of its neighbours, and the list
// is the elements in the order of their keys. A delete leaves a tombstone.

import { createHash } from "node:crypto";
import { generateNKeysBetween } from "jittered-fractional-indexing";
import { readArguments } from "./arguments.js";
import { serve } from "./protocol.js";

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

await serve({ name, spec: "list", features: ["load", "delta", ...features] }, (_, state) => {
  /** @type {Map<string, string | null>} */
  const keys = new Map();

  /** @param {string} entries */
  function merge(entries) {
    for (const [element, key] of /** @type {Entry[]} */ (JSON.parse(entries))) {
      if (keys.get(element) !== null) keys.set(element, key);
    }
  }

  const shown = () =>
    [...keys]
      .flatMap(([element, key]) => (key === null ? [] : { element, key }))
      .sort((a, b) => compare(a.key, b.key) || compare(a.element, b.element));

  /** @returns {Entry[]} */
  function edit(/** @type {import("./protocol.js").Update} */ { action, index, count, elements }) {
    const list = shown();
    if (action === "delete") return list.slice(index, index + count).map(({ element }) => [element, null]);
    const jitter = noJitter ? { jitterBits: 0 } : { getRandomBit: seededBits(elements[0]) };
    const fresh = generateNKeysBetween(list[index - 1]?.key ?? null, list[index]?.key ?? null, elements.length, jitter);
    return elements.map((element, i) => [element, fresh[i]]);
  }

  if (state) merge(state);
  return {
    update(update) {
      const delta = JSON.stringify(edit(update));
      merge(delta);
      return delta;
    },
    read: () => shown().map(({ element }) => element),
    save: () => JSON.stringify([...keys]),
    merge,
  };
});
