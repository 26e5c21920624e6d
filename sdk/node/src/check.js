// The gate as a call in a test. The binary talks to this thread, where the class lives.

const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const { existsSync, mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { dirname, join, relative } = require("node:path");
const { fileURLToPath } = require("node:url");
const { types } = require("node:util");
const { binary } = require("./binary.js");
const { Conversation } = require("./conversation.js");
const { callers } = require("./errors.js");
const { requireClass } = require("./members.js");
const { overrideFakes } = require("./simulated/process.js");
const { isSlipFor } = require("./spelling.js");
const { testFile, toBeAwaited } = require("./test-file.js");
const { Watchdog } = require("./watchdog.js");
const { judged } = require("./wire.js");

/** @import { CheckOptions } from "./index.js" */

const OPTIONS = ["seeds", "timeout", "keepGoing", "known", "skip", "mixedWith", "regressions", "flags", "signal"];
const REPORTS = ["--json", "--junit", "--html"];
/** Their files must not be withdrawn. */
const INPUTS = ["--check", "--known"];
/** The harness must be the first to give up on a call. */
const GRACE_MS = 1000;
/** Over eleven days, and less than the longest that a timer can wait. */
const NO_LIMIT_MS = 1e9;

class CheckFailed extends Error {
  name = "CheckFailed";
  /** @type {number | null} */
  exitCode = null;
}

/** @param {CheckOptions} options @param {unknown[]} rest */
function requireOptions(options, rest) {
  // A Map or a promise has no fields, so the defaults would run.
  if (typeof options !== "object" || [Array.isArray, types.isMap, types.isPromise].some((is) => is(options)) || rest.length) {
    throw new TypeError('`check` takes one class, and then its options, such as { seeds: "0..4" }');
  }
  for (const name of Object.keys(options).filter((name) => !OPTIONS.includes(name))) {
    const right = OPTIONS.find((right) => isSlipFor(name, right) || `${name}s` === right);
    const hint = right ? `did you mean \`${right}\`?` : `choose from: ${OPTIONS.join(", ")}`;
    throw new TypeError(`unknown option \`${name}\`; ${hint}`);
  }
  const { seeds = "", skip = [], flags = [], timeout = 1 } = options;
  if (typeof seeds !== "string") throw new TypeError('`seeds` is text: "0..7" for seven seeds, or "7" for that one');
  if (![skip, flags].every((words) => Array.isArray(words) && words.every((word) => typeof word === "string"))) {
    throw new TypeError("`skip` and `flags` are arrays of strings");
  }
  if (flags.includes("--help") || flags.includes("-h")) throw new TypeError("for the list of flags, run `crdtkit run --help`");
  // Anything else would become the name of a folder, in which no saved trace is found.
  if (typeof (options.regressions ?? "") !== "string") {
    throw new TypeError("`regressions` is a path as a string, or null to switch it off");
  }
  if (!(timeout > 0 && timeout < 2e6)) throw new TypeError("`timeout` is a positive number of seconds");
}

/** @param {{ name: string }} Type @param {CheckOptions} options @param {number} milliseconds */
function commandLine(Type, options, milliseconds) {
  const { seeds = "0..16", known, skip = [], mixedWith, regressions = "crdtkit-regressions", flags = [] } = options;
  const failsFast = !(options.keepGoing || flags.includes("--fail-fast") || flags.includes("--accept"));
  return [
    ...["run", "--adapter", "-", `--seeds=${seeds}`, `--timeout=${milliseconds}ms`],
    ...(failsFast ? ["--fail-fast"] : []),
    ...skip.map((check) => `--skip=${check}`),
    ...((known ?? null) === null ? [] : [`--known=${/** @type {unknown} */ (known) instanceof URL ? fileURLToPath(String(known)) : known}`]),
    ...((mixedWith ?? null) === null ? [] : [`--mixed-with=${mixedWith}`]),
    ...(regressions === null ? [] : regressionFlags(regressions, Type.name)),
    ...flags,
  ];
}

/** @param {string} root @param {string} name */
function regressionFlags(root, name) {
  // A test may call `check` through a helper, so every caller is named, the test first.
  const test = testFile();
  const files = [...new Set([test, ...callers()])].filter((file) => file !== "." && existsSync(file));
  return [`--regressions=${root}`, `--owner=${test}:${name}`, ...files.map((file) => `--test-file=${file}`)];
}

/** @param {any} Type @param {CheckOptions} options @param {unknown[]} rest */
function check(Type, options = {}, ...rest) {
  return toBeAwaited("check", () => runGate(Type, options, rest));
}

/** @param {any} Type @param {string | object} trace @param {unknown[]} rest */
function replay(Type, trace, ...rest) {
  return toBeAwaited("replay", () => runTrace(Type, trace, rest));
}

/** @param {any} Type @param {CheckOptions} options @param {unknown[]} rest @returns {Promise<string>} */
async function runGate(Type, options, rest) {
  withdrawReports(options?.flags);
  requireOptions(options, rest);
  requireClass(Type);
  const milliseconds = Math.ceil((options.timeout ?? 10) * 1000);
  const code = process.env.CRDTKIT_CODE ? [`--code=${process.env.CRDTKIT_CODE}`] : [];
  const words = [...commandLine(Type, options, milliseconds), ...code];
  const hint = words.some((word) => word.startsWith("--code")) ? "" : codeHint();
  return converse(Type, words, { milliseconds, signal: options.signal, failure: failureAt(check), hint });
}

/** Whatever goes wrong from here, no earlier pass is left. A run that gets no `hello` sees to that. @param {unknown} flags */
function withdrawReports(flags) {
  const words = (Array.isArray(flags) ? flags.flat() : String(flags).split(" ")).map(String);
  const given = words.map((word, at) => (word.includes("=") ? word : `${word}=${words[at + 1] ?? ""}`));
  const last = (/** @type {string} */ flag) => given.findLast((it) => new RegExp(`^${flag}=[^-]`).test(it)) ?? [];
  const reports = REPORTS.flatMap(last);
  if (reports.length) spawnSync(binary(), ["run", "--adapter=-", ...reports, ...INPUTS.flatMap(last)]);
}

/** @param {any} Type @param {string | object} trace @param {unknown[]} rest */
async function runTrace(Type, trace, rest) {
  if (rest.length) throw new TypeError("`replay` takes a class and one trace, and no more; `crdtkit replay` has options");
  requireClass(Type);
  const [failure, folder] = [failureAt(replay), mkdtempSync(join(tmpdir(), "crdtkit-"))];
  try {
    if (trace instanceof URL) trace = fileURLToPath(trace);
    const file = typeof trace === "string" ? trace : join(folder, "trace.json");
    if (file !== trace) writeFileSync(file, judged(trace));
    const limits = [`--timeout=${NO_LIMIT_MS}ms`, `--hello-timeout=${NO_LIMIT_MS}ms`];
    await converse(Type, ["replay", "--adapter", "-", ...limits, "--", file], { milliseconds: NO_LIMIT_MS, failure });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Made before anything is awaited, so that its first frame is the user's test. @param {Function} called */
function failureAt(called) {
  const failure = new CheckFailed();
  Error.captureStackTrace(failure, called);
  return failure;
}

function codeHint() {
  const test = testFile();
  const file = join(relative(".", dirname(test)), `repro${/(\.(test|spec))?\.\w+$/.exec(test)?.[0] ?? ".mjs"}`);
  return `For these steps as a test of their own, run this one again with CRDTKIT_CODE=${file}\n`;
}

/**
 * Runs the binary with these words, and answers it. Gives its text, or throws the `failure`.
 * @param {any} Type
 * @param {string[]} words
 * @param {{ milliseconds: number, failure: CheckFailed, signal?: AbortSignal, hint?: string }} options
 * @returns {Promise<string>}
 */
async function converse(Type, words, { milliseconds, failure, signal, hint = "" }) {
  /** @type {Map<string, unknown>} */
  const errors = new Map();
  const watchdog = new Watchdog(milliseconds + GRACE_MS);
  const conversation = new Conversation(Type, (summary, error) => errors.set(summary, error), watchdog);

  const harness = spawn(binary(), words, { signal, killSignal: "SIGKILL" });
  harness.stdin.on("error", () => {}); // The binary has ended, and says why.
  let stderr = "";
  harness.stderr.setEncoding("utf8").on("data", (chunk) => (stderr += chunk));
  const restoreFakes = overrideFakes();
  const [[code]] = await Promise.all([
    once(harness, "close"),
    conversation.hold(harness.stdout, (reply) => harness.stdin.write(reply)),
  ]).finally(() => {
    harness.kill("SIGKILL");
    harness.stdout.destroy();
    restoreFakes();
  });

  const { done } = conversation;
  if (done?.exit === 0) {
    if (stderr) process.emitWarning(stderr.replace(/^warning: /, ""));
    for (const warning of done.report.warnings ?? []) process.emitWarning(warning); // Few would look at the text.
    return done.text;
  }
  let message = stderr || "crdtkit ended without a verdict";
  if (done) {
    // A runner's summary shows only the first line.
    const headline = done.text.startsWith(done.headline) ? "" : `${done.headline}\n\n`;
    const hasStory = done.report.failures.some((/** @type {any} */ it) => it.story);
    message = headline + done.text + stderr + (hasStory ? hint : "");
  }
  const frames = String(failure.stack).replace(/^.*/, "");
  const thrown = [...errors].find(([summary]) => message.includes(summary));
  if (thrown) Object.defineProperty(failure, "cause", { value: thrown[1] });
  Object.defineProperty(failure, "message", { value: message.trimEnd(), writable: true, configurable: true });
  throw Object.assign(failure, { stack: `CheckFailed: ${failure.message}${frames}`, exitCode: done?.exit ?? code });
}

exports.check = check;
exports.CheckFailed = CheckFailed;
exports.replay = replay;
