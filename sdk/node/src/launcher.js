#!/usr/bin/env node
// The `crdtkit` command: runs the binary, and ends as that does.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { binary } from "./binary.js";

const COULD_NOT_RUN = 2;

try {
  const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
  // A terminal sends Ctrl-C to both processes, and a second one would cut the shrinking short.
  process.on("SIGINT", () => isatty(0) || isatty(2) || child.kill("SIGINT"));
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  process.on("SIGHUP", () => child.kill("SIGHUP"));
  const [code, signal] = await once(child, "exit");
  process.exitCode = code ?? 128 + constants.signals[/** @type {NodeJS.Signals} */ (signal)];
} catch (error) {
  console.error(`error: ${/** @type {Error} */ (error).message}`);
  process.exitCode = COULD_NOT_RUN;
}
