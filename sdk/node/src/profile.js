// Reading a class's profile, and holding the class to it.

/** @import { CrdtClass, Feature, Profile } from "./index.js" */

/** @type {(keyof Profile)[]} */
const FIELDS = ["spec", "name", "features", "actions", "updates", "schema", "invariants", "initial", "sync"];

/** Every feature, with the method that it needs. @type {Record<Feature, string | null>} */
const METHODS_OF_FEATURES = {
  load: "save",
  "live-merge": "mergeLive",
  compact: "compact",
  "stable-compact": "compact",
  "join-deltas": "joinDeltas",
  sync: "receive",
  delta: null,
  "causal-delta": null,
  "ordered-delta": null,
  "read-in-gap": null,
  "whole-updates": null,
  app: null,
  scalars: null,
  "large-numbers": null,
  "special-keys": null,
  "large-amounts": null,
  "fractional-amounts": null,
  "any-tie": null,
  astral: null,
  "weak-order": null,
  "forward-runs": null,
  "backward-runs": null,
  "shared-runs": null,
  "local-marks": null,
  "lasting-marks": null,
};

export const DELTAS = ["delta", "causal-delta", "ordered-delta"];
const CALLED_ONLY_UNDER = {
  load: ["load"],
  mergeDelta: DELTAS,
  mergeLive: ["live-merge"],
  joinDeltas: ["join-deltas"],
  compact: ["compact", "stable-compact"],
};

/**
 * The protocol ignores an unknown name, but here it is a slip that would switch checks off.
 * @param {string} noun
 * @param {readonly string[]} names
 * @param {string[]} known
 */
export function requireKnown(noun, names, known) {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new TypeError(`unknown ${noun} \`${unknown}\`; choose from: ${known.join(", ")}`);
}

/** A warning for each method that the gate will not try. @param {CrdtClass} Type */
export function* uncalled(Type) {
  const [{ name, features: declared = [] }, members] = [hello(Type), /** @type {any} */ (Type)];
  for (const [method, features] of Object.entries(CALLED_ONLY_UNDER)) {
    const has = method === "load" ? members.load : members.prototype && method in members.prototype;
    if (has && !features.some((feature) => declared.includes(feature))) {
      yield `${name}.${method} is not tested without the feature \`${features[0]}\``;
    }
  }
}

/** The reply to `hello`. The harness judges the rest of it. @param {CrdtClass} Type */
export function hello(Type) {
  if (typeof Type !== "function") throw new TypeError(`expected a class, not ${typeof Type}`);
  const { name, profile } = Type;
  if (typeof profile !== "object" || profile === null) {
    throw new TypeError(`${name} needs a static \`profile\`, such as { spec: "or-set" }`);
  }
  requireKnown("field of a profile", Object.keys(profile), FIELDS);
  if (!Array.isArray(profile.features ?? [])) throw new TypeError(`the \`features\` of ${name} must be an array of names`);
  requireKnown("feature", profile.features ?? [], Object.keys(METHODS_OF_FEATURES));
  if (profile.sync && !profile.features?.includes("sync")) {
    throw new TypeError(`the profile of ${name} has \`sync\`, but not among its \`features\``);
  }
  return { name: name || profile.spec, ...profile };
}

/** Each method that a replica must have, and what for. @param {CrdtClass} Type */
function* needs({ profile: { features = [], sync, invariants = {} }, load }) {
  for (const method of ["update", "read"]) yield [method, "every type"];
  if (!features.includes("sync")) {
    for (const method of ["save", "merge"]) yield [method, "a type without `sync`"];
  } else if (sync?.link === "connection") {
    for (const method of ["connect", "disconnect"]) yield [method, "the link `connection`"];
  }
  if (features.includes("load") && !load) yield ["merge", "a restart without a static `load`"];
  if (Object.keys(invariants).length) yield ["broken", "a type with invariants"];
  for (const [feature, method] of Object.entries(METHODS_OF_FEATURES)) {
    if (method && features.includes(feature)) yield [method, `the feature \`${feature}\``];
  }
}

/**
 * It looks at a replica, as methods that are arrow functions are not on the class.
 * @param {CrdtClass} Type
 * @param {any} replica
 */
export function requireMethods(Type, replica) {
  for (const [method, reason] of needs(Type)) {
    if (typeof replica?.[method] !== "function") {
      throw new TypeError(`${Type.name} has no method \`${method}\`, which ${reason} needs`);
    }
  }
}
