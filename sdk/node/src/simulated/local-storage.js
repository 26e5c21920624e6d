// `localStorage`, on the simulated disk. Each change is one durable write.

const { Disk } = require("./disk.js");
const { installFacade } = require("./facade.js");

const PREFIX = "localStorage/";

installFacade("localStorage", (process) => {
  const disk = process?.disk ?? new Disk(undefined, () => {});
  const keys = () => disk.list(PREFIX);
  /** @type {Record<string | symbol, any>} */
  const storage = {
    getItem: (/** @type {unknown} */ key) => disk.files.get(PREFIX + key) ?? null,
    setItem: (/** @type {unknown} */ key, /** @type {unknown} */ value) => disk.write([[PREFIX + key, String(value)]]),
    removeItem: (/** @type {unknown} */ key) => disk.write([[PREFIX + key, undefined]]),
    clear: () => disk.write(keys().map((key) => [PREFIX + key, undefined])),
    key: (/** @type {number} */ index) => keys()[index] ?? null,
    get length() {
      return keys().length;
    },
  };
  // Items are its properties too.
  const item = (/** @type {string | symbol} */ key) => disk.files.get(PREFIX + String(key));
  return new Proxy(storage, {
    get: (_, key) => (key in storage ? storage[key] : item(key)),
    set: (_, key, value) => (storage.setItem(key, value), true),
    has: (_, key) => key in storage || item(key) !== undefined,
    deleteProperty: (_, key) => (storage.removeItem(key), true),
    ownKeys: keys,
    getOwnPropertyDescriptor: (_, key) =>
      item(key) === undefined ? undefined : { value: item(key), enumerable: true, writable: true, configurable: true },
  });
});
