// A test that forgets to wait for its verdict must not pass.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const BROKEN = `
import { check } from "crdtkit";
class Broken {
  static profile = { spec: "g-set" };
  update() {}
  read() { return []; }
  save() { return []; }
  merge() {}
}
const options = { seeds: "0", regressions: null };
`;

/** @param {import("node:test").TestContext} t @param {string} source @param {string[]} runner */
function run(t, source, runner, file = "a.spec.js") {
  const folder = mkdtempSync(join(HERE, "forgetful-"));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, file), BROKEN + source);
  const { status, stdout, stderr } = spawnSync(process.execPath, [...runner, file], { cwd: folder, encoding: "utf8" });
  return { status, text: stdout + stderr };
}

test("vitest waits for a check in a helper that is not awaited", (t) => {
  const source = `
    import { it } from "vitest";
    const gate = async () => await check(Broken, options);
    it("forgets", () => void gate());`;
  const { status, text } = run(t, source, [join(HERE, "node_modules/vitest/vitest.mjs"), "run", "--root=."]);
  assert.equal(status, 1);
  assert.match(text, /CheckFailed/);
});

test("a runner that drops late rejections, as Mocha does, still exits 1", (t) => {
  const runner = `
    globalThis.it = () => {};
    process.on("unhandledRejection", () => {});
    process.on("exit", () => (process.exitCode = 0));`;
  for (const [rest, message] of [["", "nothing awaits this `check`"], [".then(() => {})", "CheckFailed"]]) {
    const { status, text } = run(t, `${runner} check(Broken, options)${rest};`, []);
    assert.equal(status, 1);
    assert.ok(text.includes(message), text);
  }
});

test("so does a runner that ends the process while a verdict is to come", (t) => {
  const { status, text } = run(t, "check(Broken, options).then(() => {}); process.exit(0);", []);
  assert.equal(status, 1);
  assert.match(text, /nothing awaits this `check`/);
});

test("under node:test, the file may have any name", (t) => {
  const source = 'import { test } from "node:test"; test("forgets", () => void check(Broken, options));';
  const { status, text } = run(t, source, ["--test-force-exit"], "tags.js");
  assert.equal(status, 1);
  assert.match(text, /nothing awaits this `check`/);
});
