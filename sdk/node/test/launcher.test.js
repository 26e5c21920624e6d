// The `crdtkit` command ends as the binary does, and the binary ends with it.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const LAUNCHER = fileURLToPath(new URL("launcher.js", import.meta.resolve("crdtkit")));
const ON_UNIX = { skip: process.platform === "win32", timeout: 60_000 };

/** Launches a shell in place of the binary, in a group of its own, and waits for its first line. @param {string} script */
async function launched(script) {
  const env = { ...process.env, CRDTKIT: "/bin/sh" };
  const launcher = spawn(process.execPath, [LAUNCHER, "-c", `echo started; ${script}`], { env, detached: true });
  await once(launcher.stdout, "data");
  return launcher;
}

test("with no terminal, as under nohup, a hangup ends nothing", ON_UNIX, async () => {
  const launcher = await launched("read line; exit 3");
  process.kill(-Number(launcher.pid), "SIGHUP");
  launcher.stdin.end("go on\n");
  assert.deepEqual(await once(launcher, "close"), [3, null]);
});

test("the binary ends when the launcher is killed", ON_UNIX, async () => {
  const launcher = await launched("exec /bin/sleep 100");
  launcher.kill("SIGKILL");
  await once(launcher.stdout, "end"); // The binary holds this pipe for as long as it runs.
});

test("a binary that is not there is exit 2", () => {
  const { status, stderr } = spawnSync(process.execPath, [LAUNCHER], { env: { CRDTKIT: "/no/such/binary" } });
  assert.equal(status, 2);
  assert.match(String(stderr), /no.such.binary/);
});
