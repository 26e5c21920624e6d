// Holding a class to its profile: each method that is needed is there, and each that is there runs.

const { types } = require("node:util");
const editing = require("./editing.js");
const { Refusal } = require("./errors.js");
const { refuseStrayFields } = require("./fields.js");
const { haveSameLetters, isSlipFor, letters } = require("./spelling.js");
const { Usage } = require("./usage.js");

/** @import { Profile } from "./index.js" */

const DELTAS = ["delta", "causal-delta", "ordered-delta"];
const STATICS = ["create", "load"];
const SYNC_METHODS = ["receive", "tick", "connect", "disconnect"];
const METHODS = [
  ...["update", "read", "save", "merge", "mergeDelta", "mergeLive", "joinDeltas", "compact", "broken", "close"],
  ...SYNC_METHODS,
  ...editing.METHODS,
];

const DELTA_SYNONYMS = /^(apply|receive|handle|on|integrate)_?deltas?$/i;

/** The method that each feature needs, and that switches it on. */
const METHOD_OF_FEATURE = { "live-merge": "mergeLive", "join-deltas": "joinDeltas", compact: "compact" };

/** The names that a feature suggests for its method. @type {Map<string, string>} */
const NAMED_FOR_FEATURE = new Map([
  ["stablecompact", "compact"],
  ["compactstable", "compact"],
  ["livemerge", "mergeLive"],
  ["deltamerge", "mergeDelta"],
]);

/** @param {any} owner @param {string} name */
const has = (owner, name) => typeof owner?.[name] === "function";

/** @param {any} Type */
function requireClass(Type) {
  if (typeof Type !== "function") throw new TypeError(`expected a class, not ${typeof Type}`);
  if (typeof Type.profile !== "object" || Type.profile === null) {
    throw new TypeError(`${Type.name} needs a static \`profile\`, such as { spec: "or-set" }`);
  }
  if (!Array.isArray(Type.profile.features ?? [])) {
    throw new TypeError(`the \`features\` of ${Type.name} must be an array of names`);
  }
  for (const field in Type.profile) {
    if (Object.hasOwn(Type.profile, field)) continue;
    throw new TypeError(`${Type.name}.profile.${field} is inherited, and so would be passed over: copy it with \`...\``);
  }
  refuseNonData(Type.name, { ...Type.profile, extra: undefined }, "profile");
}

/** JSON leaves out a function or `undefined`, so the binary could not refuse it. @param {string} name @param {any} data @param {string} path */
function refuseNonData(name, data, path) {
  if (typeof data === "function") {
    throw new TypeError(
      `${name}.${path} is a function, which would be passed over: a profile holds only data, and code goes in methods such as \`broken\``,
    );
  }
  // Elsewhere it stands for the default.
  if (data === undefined && /\.(fields|invariants)\.[^.]*$/.test(path)) {
    throw new TypeError(`${name}.${path} is undefined, and so would be passed over`);
  }
  if (typeof data !== "object" || data === null || has(data, "toJSON")) return;
  for (const [key, value] of types.isMap(data) ? data : Object.entries(data)) refuseNonData(name, value, `${path}.${key}`);
}

/** The declared features, and those that methods switch on. @param {any} Type @param {any} replica */
function featuresOf(Type, replica) {
  const features = new Set(Type.profile.features).add("clock");
  // Under plain `compact` nothing is ever stable, so one that takes the marks would have no work.
  if (has(replica, "compact") && replica.compact.length && !features.has("compact")) features.add("stable-compact");
  for (const [feature, method] of Object.entries(METHOD_OF_FEATURE)) {
    if (has(replica, method)) features.add(feature);
  }
  if (has(Type, "load") || (features.has("sync") && has(replica, "save"))) features.add("load");
  for (const feature of editing.featuresOf(replica)) features.add(feature);
  return [...features];
}

