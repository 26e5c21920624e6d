// Refusing the parts of a profile that stand beside it, where nothing reads them.

const { isDeepStrictEqual, types } = require("node:util");
const { Refusal } = require("./errors.js");
const { isSlipFor } = require("./spelling.js");

/** @typedef {(field: string, value: unknown) => boolean} IsUsed Whether a method of the class reads the field. */

const OF_SYNC = ["link", "hub", "topologies", "causal", "rounds", "settle", "saves-within"];

const isList = (/** @type {unknown} */ value) => Array.isArray(value) && value.length > 0;
const isObject = (/** @type {unknown} */ value) => typeof value === "object" && value !== null;

/** For each field, whether a value looks meant for it. A class may have its own use for the name. @type {Record<string, (value: any) => boolean>} */
const SHAPES = {
  features: (it) => isObject(it) || typeof it === "string",
  invariants: (it) => isObject(it) || typeof it === "function",
  sync: isObject,
  spec: (it) => typeof it === "string",
  ...Object.fromEntries(["actions", "updates", "initial", "topologies"].map((field) => [field, isList])),
  schema: (it) => ["fields", "entries"].some((key) => Object.hasOwn(it ?? {}, key)),
  link: (it) => ["connection", "datagram"].includes(it),
  hub: (it) => ["peer", "relay", "store", "authority"].includes(it),
  causal: (it) => it === true,
  rounds: Number.isInteger,
  settle: Number.isInteger,
  "saves-within": Number.isInteger,
};

/** A class may build its profile from its fields, and add to them. @param {any} value @param {any} stated */
function isWithin(value, stated) {
  if (value === stated || !isObject(value)) return value === stated;
  if (!(Symbol.iterator in value)) return Object.entries(value).every(([key, item]) => isDeepStrictEqual(stated?.[key], item));
  const items = Array.isArray(stated) ? stated : Object.keys(stated ?? {});
  return Array.from(/** @type {any} */ (value)).every((item) => items.some((it) => isDeepStrictEqual(it, item)));
}

/** Whether this static field belongs in the profile. @param {any[]} classes @param {string} name @param {IsUsed} isUsed */
function isStray(classes, name, isUsed) {
  const field = ["features", "invariants", "saves-within"].find((it) => isSlipFor(name, it)) ?? name;
  if (!Object.hasOwn(SHAPES, field)) return false;
  const value = classes[0][name];
  if (!SHAPES[field](value) || (typeof value === "function" && name !== field)) return false;
  const depth = (/** @type {string} */ member) => classes.findIndex((level) => Object.hasOwn(level, member));
  // It may have gone into the profile of a base class, which this one replaces.
  const profiles = [classes[0].profile, classes[depth(name)].profile];
  const stated = profiles.map((profile) => (OF_SYNC.includes(field) ? profile?.sync : profile)?.[field]);
  if (stated.some((it) => isWithin(value, it))) return false;
  if (["features", "invariants", "sync"].includes(name) && isObject(value)) return true;
  // The profile may have been built from it, unless it came later, or only adds to it.
  const isWider = Array.isArray(value) && Array.isArray(stated[0]) && isWithin(stated[0], value);
  const isBuiltFrom = stated[0] !== undefined && depth("profile") <= depth(name) && !isWider;
  return !(isBuiltFrom && name === field && typeof value !== "string") && !isUsed(name, value);
}

/** Whether it lacks only `static`, or a place in the profile. @param {any[]} levels @param {string} field @param {any} profile @param {IsUsed} isUsed */
function isStrayOnObject(levels, field, profile, isUsed) {
  const { value, get } = levels.map((level) => Object.getOwnPropertyDescriptor(level, field)).find(Boolean) ?? {};
  if (get || typeof value === "function") {
    return ["profile", "features", "invariants"].includes(field) && !isUsed(field, get ?? value);
  }
  const isSet = field === "features" && types.isSet(value);
  const isLiteral = isSet || !isObject(value) || (["Object", "Array"].includes(value.constructor?.name) && Object.keys(value).length > 0);
  const stated = field === "profile" ? profile : (OF_SYNC.includes(field) ? profile.sync : profile)?.[field];
  return isLiteral && (SHAPES[field] ?? isObject)(value) && !isWithin(value, stated) && !isUsed(field, value);
}

/** @param {any} Type @param {any[]} levels A replica and its prototypes. @param {any[]} classes `Type` and its bases. @param {IsUsed} isUsed */
function refuseStrayFields(Type, levels, classes, isUsed) {
  const names = classes.flatMap((level) => Object.getOwnPropertyNames(level));
  const isProfile = (/** @type {any} */ it) => isObject(it) && Object.keys(it).some((key) => Object.hasOwn(SHAPES, key));
  const twin = names.find((name) => isSlipFor(name, "profile") && isProfile(Type[name]) && Type[name] !== Type.profile);
  if (twin) throw new Refusal(`${Type.name}.${twin} would be passed over: did you mean \`profile\`?`);
  const stray = names.find((name) => isStray(classes, name, isUsed));
  if (stray) throw new Refusal(`${Type.name}.${stray} would be passed over: it belongs in \`profile\``);
  const field = ["profile", ...Object.keys(SHAPES)].find((field) => isStrayOnObject(levels, field, Type.profile, isUsed));
  if (field) throw new Refusal(`the field \`${field}\` of ${Type.name} would be passed over: only the \`static profile\` is read`);
}

exports.refuseStrayFields = refuseStrayFields;
