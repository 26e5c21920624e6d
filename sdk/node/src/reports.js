// The reports that a `check` is asked for: no old pass stays, and no failure is lost.

const { spawnSync } = require("node:child_process");
const { existsSync } = require("node:fs");
const { resolve } = require("node:path");
const { binary } = require("./binary.js");

const REPORTS = ["--json", "--junit", "--html"];

/** For each report of a failure in this process, the name of the class that failed. @type {Map<string, string>} */
const failed = new Map();

/** Each of these options that has a file, as `--json=FILE` or `--json FILE`. @param {unknown} flags @param {string[]} options */
function named(flags, options) {
  const given = Array.isArray(flags) ? flags.flat() : String(flags).split(" ");
  const words = given.flatMap((flag) => /^(--[^=]*)=(.*)/s.exec(flag)?.slice(1) ?? String(flag));
  const pairs = words.slice(1).map((path, at) => [words[at], path]);
  return pairs.filter(([flag, path]) => options.includes(flag) && !path.startsWith("--"));
}

/** @param {unknown} flags */
const written = (flags) => named(flags, REPORTS).map(([, path]) => resolve(path)).filter((path) => existsSync(path));

/** Whatever goes wrong from here, no earlier pass is left. A run that gets no `hello` sees to that. @param {unknown} flags @param {string} name */
function withdraw(flags, name) {
  for (const path of written(flags)) {
    const other = failed.get(path) ?? name;
    if (other !== name) throw new TypeError(`${path} holds the failure of ${other}: give each class a report of its own`);
    failed.delete(path);
  }
  // The file of `--check` must not be withdrawn.
  const words = named(flags, [...REPORTS, "--check"]).map((pair) => pair.join("="));
  if (words.length) spawnSync(binary(), ["run", "--adapter=-", ...words]);
}

/** Keeps other classes from replacing the reports of this one's failure. @param {unknown} flags @param {string} name */
function hold(flags, name) {
  for (const path of written(flags).filter((path) => !path.startsWith("/dev/"))) failed.set(path, name);
}

exports.hold = hold;
exports.withdraw = withdraw;