/** @param {any} start @returns {any[]} It and its prototypes, but for the built-in ones. */
function lineage(start) {
  const next = start && Object.getPrototypeOf(start);
  return next && Object.getPrototypeOf(next) ? [start, ...lineage(next)] : [start];
}

/** @param {object[]} owners @returns {[string, Function][]} */
function functionsOf(owners) {
  const properties = owners.flatMap((owner) => Object.entries(Object.getOwnPropertyDescriptors(owner)));
  return properties.flatMap(([name, { value }]) => (typeof value === "function" ? [[name, value]] : []));
}

/** How many bases up a member is defined. @param {any[]} levels @param {string} name */
const depth = (levels, name) => levels.findIndex((level) => Object.hasOwn(level, name));

/**
 * Refuses a method that a field of the same name hides. A class may set an inherited method to
 * null, or replace it, but a base class's field also hides the method of a subclass.
 * @param {any} Type @param {any} replica @param {string[]} methods
 */
function refuseHiddenMethods(Type, replica, methods) {
  const [, ...prototypes] = lineage(replica);
  for (const name of methods.filter((name) => Object.hasOwn(replica, name))) {
    const at = prototypes.findIndex((level) => typeof Object.getOwnPropertyDescriptor(level, name)?.value === "function");
    if (at < 0) continue;
    const field = replica[name];
    const isSetBy = (/** @type {any} */ level) => {
      const source = String(level.constructor);
      if (field === null) return new RegExp(`\\b${name}\\s*=\\s*null`).test(source);
      // A bound function has no source. One that is bound to `this` is the subclass's own.
      const bindsAnother = new RegExp(`\\b${name}\\s*=\\s*(?!this\\.${name}\\b)[\\w.#]+\\.bind\\(`);
      return source.includes(String(field)) || bindsAnother.test(source);
    };
    const isData = field !== null && typeof field !== "function";
    if (isData || prototypes.findIndex(isSetBy) > at) {
      throw new Refusal(`${Type.name}.${name} would never run: a field of that name hides it`);
    }
  }
}

/**
 * As from `static load = lib.laod`. On a replica, a field that is only declared is `undefined` too, and
 * so is one that a method sets to data.
 * @param {any} Type @param {any} owner @param {string[]} names
 */
function refuseUndefined(Type, owner, names) {
  const source = lineage(Type).join("\n");
  const isAlways = owner === Type || owner === Type.prototype;
  for (const name of names.filter((it) => Object.hasOwn(owner, it) && owner[it] === undefined)) {
    const assignments = source.matchAll(new RegExp(`(this\\.|[\\s;{}])${name}\\s*=\\s*[\\w.#?]+\\.(\\w+)`, "g"));
    const isMeant = (/** @type {string} */ from) => isSlipFor(from, name) || (from !== name && /^(compact$|merge|join)/.test(name));
    if (isAlways || [...assignments].some(([, target, from]) => target !== "this." || isMeant(from))) {
      throw new Refusal(`${Type.name}.${name} is undefined, and so would be passed over: write \`null\` to leave it out`);
    }
  }
}

/**
 * Without `mergeDelta`, deltas go to `merge`. So a method that is named for them must be on that
 * way, though a local update may well call it too.
 * @param {any} Type @param {any} replica
 */
function refuseBypassedDeltaMethod(Type, replica) {
  if (has(replica, "mergeDelta") || has(replica, "receive")) return;
  const [classes, functions] = [lineage(Type), functionsOf(lineage(replica))];
  for (const [name, method] of functions.filter(([name]) => has(replica, name) && replica[name] !== replica.merge)) {
    const callers = isSlipFor(name, "mergeDelta") ? ["merge", "joinDeltas"] : DELTA_SYNONYMS.test(name) && METHODS;
    if (callers && !new Usage(classes, functions, callers).reaches(name, method)) {
      throw new Refusal(`${Type.name}.${name} would never run on a delta that arrives: did you mean \`mergeDelta\`? If not, name it \`_${name}\``);
    }
  }
}

