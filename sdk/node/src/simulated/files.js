// The calls that change a real file. They must throw, since escapes.js sees one only when it is too late to stop.

const fs = require("node:fs");
const { escape } = require("./escapes.js");
const { routeInStack } = require("./stack-process.js");

const WRITES = "writes a real file; keep data in `host.store`";
const SQLITE = "uses a database of `node:sqlite` that no crash would touch; keep data in `host.store`";
const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC } = fs.constants;

/** @param {any} owner @param {string[]} names @param {string} deed @param {(values: any[], self: any) => boolean} isHarmless */
function guard(owner, names, deed, isHarmless) {
  for (const name of names) {
    routeInStack(owner, name, (process, values, { real, self }) => {
      if (!isHarmless(values, self)) throw escape(process, deed);
      return real.apply(self, values);
    });
  }
}

const CHANGES = /^(write|writev|writeFile|appendFile|copyFile|cp|rename|link|symlink|rm|rmdir|unlink|f?truncate)(Sync)?$/;

/** A callback may stand in the place of the flags. @param {any[]} values */
const opensToRead = ([, flags]) =>
  typeof flags === "number" ? !(flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) : typeof flags !== "string" || !/[wa+]/.test(flags);

for (const owner of [fs, fs.promises]) {
  const names = Object.keys(owner);
  guard(owner, names.filter((name) => CHANGES.test(name)), WRITES, ([file]) => file === 1 || file === 2);
  guard(owner, names.filter((name) => /^open(Sync)?$/.test(name)), WRITES, opensToRead);
}
guard(fs, ["createWriteStream"], WRITES, () => false);

// A function that a module has taken earlier gets past those, and so does a `FileHandle`. All end here.
const binding = /** @type {any} */ (process).binding("fs");
const NATIVE_CHANGES = ["writeBuffer", "writeBuffers", "writeString", "writeFileUtf8"];
const nativeChanges = Object.keys(binding).filter((name) => CHANGES.test(name) || NATIVE_CHANGES.includes(name));
guard(binding, nativeChanges, WRITES, ([file]) => file === 1 || file === 2);
guard(binding, ["open", "openFileHandle"], WRITES, opensToRead);

/** Loads it, where Node has it, without the warning that is meant for those who use it. @returns {any} */
function loadSqlite() {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return process.getBuiltinModule?.("node:sqlite");
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** A process may use only the databases that it has made in memory. @param {any} sqlite */
function guardSqlite(sqlite) {
  const [database, statement] = [sqlite.DatabaseSync.prototype, sqlite.StatementSync.prototype];
  /** The process of each such database and statement. @type {WeakMap<object, object>} */
  const owners = new WeakMap();

  routeInStack(sqlite, "DatabaseSync", (process, values, { real, target }) => {
    if (values[0] !== ":memory:") throw escape(process, SQLITE);
    const made = Reflect.construct(real, values, target ?? real);
    owners.set(made, process);
    return made;
  });
  const uses = [
    ...["exec", "prepare", "applyChangeset", "createTagStore"].map((name) => [database, name]),
    ...["run", "get", "all", "iterate"].map((name) => [statement, name]),
  ];
  for (const [owner, name] of uses) {
    routeInStack(owner, name, (process, values, { real, self }) => {
      if (owners.get(self) !== process) throw escape(process, SQLITE);
      const result = real.apply(self, values);
      if (name === "prepare") owners.set(result, process);
      return result;
    });
  }
  guard(sqlite, ["backup"], WRITES, () => false);
}

const sqlite = loadSqlite();
if (sqlite) guardSqlite(sqlite);
