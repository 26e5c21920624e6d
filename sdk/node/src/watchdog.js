// Breaking off a call that hangs in the test's own thread, so that the harness can shrink its schedule.

const { clearTimeout, setTimeout } = require("node:timers");
const { createContext, Script } = require("node:vm");
const { outside } = require("./simulated/process.js");

class Hung extends Error {
  message = "the call was broken off, as it took too long";
}

class Watchdog {
  #script = new Script("work()");
  #context = createContext();

  /** @param {number} timeout In milliseconds. */
  constructor(timeout) {
    this.timeout = timeout;
  }

  /** Breaks an endless loop. @template T @param {() => T} work @returns {T} */
  run(work) {
    try {
      // A break skips the `finally` that leaves a replica's process, so `outside` does that.
      return outside(() => this.#script.runInContext(Object.assign(this.#context, { work }), { timeout: this.timeout }));
    } catch (error) {
      throw /** @type {any} */ (error)?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? new Hung() : error;
    }
  }

  /** Gives up on a promise that never settles. @template T @param {Promise<T>} promise @returns {Promise<T>} */
  race(promise) {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Hung()), this.timeout);
      promise.then(resolve, reject).then(() => clearTimeout(timer));
    });
  }
}

exports.Hung = Hung;
exports.Watchdog = Watchdog;