/** Whether it lacks only `static`, even if the class calls it too. @param {any} Type @param {any} replica */
const isMeantLoad = (Type, replica) => Type.profile.features?.includes("load") || /^[^(]*\(\s*(replica|id)\w*\s*,\s*state\b/.test(String(replica.load));

/**
 * Refuses a method that looks meant for the harness, and that would never run. One that the class
 * calls itself is a helper.
 * @param {any} Type
 * @param {any} replica
 * @param {{ methods: string[], statics: string[], idle: Record<string, string> }} expected
 *   The names that may be called, and for those that will not be, the reason.
 */
function refuseIdleMethods(Type, replica, { methods, statics, idle }) {
  refuseHiddenMethods(Type, replica, methods);
  const [levels, classes] = [lineage(replica), lineage(Type)];
  // A class opts out of an inherited method by setting it to null.
  const own = functionsOf(levels).filter(([name]) => Object.getOwnPropertyDescriptor(replica, name)?.value !== null);
  const ownStatics = functionsOf(classes).filter(([name]) => Type[name] !== null);
  const called = [...METHODS, "client", "server", ...statics.filter((name) => has(Type, name))];
  const usage = new Usage(classes, [...own, ...ownStatics], called.filter((name) => !Object.hasOwn(idle, name)));

  /** @param {string} name @param {string} reason */
  function refusal(name, reason) {
    const advice = `If it is a helper, name it \`_${name}\`; if it is inherited, set \`${name} = null\``;
    return new Refusal(`${Type.name}.${name} would never run: ${reason}${reason.endsWith("?") ? "" : "."} ${advice}`);
  }

  /** @param {string} name @param {Function} method @param {string} reason */
  function refuse(name, method, reason) {
    // An operation may be looked up by its name.
    const isOperation = Array.isArray(Type.profile.updates) && Type.profile.updates.some((/** @type {any} */ it) => it?.action === name);
    if (!isOperation && !usage.reaches(name, method)) throw refusal(name, reason);
  }

  for (const [name, method] of ownStatics) {
    if (!methods.includes(name) || !has(replica, name)) continue;
    if (usage.callsStatic(name, method, ownStatics.map(([, it]) => it))) continue;
    throw refusal(name, "it is `static`, and only the other method of that name is called");
  }
  for (const [name, method] of own) {
    // That of a base class, such as a library's, has no bearing on the static one.
    const isBeside = statics.includes(name) && has(Type, name) && depth(levels, name) - 1 <= depth(classes, name);
    if (isBeside) refuse(name, method, "only the `static` method of that name is called");
  }

  // These are meant for the harness, even where the class calls them too.
  const isMeant = {
    broken: Type.profile.features?.includes("app"),
    mergeDelta: !has(replica, "receive") && !has(replica, "client"),
  };
  for (const [name, is] of Object.entries(isMeant)) {
    if (is && has(replica, name) && Object.hasOwn(idle, name)) {
      throw refusal(name, idle[name]);
    }
  }

  if (statics.includes("load") && has(replica, "load") && !has(Type, "load") && isMeantLoad(Type, replica)) {
    throw refusal("load", "it must be `static`");
  }

  const missing = [...methods.filter((name) => !has(replica, name)), ...statics.filter((name) => !has(Type, name))];
  for (const [isStatic, functions, owners] of /** @type {const} */ ([[false, own, levels], [true, ownStatics, classes]])) {
    for (const [name, method] of functions) {
      if (Object.hasOwn(idle, name) && (isStatic || name !== "describe")) refuse(name, method, idle[name]);
      if (!isStatic && isSlipFor(name, "constructor")) refuse(name, method, "did you mean `constructor`?");
      // Beside the right name, only the same letters are a slip, or what looks like an override.
      const isClear = (/** @type {string} */ right) => haveSameLetters(name, right) || depth(owners, name) < depth(owners, right);
      const right =
        missing.find((right) => right === name || isSlipFor(name, right) || (right === "tick" && name === "onTick" && !Object.hasOwn(idle, right))) ??
        (name.startsWith("_") ? undefined : methods.find((right) => right === NAMED_FOR_FEATURE.get(letters(name)))) ??
        [...methods, ...statics].find((right) => isSlipFor(name, right) && isClear(right));
      if (right === name) refuse(name, method, isStatic ? "it must not be `static`" : "it must be `static`");
      else if (right) refuse(name, method, `did you mean \`${statics.includes(right) ? "static " : ""}${right}\`?`);
    }
  }
  refuseUndefined(Type, replica, methods);
  refuseUndefined(Type, Type.prototype, methods);
  refuseUndefined(Type, Type, statics);
  for (const name of ["broken", "mirror", "compact"]) {
    const getter = levels.map((level) => Object.getOwnPropertyDescriptor(level, name)?.get).find(Boolean);
    if (getter) refuse(name, getter, "it must be a method, not a getter");
  }
  refuseStrayFields(Type, levels, classes, (field, value) => usage.reads(field, value));
}

/**
 * An inherited or copied `create` or `load` may still name the class that it was written for.
 * @param {any} Type @param {any} replica @param {boolean} isHub It may well be of another class.
 */
function refuseOtherObject(Type, replica, isHub) {
  if (replica instanceof Type) return;
  const [made, other] = [Object.getPrototypeOf(replica), replica.constructor?.name];
  const isOfBase = lineage(Type.prototype).slice(1).includes(made);
  const isWritten = (/** @type {string} */ name) => has(Type.prototype, name) || new RegExp(`(?<!const|let|var)[\\s;{}]${name}\\s*=\\s*(async\\s*)?(\\(.*\\)|\\w+)\\s*=>`).test(String(Type));
  // A literal may pass its calls on to an object of the class.
  const isBypassed = (/** @type {string} */ name) => other !== "Object" || !has(replica, name);
  if (isOfBase || (!isHub && METHODS.filter(isWritten).some(isBypassed))) {
    throw new Refusal(`${Type.name} would not be tested, as its \`create\` or \`load\` makes a ${other}: write \`new this\` there`);
  } else if (has(replica.constructor, "load") && !has(Type, "load")) {
    throw new Refusal(`${other}.load would never run: give ${Type.name} a \`static load\` that calls it`);
  }
}

/** Features come from a new replica. @param {any} Type @param {any} replica @param {readonly string[]} features */
function refuseLateMethod(Type, replica, features) {
  const name = ["compact", "mirror"].find((name) => has(replica, name) && !features.includes(name));
  if (name) throw new Refusal(`${Type.name}.${name} would never run, as it is assigned after the constructor: define it in the class`);
}

/** @param {string} name @param {any} owner @param {Iterable<string[]>} needs Each method, and what needs it. */
function requireMethods(name, owner, needs) {
  for (const [method, reason] of needs) {
    if (!has(owner, method)) throw new Refusal(`${name} has no method \`${method}\`, which ${reason} needs`);
  }
}

/** @param {Profile} profile */
const hasInvariants = ({ invariants }) => Object.keys(invariants ?? {}).length > 0;

/** @param {any} Type @param {Profile} profile */
function* needs(Type, profile) {
  const { features = [], sync } = profile;
  for (const method of ["update", "read"]) yield [method, "every type"];
  if (!features.includes("sync")) {
    for (const method of ["save", "merge"]) yield [method, "a type without `sync`"];
  } else if (sync?.link === "connection") {
    for (const method of ["connect", "disconnect"]) yield [method, "the link `connection`"];
  }
  if (hasInvariants(profile)) yield ["broken", "a type with invariants"];
  const ofFeatures = { ...METHOD_OF_FEATURE, "stable-compact": "compact", load: "save", sync: "receive" };
  for (const [feature, method] of Object.entries(ofFeatures)) {
    if (features.some((declared) => declared === feature)) yield [method, `the feature \`${feature}\``];
  }
  if (features.includes("load") && !has(Type, "load")) yield ["merge", "a restart without a static `load`"];
  yield* editing.needs(features);
}

/** @param {any} Type @param {Profile} profile @returns {Generator<[string, string]>} */
function* idleMethods(Type, profile) {
  const { features = [], sync } = profile;
  if (!features.some((feature) => DELTAS.includes(feature))) {
    yield ["mergeDelta", "it needs the feature `delta`, `ordered-delta` or `causal-delta`"];
  }
  if (!hasInvariants(profile)) yield ["broken", "the profile has no `invariants`"];
  if (features.includes("sync") && (!features.includes("load") || has(Type, "load"))) {
    yield ["merge", "under `sync` it needs a `save`, and no static `load`"];
  }
  if (!features.includes("sync")) {
    for (const method of [...SYNC_METHODS, "describe"]) yield [method, "it needs the feature `sync`"];
  } else if (sync?.link === "datagram") {
    for (const method of ["connect", "disconnect"]) yield [method, "it needs the link `connection`"];
  }
}

/** An optional one too. @param {Function} method */
const hasParameter = (method) => method.length > 0 || /^[^(]*\(\s*[^\s)]/.test(String(method).replace(/\/\*[^]*?\*\/|\/\/.*/g, ""));

/** An optional argument may be the marks, or anything else. @param {any} Type @param {any} replica */
function refuseUnclearCompact(Type, replica) {
  if (!has(replica, "compact") || Type.profile.features?.includes("stable-compact")) return;
  const isPlain = Type.profile.features?.includes("compact");
  // A bound function has no source.
  const unbound = (replica.compact.name.startsWith("bound ") && Type.prototype.compact) || replica.compact;
  if (isPlain && replica.compact.length) {
    throw new Refusal(`${Type.name}.compact takes an argument, which would always be empty: did you mean the feature \`stable-compact\`?`);
  } else if (!isPlain && !replica.compact.length && hasParameter(unbound)) {
    throw new Refusal(
      `${Type.name}.compact has an optional argument: declare the feature \`stable-compact\` if it takes the stable marks, or else \`compact\``,
    );
  }
}

/**
 * It looks at a replica, as methods that are arrow functions are not on the class.
 * @param {any} Type
 * @param {any} replica
 * @param {Profile} profile With the features that are switched on.
 */
function holdToProfile(Type, replica, profile) {
  const idle = Object.fromEntries(idleMethods(Type, profile));
  const statics = profile.features?.includes("sync") ? [...STATICS, "describe"] : STATICS;
  if (replica) refuseIdleMethods(Type, replica, { methods: METHODS, statics, idle });
  if (replica && !Object.hasOwn(idle, "mergeDelta")) refuseBypassedDeltaMethod(Type, replica);
  refuseUnclearCompact(Type, replica);
  requireMethods(Type.name, replica, needs(Type, profile));
  // The features were taken from one sample, and a hub may have more methods.
  const unseen = featuresOf(Type, replica).find((feature) => !profile.features?.includes(feature));
  if (unseen) {
    throw new Refusal(`only some replicas of ${Type.name} have the methods of \`${unseen}\`, which would never run: give them to all`);
  }
}

exports.DELTAS = DELTAS;
exports.featuresOf = featuresOf;
exports.functionsOf = functionsOf;
exports.hasInvariants = hasInvariants;
exports.hasParameter = hasParameter;
exports.holdToProfile = holdToProfile;
exports.lineage = lineage;
exports.refuseIdleMethods = refuseIdleMethods;
exports.refuseLateMethod = refuseLateMethod;
exports.refuseOtherObject = refuseOtherObject;
exports.requireClass = requireClass;
exports.requireMethods = requireMethods;
