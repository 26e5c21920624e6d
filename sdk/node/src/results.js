// What a class's methods return, as the fields of a reply.

const { types } = require("node:util");
const { Refusal } = require("./errors.js");
const { isSlipFor } = require("./spelling.js");
const { judged, opaque } = require("./wire.js");

/** @type {Record<string, (data: unknown) => string>} */
const OUTCOME = { delta: opaque, mark: opaque, declined: judged, did: judged, effects: judged, guarded: judged };

const isOutcomeField = (/** @type {string} */ key) => Object.hasOwn(OUTCOME, key);

/** Fields of the protocol's replies that do not come from `update`. */
const OTHER_FIELDS = ["error", "broken", "mirror", "told", "send"];

/** What a user may write for `declined`. */
const REFUSALS = ["skipped", "rejected", "refused", "ignored", "noop"];

/** A result whose body has not run. That of a generator runs only when something iterates it. @template T @param {string} method @param {T} result */
function refuseUnrun(method, result) {
  if (types.isGeneratorObject(result)) {
    throw new Refusal(`\`${method}\` is a generator, so its body would never run: make it a plain or an async method`);
  } else if (method === "compact" && typeof result === "function" && result.name) {
    throw new Refusal(`\`compact\` returns the function \`${result.name}\`, which would never run: call it`);
  }
  return result;
}

/** @param {any} outcome What the method returned, which from an arrow function may be anything. */
function outcomeFields(outcome, method = "update", isApp = false) {
  if (isApp) refuseBareOutcome(outcome);
  if (types.isNativeError(outcome)) throw new Refusal(`\`${method}\` returned an error, which would be passed over: throw it`);
  if (types.isMap(outcome) && ["delta", "declined", "effects"].some((name) => outcome.has(name))) {
    throw new Refusal(`\`${method}\` returned a Map, which would be passed over: return a plain object`);
  }
  /** @type {Record<string, string>} */
  const fields = {};
  if (typeof outcome !== "object" || outcome === null) return fields;
  for (const name in OUTCOME) {
    if (outcome[name] !== undefined) fields[name] = OUTCOME[name](outcome[name]);
  }
  const written = outcome.constructor?.name === "Object" ? Object.keys(outcome) : [];
  if (!written.every(isOutcomeField)) refuseStrayFields(outcome, method);
  return fields;
}

/** For an app, in which these look meant for the harness. @param {any} outcome */
function refuseBareOutcome(outcome) {
  const isOwnFlag = outcome?.constructor?.name === "Object" && REFUSALS.some((word) => outcome[word] === true);
  if (outcome === false || outcome === "declined" || isOwnFlag) {
    throw new Refusal(`\`update\` returned ${JSON.stringify(outcome)}, which would be passed over: did you mean \`{ declined: true }\`?`);
  } else if (Array.isArray((Array.isArray(outcome) ? outcome[0] : outcome)?.path)) {
    throw new Refusal("`update` returned a bare effect, which would be passed over: did you mean `{ effects: [...] }`?");
  }
}

/** @param {any} outcome @param {string} method */
function refuseStrayFields(outcome, method) {
  const [written, names] = [Object.keys(outcome), Object.keys(OUTCOME)];
  for (const name of names.filter((name) => outcome[name] === undefined)) {
    const slip = written.find((key) => isSlipFor(key, name) || key === `${name}s`);
    if (slip) throw new Refusal(`\`${method}\` returned \`${slip}\`, which would be passed over: did you mean \`${name}\`?`);
  }
  if (written.some((key) => (isOutcomeField(key) ? outcome[key] !== undefined : OTHER_FIELDS.includes(key) && outcome[key]))) {
    const stray = written.find((key) => !isOutcomeField(key));
    throw new Refusal(`\`${method}\` returned \`${stray}\`, which would be passed over: choose from ${names.join(", ")}`);
  }
}

exports.outcomeFields = outcomeFields;
exports.refuseUnrun = refuseUnrun;
