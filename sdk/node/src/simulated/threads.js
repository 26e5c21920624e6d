// Work that Node does on its own threads. A stack's process waits for it, and takes the results in
// the order of the calls, so it ends in no time and always alike.

const crypto = require("node:crypto");
const zlib = require("node:zlib");
const { outside } = require("./process.js");
const { routeInStack } = require("./stack-process.js");

/** @param {any} owner @param {string[]} names Functions that return a promise. */
function routePromises(owner, names) {
  for (const name of names) {
    routeInStack(owner, name, (process, values, { real, self }) => {
      const work = outside(async () => real.apply(self, values));
      return new Promise((resolve, reject) => {
        process.threads.push(work.then((value) => () => resolve(value), (error) => () => reject(error)));
      });
    });
  }
}

/** @param {any} owner @param {string[]} names Functions that take a callback. */
function routeCallbacks(owner, names) {
  for (const name of names) {
    routeInStack(owner, name, (process, values, { real }) => {
      if (typeof values.at(-1) !== "function") return real(...values);
      const callback = values.pop();
      /** @type {(handOver: () => void) => void} */
      let end;
      const work = new Promise((resolve) => (end = resolve));
      outside(() => real(...values, (/** @type {unknown[]} */ ...results) => end(() => callback(...results))));
      process.threads.push(work);
    });
  }
}

const { subtle } = crypto.webcrypto;
routePromises(subtle, Object.keys(Object.getPrototypeOf(subtle)));
routePromises(/** @type {any} */ (globalThis).WebAssembly, ["compile", "instantiate"]);
routeCallbacks(crypto, ["pbkdf2", "scrypt", "hkdf", "generateKey", "generateKeyPair", "sign", "verify"]);
routeCallbacks(zlib, Object.keys(zlib).filter((name) => `${name}Sync` in zlib));
