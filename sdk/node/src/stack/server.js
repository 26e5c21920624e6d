// Holding what `server` returns to the profile, by the rule for a class: a method that is named for
// the harness runs, or is refused. Other names are left alone, so it may be a library's server.

const editing = require("../editing.js");
const { Refusal } = require("../errors.js");
const { functionsOf, hasInvariants, lineage, requireMethods } = require("../members.js");
const { haveSameLetters, isSlipFor } = require("../spelling.js");

/** @import { Profile } from "../index.js" */

const METHODS = ["update", "read", "broken", "compact", "close"];
/** Those of a class that is no stack. A library's server may well have its own `connect` or `load`. */
const SIMULATED = ["save", "merge", "receive", "tick"];

/** For each method that would not run, the reason. @param {Profile} profile @returns {Map<string, string>} */
function idleMethods(profile) {
  const hub = profile.sync?.hub;
  const idle = new Map(SIMULATED.map((name) => [name, "a stack saves and sends through its simulated process"]));
  if (!hasInvariants(profile)) idle.set("broken", "the profile has no `invariants`");
  if (hub !== "peer") idle.set("update", `under the hub \`${hub}\` the server gets no updates`);
  if (hub !== "peer" && hub !== "authority") {
    for (const name of ["read", "broken"]) idle.set(name, `under the hub \`${hub}\` the server is not read`);
  }
  if (!profile.features?.includes("compact")) idle.set("compact", "give the class one too, even an empty one");
  for (const name of ["stableCompact", "compactStable"]) idle.set(name, "name it `compact`, as a stack gets no stable marks");
  const ofEditors = [...editing.needs(profile.features ?? [])].map(([name]) => name);
  for (const name of editing.METHODS) {
    if (hub !== "peer" || !ofEditors.includes(name)) idle.set(name, "it needs the hub `peer`, and one in the class too");
  }
  return idle;
}

/** @param {any} Type @param {any} server What its `server` has returned. @param {Profile} profile */
function holdServerToProfile(Type, server, profile) {
  const idle = idleMethods(profile);
  const written = Object(server) === server ? functionsOf(lineage(server)) : [];
  const functions = new Map(written);
  if (!functions.has("locate")) functions.delete("cursor"); // It may be that of a database, or a place in a log.
  if (idle.has("update")) functions.delete("updates");
  if (functions.has("patch") && functions.has("listen")) functions.delete("merge"); // An HTTP verb, as in Express.
  if (!hasInvariants(profile) && server?.invariants) {
    throw new Refusal(`the \`invariants\` that ${Type.name}.server returns belong in the class's \`profile\``);
  }
  /** @param {string} name */
  const isHelper = (name) => written.some(([other, code]) => other !== name && String(code).includes(`this.${name}(`));

  for (const name of functions.keys()) {
    const meant = METHODS.find((right) => isSlipFor(name, right) && (!functions.has(right) || haveSameLetters(name, right)));
    const reason = meant ? `did you mean \`${meant}\`?` : idle.has(name) && `${idle.get(name)}.`;
    const isMeant = name === "compact" || (name === "broken" && profile.features?.includes("app"));
    if (!reason || (isHelper(name) && !isMeant)) continue;
    throw new Refusal(
      `the \`${name}\` that ${Type.name}.server returns would never run: ${reason} If it is a helper, name it \`_${name}\`; if a library's, do not return that object`,
    );
  }
  for (const name of METHODS.filter((name) => name !== "close")) {
    if (lineage(Object(server)).some((level) => Object.getOwnPropertyDescriptor(level, name)?.get)) {
      throw new Refusal(`the \`${name}\` that ${Type.name}.server returns would never run: it must be a method, not a getter`);
    }
  }
  for (const name of METHODS) {
    if (Object.hasOwn(Object(server), name) && server.constructor?.name === "Object" && server[name] !== null && typeof server[name] !== "function") {
      throw new Refusal(`the \`${name}\` that ${Type.name}.server returns is ${server[name] === undefined ? "undefined" : "no function"}, and so would be passed over: write \`null\` to leave it out`);
    }
  }
  const isWrapped = Array.isArray(server) && server.some((it) => typeof it?.compact === "function");
  if (isWrapped || (typeof server === "function" && server.name === "compact")) {
    throw new Refusal(`a \`compact\` would never run: have ${Type.name}.server return the object that has it`);
  }
  if (!idle.has("compact") && (server ?? null) !== null && server.compact !== null && typeof server.compact !== "function") {
    throw new Refusal(`what ${Type.name}.server returns has no method \`compact\`, though the class has. If the server does not compact, return nothing, or \`compact: null\``);
  }
  const needed = ["read", "update", "broken", ...editing.METHODS].filter((name) => !idle.has(name));
  requireMethods(`What ${Type.name}.server returns`, server, needed.map((name) => [name, `the hub \`${profile.sync?.hub}\``]));
}

/**
 * Only the server gives its methods so. An object that the client keeps is a library's.
 * @param {any} Type @param {any} client @param {any} result What its `client` has returned.
 */
function refuseClientResult(Type, client, result) {
  if (result?.constructor?.name !== "Object" || Object.values(client).includes(result)) return;
  const name = [...METHODS, ...editing.METHODS].find((name) => typeof result[name] === "function" && result[name] !== client[name]);
  if (name) throw new Refusal(`the \`${name}\` that ${Type.name}.client returns would never run: define it in the class`);
}

exports.holdServerToProfile = holdServerToProfile;
exports.refuseClientResult = refuseClientResult;
