// The command line that the adapters of several types share: TYPE [FEATURE...] [--FLAG...]

import { parseArgs } from "node:util";

/**
 * Returns the chosen type, the features to declare beside its own, and which flags are given.
 * @template T
 * @param {Record<string, T>} types
 * @param {string[]} known The names of the flags.
 */
export function readArguments(types, ...known) {
  const options = Object.fromEntries(known.map((flag) => [flag, { type: /** @type {const} */ ("boolean") }]));
  const { positionals, values: flags } = parseArgs({ allowPositionals: true, options });
  const [name, ...features] = positionals;
  if (!Object.hasOwn(types, name)) throw new Error(`expected a type: ${Object.keys(types).join(", ")}`);
  return { name, type: types[name], features, flags };
}

/** The spec and features of a type. Each is named after its spec, but for `map` and `counter`. */
export function declare(/** @type {string} */ name, /** @type {string[]} */ features) {
  if (name === "map") return { spec: "register-map", features: [...features, "scalars"] };
  if (name === "counter") return { spec: "pn-counter", features };
  return { spec: name, features };
}

/** The same for a library whose updates travel as deltas, or by the protocol that `sync` describes. */
export function declareWith(/** @type {string} */ name, /** @type {string[]} */ features, /** @type {object=} */ sync) {
  return { ...declare(name, ["load", sync ? "sync" : "delta", ...features]), sync };
}
