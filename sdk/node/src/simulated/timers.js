// The timers of a stack's process.

const timers = require("node:timers");
const promises = require("node:timers/promises");
const { routeInStack } = require("./stack-process.js");

/** @import { StackProcess, Task } from "./stack-process.js" */

const LONGEST_DELAY = 2 ** 31 - 1;
let lastId = 0;

/** What `setTimeout` and its like return. @implements {Task} */
class Timer {
  due = 0;
  id = ++lastId;
  #process;
  #delay;

  /** @param {StackProcess} process @param {() => void} callback @param {unknown} delay `null` for an immediate. */
  constructor(process, callback, delay, repeats = false) {
    this.#process = process;
    const milliseconds = Math.trunc(Number(delay));
    this.#delay = delay === null ? 0 : milliseconds >= 1 && milliseconds <= LONGEST_DELAY ? milliseconds : 1;
    /** @type {Task["brief"]} */
    this.brief = this.#delay === 1 && !repeats ? "timer" : undefined;
    this.run = () => {
      if (repeats) this.refresh();
      callback.call(this);
    };
    this.refresh();
  }

  refresh() {
    const process = this.#process;
    process.cancel(this);
    this.due = process.now + this.#delay;
    if (this.#delay) process.schedule(this);
    else process.immediates.add(this);
    return this;
  }

  close() {
    this.#process.cancel(this);
    return this;
  }

  ref = () => this;
  unref = () => this;
  hasRef = () => true;
  [Symbol.toPrimitive] = () => this.id;
}

/** @param {Function} callback @param {unknown[]} values */
function bound(callback, values) {
  if (typeof callback !== "function") throw new TypeError("the callback of a timer must be a function");
  return /** @this {Timer} */ function () {
    callback.apply(this, values);
  };
}

for (const owner of [globalThis, timers]) {
  routeInStack(owner, "setTimeout", (process, [run, delay, ...values]) => new Timer(process, bound(run, values), delay ?? 1));
  routeInStack(owner, "setInterval", (process, [run, delay, ...values]) => new Timer(process, bound(run, values), delay ?? 1, true));
  routeInStack(owner, "setImmediate", (process, [run, ...values]) => new Timer(process, bound(run, values), null));
  for (const name of ["clearTimeout", "clearInterval", "clearImmediate"]) {
    routeInStack(owner, name, (process, [timer], { real }) => {
      if (typeof timer !== "object") timer = process.timers.find((task) => "id" in task && task.id === Number(timer));
      if (timer instanceof Timer) timer.close();
      else real(timer);
    });
  }
}

/** @param {StackProcess} process @param {number | null} delay @param {unknown} [value] @param {{ signal?: AbortSignal }} options */
function sleep(process, delay, value, { signal } = {}) {
  return new Promise((resolve, reject) => {
    const wake = () => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    };
    const abort = () => {
      timer.close();
      reject(Object.assign(new Error("The operation was aborted", { cause: signal?.reason }), { name: "AbortError", code: "ABORT_ERR" }));
    };
    const timer = new Timer(process, wake, delay);
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
  });
}

routeInStack(promises, "setTimeout", (process, [delay, value, options]) => sleep(process, delay ?? 1, value, options));
routeInStack(promises, "setImmediate", (process, [value, options]) => sleep(process, null, value, options));
routeInStack(promises, "setInterval", async function* (process, [delay, value, options]) {
  for (;;) yield await sleep(process, delay ?? 1, value, options);
});
routeInStack(promises.scheduler, "wait", (process, [delay, options]) => sleep(process, delay ?? 1, undefined, options));
routeInStack(promises.scheduler, "yield", (process) => sleep(process, null));
routeInStack(AbortSignal, "timeout", (process, [delay]) => {
  const controller = new AbortController();
  new Timer(process, () => controller.abort(new DOMException("The operation timed out", "TimeoutError")), delay);
  return controller.signal;
});

exports.Timer = Timer;
