// Errors, and the lines of the user's code that they come from.

const { basename, sep } = require("node:path");
const { fileURLToPath } = require("node:url");

const FRAME = /^ +at (?:async )?(?:.*? \()?(.+):(\d+):\d+\)?$/gm;

/** The class cannot be tested as it is. That is no story: the run ends with exit 2. */
class Refusal extends Error {
  name = "Refusal";
}

/** The frames of an error that are neither Node's nor this package's, innermost first. @param {any} error */
function frames(error) {
  return [...String(error?.stack).matchAll(FRAME)]
    .map(([, file, line]) => ({ file: file.startsWith("file:") ? fileURLToPath(file) : file, line }))
    .filter(({ file }) => !file.startsWith("node:") && !file.startsWith(__dirname + sep));
}

/** An error that knows more of its callers than the usual ten. @param {() => Error} make */
function withDeepStack(make) {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 50;
  const error = make();
  Error.stackTraceLimit = limit;
  return error;
}

/** The files of the code that is running, innermost first. */
function callers() {
  return frames(withDeepStack(() => new Error())).map(({ file }) => file);
}

/** The error in one line, with its place. @param {any} error */
function summarize(error) {
  const all = frames(error);
  const isRefusal = error instanceof Refusal;
  // A refusal that arises in a library also names the user's line that led there.
  const own = isRefusal ? all.find(({ file }) => !/[/\\]node_modules[/\\]/.test(file)) : undefined;
  const places = [...new Set([all[0], own])].flatMap((frame) => (frame ? `${basename(frame.file)}:${frame.line}` : []));
  const text = isRefusal ? error.message : String(error);
  return places.length ? `${text} (${places.join(", from ")})` : text;
}

/** Whether a test runner threw this to skip the test: vitest, Mocha or Playwright. @param {any} error */
function isRunners(error) {
  return error?.code === "VITEST_PENDING" || ["Pending", "PendingError", "TestSkipError"].includes(error?.constructor?.name);
}

exports.callers = callers;
exports.isRunners = isRunners;
exports.Refusal = Refusal;
exports.summarize = summarize;
exports.withDeepStack = withDeepStack;
