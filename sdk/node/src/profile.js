// Reading a class's profile, and holding the class to it.

/** @import { CrdtClass } from "./index.js" */

const METHODS_OF_FEATURES = {
  load: "save",
  "live-merge": "mergeLive",
  compact: "compact",
  "stable-compact": "compact",
  "join-deltas": "joinDeltas",
  sync: "receive",
};

/** The reply to `hello`. The harness judges it. @param {CrdtClass} Type */
export function hello(Type) {
  if (typeof Type !== "function") throw new TypeError(`expected a class, not ${typeof Type}`);
  const { name, profile } = Type;
  if (typeof profile !== "object" || profile === null) {
    throw new TypeError(`${name} needs a static \`profile\`, such as { spec: "or-set" }`);
  }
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
    if (features.includes(feature)) yield [method, `the feature \`${feature}\``];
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
