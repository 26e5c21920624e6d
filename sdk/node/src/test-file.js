// The test that has called the SDK, and whether it waits for its verdict.

const { setImmediate } = require("node:timers/promises");
const { callers } = require("./errors.js");

const TEST_FILE = /\.(test|spec)\.\w+$/;

function testFile() {
  const files = callers();
  return files.find((file) => TEST_FILE.test(file)) ?? files[0] ?? ".";
}

/** A promise that knows whether anything waits for it. @template T @extends {Promise<T>} */
class Verdict extends Promise {
  /** How many are waited for, and have not ended. A test may start several, and await them in turn. */
  static awaited = 0;
  isAwaited = false;

  static get [Symbol.species]() {
    return Promise;
  }

  /** @param {any[]} handlers @returns {any} */
  then(...handlers) {
    if (!this.isAwaited) {
      Verdict.awaited++;
      const end = () => void Verdict.awaited--;
      super.then(end, end);
    }
    this.isAwaited = true;
    return super.then(...handlers);
  }
}

/**
 * Some runners end their worker with the last test, and so pass one that has not awaited its verdict.
 * @template T @param {string} name @param {() => Promise<T>} run @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
function toBeAwaited(name, run, signal) {
  if (signal || !TEST_FILE.test(testFile())) return run();
  const error = new Error(`nothing awaits this \`${name}\`, so its test could pass without it`);
  /** @type {Verdict<T>} */
  const verdict = new Verdict((resolve, reject) => {
    run().then(resolve, reject);
    setImmediate().then(() => verdict.isAwaited || Verdict.awaited || reject(error));
  });
  return verdict;
}

exports.testFile = testFile;
exports.toBeAwaited = toBeAwaited;
