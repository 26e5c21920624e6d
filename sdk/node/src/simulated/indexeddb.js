// IndexedDB, by fake-indexeddb. Each commit is one durable write, of the stores in its scope.
// That package has no hook for a commit, so this uses members of its pinned version.

/** @type {any} */
const fake = require("fake-indexeddb");
const { installFacade } = require("./facade.js");
const { routeInStack } = require("./stack-process.js");

/** @import { StackProcess } from "./stack-process.js" */

const PREFIX = "indexedDB/";

const factoryOf = installFacade("indexedDB", () => new fake.IDBFactory());
for (const name of Object.keys(fake).filter((name) => name.startsWith("IDB"))) {
  /** @type {any} */ (globalThis)[name] ??= fake[name];
}

/** @param {any} store */
function describe({ keyPath, autoIncrement, keyGenerator, rawIndexes, records }) {
  return {
    keyPath,
    autoIncrement,
    lastKey: keyGenerator?.num,
    indexes: [...rawIndexes.values()].map(({ name, keyPath, unique, multiEntry }) => ({ name, keyPath, unique, multiEntry })),
    records: [...records.values()].map(({ key, value }) => [key, value]),
  };
}

routeInStack(fake.IDBDatabase.prototype, "_createTransaction", ({ disk }, values, { real, self }) => {
  const transaction = real.apply(self, values);
  // This listener is the first, so the write is done when the app hears of it.
  transaction.addEventListener("complete", () => {
    if (!transaction._rollbackLog.length) return;
    const { name, version, rawObjectStores } = self._rawDatabase;
    const isUpgrade = transaction.mode === "versionchange";
    const stores = new Map(isUpgrade ? [] : disk.files.get(PREFIX + name)?.stores);
    for (const store of isUpgrade ? rawObjectStores.keys() : transaction.objectStoreNames) {
      stores.set(store, describe(rawObjectStores.get(store)));
    }
    disk.write([[PREFIX + name, { version, stores }]]);
  });
  return transaction;
});

routeInStack(fake.IDBFactory.prototype, "deleteDatabase", ({ disk }, [name], { real, self }) => {
  const request = real.call(self, name);
  request.addEventListener("success", () => disk.write([[PREFIX + name, undefined]]));
  return request;
});

/** @param {any} database In its upgrade. @param {Map<string, ReturnType<typeof describe>>} stores */
function fill(database, stores) {
  for (const [name, { keyPath, autoIncrement, lastKey, indexes, records }] of stores) {
    const store = database.createObjectStore(name, { keyPath, autoIncrement });
    for (const [key, value] of records) store._rawObjectStore.storeRecord({ key, value }, false);
    for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
    if (autoIncrement) store._rawObjectStore.keyGenerator.num = lastKey;
  }
}

/** Builds the databases that are on the disk of a process that boots. @param {StackProcess} process */
async function restoreDatabases(process) {
  for (const name of process.disk.list(PREFIX)) {
    const { version, stores } = process.disk.files.get(PREFIX + name);
    const request = factoryOf(process).open(name, version);
    request.onupgradeneeded = () => fill(request.result, stores);
    await new Promise((resolve, reject) => {
      request.onsuccess = resolve;
      request.onerror = () => reject(request.error);
    });
    request.result.close();
  }
}

exports.restoreDatabases = restoreDatabases;
