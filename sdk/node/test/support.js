import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { check, CheckFailed } from "crdtkit";

/** @import { CheckOptions } from "crdtkit" */

export const SMALL = { seeds: "0", flags: ["--ops=5", "--faults=none"] };

/** What `check` rejects with. @param {any} Type @param {CheckOptions} [options] */
export async function failure(Type, options) {
  const error = await check(Type, { ...SMALL, ...options }).catch((error) => error);
  assert.ok(error instanceof CheckFailed, error);
  return error;
}

/** Serves the class `T` of a program, and gives its lines of reply. @param {string} source @param {string[]} lines */
export function served(source, lines) {
  const program = ["--input-type=module", "-e", `${source}; await serve(T)`];
  const { stdout, stderr, status } = spawnSync(process.execPath, program, {
    input: lines.map((line) => `${line}\n`).join(""),
    cwd: new URL(".", import.meta.url),
    encoding: "utf8",
  });
  assert.equal(status, 0, stderr);
  return { replies: stdout.trimEnd().split("\n"), stderr };
}
