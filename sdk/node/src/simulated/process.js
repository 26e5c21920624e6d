// Each replica has a simulated process. A routed global leads to the process whose code is running,
// and to the real thing outside any. Code stays in its process across awaits and callbacks.

const { AsyncLocalStorage } = require("node:async_hooks");

/** @typedef {{ real: any, self?: any, target?: Function }} Call `target` is the class after `new`. */

/** @type {AsyncLocalStorage<Process | null>} */
const running = new AsyncLocalStorage();
/** What this package has put where. @type {{ owner: any, name: string, ours: any }[]} */
const installed = [];

class Process {
  /** The streams of its random numbers, by purpose. @type {Map<number, () => number>} */
  randomStreams = new Map();

  /** @param {{ replica: string, seed?: number, now?: number }} request */
  constructor({ replica, seed, now }) {
    this.replica = replica;
    this.seed = seed ?? Number(replica.slice(1));
    /** Its wall clock, in milliseconds. */
    this.now = now ?? 0;
    this.bootedAt = this.now;
  }

  /** @template T @param {() => T} code */
  run(code) {
    return running.run(this, code);
  }
}

/** The process whose code is running, if any. */
const current = () => running.getStore() ?? undefined;

/** Runs code with the real globals. @template T @param {() => T} code */
function outside(code) {
  // A store that is the same as the present one would not be put back afterwards.
  return running.run(running.getStore() === null ? /** @type {any} */ (undefined) : null, code);
}

/** @param {any} owner @param {string} name @param {unknown} value */
function put(owner, name, value) {
  const enumerable = Object.getOwnPropertyDescriptor(owner, name)?.enumerable;
  Object.defineProperty(owner, name, { value, enumerable, writable: true, configurable: true });
}

/** @param {any} owner @param {string} name @param {unknown} ours */
function install(owner, name, ours) {
  put(owner, name, ours);
  installed.push({ owner, name, ours });
}

/**
 * Routes a function or a class, which keeps its other properties.
 * @template {Process} P
 * @param {() => P | undefined} find The running process, if it is of a kind that simulates this.
 * @returns {(owner: any, name: string, simulate: (process: P, values: any[], call: Call) => any) => void}
 */
function router(find) {
  return (owner, name, simulate) => {
    if (!owner[name]) return; // This version of Node lacks it.
    /** @type {ProxyHandler<any>} */
    const handler = {
      apply(real, self, values) {
        const process = find();
        return process ? simulate(process, values, { real, self }) : Reflect.apply(real, self, values);
      },
      construct(real, values, target) {
        const process = find();
        return process ? simulate(process, values, { real, target }) : Reflect.construct(real, values, target);
      },
    };
    install(owner, name, new Proxy(owner[name], handler));
  };
}

/**
 * A test may have replaced a routed global, as fake timers do. This has the fake stand only outside
 * replicas, until the returned function is called.
 */
function overrideFakes() {
  const replaced = installed.filter(({ owner, name, ours }) => owner[name] && owner[name] !== ours);
  const undos = replaced.map(({ owner, name, ours }) => {
    const fake = owner[name];
    const pick = () => (current() ? ours : fake);
    /** @type {any} */
    const both = new Proxy(fake, {
      apply: (_, self, values) => Reflect.apply(pick(), self, values),
      construct: (_, values, target) => Reflect.construct(pick(), values, target === both ? pick() : target),
      get(_, key) {
        const value = (key === "prototype" ? fake : pick())[key];
        return typeof fake === "object" && typeof value === "function" ? value.bind(pick()) : value;
      },
    });
    put(owner, name, both);
    return () => owner[name] === both && put(owner, name, fake);
  });
  return () => undos.forEach((undo) => undo());
}

exports.current = current;
exports.install = install;
exports.outside = outside;
exports.overrideFakes = overrideFakes;
exports.Process = Process;
exports.route = router(current);
exports.router = router;
