// Globals of browsers that are objects, of which each process has its own.

const { install } = require("./process.js");
const { currentStack } = require("./stack-process.js");

/** @import { StackProcess } from "./stack-process.js" */

/**
 * Libraries look for such a global as they load, and may keep it. So it is always there: outside a
 * replica it is the test's own, or else a spare one.
 * @template {object} T
 * @param {string} name
 * @param {(process?: StackProcess) => T} make
 * @returns {(process: StackProcess) => T} The object of a process.
 */
function installFacade(name, make) {
  const own = Object.getOwnPropertyDescriptor(globalThis, name);
  /** @type {WeakMap<object, T>} */
  const objects = new WeakMap();

  /** @param {StackProcess} [process] @returns {any} */
  function objectOf(process) {
    const key = process ?? globalThis;
    if (!objects.has(key)) objects.set(key, (!process && (own?.value ?? own?.get?.call(globalThis))) || make(process));
    return objects.get(key);
  }

  const target = () => objectOf(currentStack());
  const facade = new Proxy({}, {
    get(_, key) {
      const value = target()[key];
      return typeof value === "function" && key !== "constructor" ? value.bind(target()) : value;
    },
    set: (_, key, value) => Reflect.set(target(), key, value),
    has: (_, key) => key in target(),
    deleteProperty: (_, key) => delete target()[key],
    ownKeys: () => Reflect.ownKeys(target()),
    getOwnPropertyDescriptor: (_, key) => Reflect.getOwnPropertyDescriptor(target(), key),
    getPrototypeOf: () => Object.getPrototypeOf(target()),
  });
  install(globalThis, name, facade);
  return objectOf;
}

exports.installFacade = installFacade;
