#!/usr/bin/env node
// The `crdtkit` command: runs the binary, and ends as that does.

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { constants } = require("node:os");
const { isatty } = require("node:tty");
const { binary } = require("./binary.js");

const COULD_NOT_RUN = 2;

/**
 * The shell becomes the binary. It leaves a watcher, which kills that if descriptor 3 closes with
 * nothing written: the launcher has then been killed. Hangups are for the launcher to judge.
 */
const WATCHED = `trap '' HUP; (read -r _ <&3 || kill -KILL $$) >/dev/null 2>&1 & exec "$@" 3<&-`;

/** @param {string} path @param {string[]} words */
function start(path, words) {
  // On Windows, Node itself ends its children when it dies.
  if (process.platform === "win32") return spawn(path, words, { stdio: "inherit" });
  const child = spawn("/bin/sh", ["-c", WATCHED, "crdtkit", path, ...words], { stdio: [0, 1, 2, "pipe"] });
  const watcher = /** @type {import("node:stream").Duplex} */ (child.stdio[3]);
  watcher.on("error", () => {}); // A signal to the whole group ends the watcher too.
  return child.on("exit", () => watcher.end("\n"));
}

async function launch() {
  const path = binary();
  const hasTerminal = [0, 1, 2].some(isatty);
  // Node forgets that `nohup` had it ignore hangups, but under `nohup` no stream is a terminal.
  if (!hasTerminal) process.on("SIGHUP", () => {});
  const child = start(path, process.argv.slice(2));
  // A terminal sends Ctrl-C to both processes, and a second one would cut the shrinking short.
  process.on("SIGINT", () => hasTerminal || child.kill("SIGINT"));
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  const [code, signal] = await once(child, "exit");
  if (code === 126 || code === 127) throw new Error(`could not start ${path}`);
  process.exitCode = code ?? 128 + constants.signals[/** @type {NodeJS.Signals} */ (signal)];
}

launch().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exitCode = COULD_NOT_RUN;
});
