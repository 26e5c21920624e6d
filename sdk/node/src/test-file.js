// The test that has called the SDK, and whether it waits for its verdict.

const { setImmediate } = require("node:timers/promises");
const { callers } = require("./errors.js");

const TEST_FILE = /\.(test|spec)\.\w+$/;

function testFile() {
  const files = callers();
  return files.find((file) => TEST_FILE.test(file)) ?? files[0] ?? ".";
}

/** Those that nothing waits for yet, each with a function that fails it. @type {Map<Promise<unknown>, () => void>} */
const unawaited = new Map();
/** How many are waited for, and have not ended. A test may start several, and await them in turn. */
let awaited = 0;

async function failTheUnawaited() {
  await setImmediate();
  if (awaited) return;
  for (const fail of unawaited.values()) fail();
  unawaited.clear();
}

/** @type {WeakSet<Error>} */
const failures = new WeakSet();
/** An error for each verdict that has not come, or whose failure nothing has handled. @type {Set<Error>} */
const outstanding = new Set();

/** Mocha drops a rejection that comes outside its tests. @param {any} error */
function noteDropped(error) {
  if (failures.has(error)) outstanding.add(new Error("nothing has handled this failure", { cause: error }));
  // Without this listener, Node would have thrown it.
  if (process.listenerCount("unhandledRejection") === 1) throw error;
}

function failIfOutstanding() {
  const [error] = outstanding;
  if (!error || process.exitCode) return;
  console.error(error);
  process.exitCode = 1;
}

/** Last among the listeners, as Mocha sets the exit code in one of its own. */
function guardExit() {
  process.off("exit", failIfOutstanding).on("exit", failIfOutstanding);
}

/** A promise that knows whether anything waits for it. @template T @extends {Promise<T>} */
class Verdict extends Promise {
  static get [Symbol.species]() {
    return Promise;
  }

  /** @param {any[]} handlers @returns {any} */
  then(...handlers) {
    if (unawaited.delete(this)) {
      const end = () => (awaited--, failTheUnawaited());
      awaited++;
      super.then(end, end);
    }
    return super.then(...handlers);
  }
}

/**
 * Some runners end their worker with the last test, and so pass one that has not awaited its verdict.
 * @template T @param {string} name @param {() => Promise<T>} run @returns {Promise<T>}
 */
function toBeAwaited(name, run) {
  const { it, __vitest_worker__: vitest } = /** @type {any} */ (globalThis);
  const isCutShort = process.env.VITEST || process.env.JEST_WORKER_ID || process.execArgv.includes("--test-force-exit");
  if (!(isCutShort || it || TEST_FILE.test(testFile()))) return run();
  const error = new Error(`nothing awaits this \`${name}\`, so its test could pass without it`);
  failures.add(error);
  outstanding.add(error);
  guardExit();
  process.off("beforeExit", guardExit).on("beforeExit", guardExit);
  // vitest would take a listener for a handler.
  if (it && !vitest) process.off("unhandledRejection", noteDropped).on("unhandledRejection", noteDropped);
  let fail = () => {};
  /** @type {Verdict<T>} */
  const verdict = new Verdict((resolve, reject) => {
    fail = () => reject(error);
    const ended = run().finally(() => outstanding.delete(error));
    const end = ended.then(resolve, (failure) => (failures.add(Object(failure)), reject(failure)));
    // An async helper that waits for it may not be awaited itself. vitest waits for these.
    if (vitest?.current?.type === "test") (vitest.current.promises ??= []).push(end);
  });
  unawaited.set(verdict, fail);
  failTheUnawaited();
  return verdict;
}

exports.testFile = testFile;
exports.toBeAwaited = toBeAwaited;
