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

/** @param {Error} error */
function failAtExit(error) {
  if (process.exitCode) return;
  console.error(error);
  process.exitCode = 1;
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
  if (!(process.env.VITEST || process.env.JEST_WORKER_ID || it || TEST_FILE.test(testFile()))) return run();
  const error = new Error(`nothing awaits this \`${name}\`, so its test could pass without it`);
  let fail = () => {};
  /** @type {Verdict<T>} */
  const verdict = new Verdict((resolve, reject) => {
    fail = () => {
      reject(error);
      // Mocha drops a rejection that comes after its last test.
      if (it) process.once("beforeExit", () => process.once("exit", () => failAtExit(error)));
    };
    const end = run().then(resolve, reject);
    // An async helper that waits for it may not be awaited itself. vitest waits for these.
    if (vitest?.current?.type === "test") (vitest.current.promises ??= []).push(end);
  });
  unawaited.set(verdict, fail);
  failTheUnawaited();
  return verdict;
}

exports.testFile = testFile;
exports.toBeAwaited = toBeAwaited;
