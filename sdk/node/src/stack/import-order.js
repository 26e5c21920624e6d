// A library may keep `Date.now` from its import, and nothing shows later that it reads the real
// clock. So this looks at the source, for a library that is imported before the stack's globals.

const { readFileSync, statSync } = require("node:fs");
const { isBuiltin } = require("node:module");
const { basename, dirname, resolve } = require("node:path");
const { Refusal } = require("../errors.js");

const ENTRY = "crdtkit/stack";
const HARMLESS = ["crdtkit", "vitest", "@jest/globals", "mocha"];
const IMPORT = /^(?:import\s+(?!type\s)(?:[\w\s{},*$]+from\s*)?|(?:(?:const|let|var)\s[\w\s{},:$]+=\s*)?require\()["'](.+?)["'](?:\)\.)?/gm;
/** Built-in modules whose functions a stack replaces. */
const REPLACED = /^(node:)?(fs|net|tls|dgram|dns|http|https|http2|child_process|worker_threads|timers|crypto|perf_hooks|sqlite)(\/promises)?$/;
/** Unlike an `import`, such a `require` keeps the function that is there at that time. */
const TAKES_FUNCTIONS = /\}\s*=\s*require|\)\.$/;

/** The packages that a file imports, with those of its own files, in order. @param {string} path @returns {Generator<string>} */
function* packages(path, seen = new Set()) {
  const candidates = [path, `${path}.js`, `${path}.ts`, path.replace(/js$/, "ts"), `${path}/index.js`, `${path}/index.ts`];
  const file = candidates.find((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
  if (!file || seen.has(file)) return;
  seen.add(file);
  for (const [statement, name] of readFileSync(file, "utf8").matchAll(IMPORT)) {
    if (name.startsWith(".")) yield* packages(resolve(dirname(file), name), seen);
    else if (isBuiltin(name) ? REPLACED.test(name) && TAKES_FUNCTIONS.test(statement) : !HARMLESS.includes(name)) yield name;
  }
}

/** @param {string} file The one that has called `check` or `serve`. */
function requireImportOrder(file) {
  const names = [...packages(file)];
  if (names.indexOf(ENTRY) > 0) {
    const problem = `${basename(file)} loads "${names[0]}" before "${ENTRY}", so it may keep the real clock, files or network`;
    throw Object.assign(new Refusal(`${problem}: import "${ENTRY}" first`), { stack: "" });
  }
}

exports.requireImportOrder = requireImportOrder;
