// The command line that the adapters of several types share: TYPE [FEATURE...] [--FLAG]

import { parseArgs } from "node:util";

/**
 * Returns the chosen type, the features to declare beside its own, and whether `--flag` is given.
 * @template T
 * @param {Record<string, T>} types
 * @param {string} flag
 */
export function readArguments(types, flag) {
  const { positionals, values } = parseArgs({ allowPositionals: true, options: { [flag]: { type: "boolean" } } });
  const [name, ...features] = positionals;
  if (!Object.hasOwn(types, name)) {
    throw new Error(`expected ${Object.keys(types).join("|")} [FEATURE...] [--${flag}]`);
  }
  return { name, type: types[name], features, flagged: values[flag] === true };
}

/** The spec and features of a type. Each is named after its spec, but for `map`. */
export function declare(/** @type {string} */ name, /** @type {string[]} */ features) {
  if (name === "map") return { spec: "register-map", features: [...features, "scalars"] };
  return { spec: name, features };
}
