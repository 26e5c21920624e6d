// The gate as a call in a test.

import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Adapter } from "./adapter.js";
import { run } from "./host.js";
import { hello, requireKnown, uncalled } from "./profile.js";

/** @type {(keyof import("./index.js").CheckOptions)[]} */
const OPTIONS = ["seeds", "timeout", "known", "skip", "mixedWith", "regressions", "flags", "signal"];
const FIRST_FAILURE = /^FAILURES.*\s+(.+)/m;
/** These commands name a relay, which leads nowhere once the test has ended. */
const COMMANDS = /^ +(rerun|replay): +crdtkit .*\n/gm;
const RELAY = /the adapter `[^`]*relay\.js\W* \d+`/g;

export class CheckFailed extends Error {
  name = "CheckFailed";
  /** @type {number | null} */
  exitCode = null;
}

/** @param {string} folder */
const hasTraces = (folder) => existsSync(folder) && readdirSync(folder).some((file) => /^[^.].*\.json$/.test(file));

/** @type {typeof import("./index.js").check} */
export async function check(Type, options = {}) {
  const { seeds = "0..16", timeout = 10, known, skip = [], flags = [], signal } = options;
  const { mixedWith, regressions = "crdtkit-regressions" } = options;
  requireKnown("option", Object.keys(options), OPTIONS);
  if (typeof seeds !== "string") throw new TypeError('`seeds` is text: "0..7" for seven seeds, or "7" for that one');
  if (flags.some((flag) => flag.startsWith("--mixed-with"))) {
    throw new TypeError("use the option `mixedWith`, since saved traces need that adapter too");
  }
  const subject = hello(Type).name;
  for (const warning of uncalled(Type)) process.emitWarning(warning);
  let name = subject.replace(/[^\p{L}\p{N}_-]/gu, "-");
  const common = ["--color=never", ...skip.map((check) => `--skip=${check}`)];
  if (mixedWith !== undefined) {
    name += ".mixed"; // A check of the class alone could not replay these traces.
    common.push(`--mixed-with=${mixedWith}`);
  }
  const folder = regressions === null ? null : resolve(regressions, name);
  if (known !== undefined) common.push(`--known=${known}`);
  /** @type {Map<string, unknown>} */
  const errors = new Map();
  const newAdapter = () => new Adapter(Type, (summary, error) => errors.set(summary, error));

  /** @param {string[]} words @param {string} [found] */
  async function gate(words, found) {
    const { code, stdout, stderr } = await run([...words, ...common], newAdapter, { timeout, signal });
    let output = stdout.replace(COMMANDS, "");
    if (code === 0) {
      if (stderr) process.emitWarning(stderr.replace(/^warning: /, ""));
      return output;
    }
    output += stderr.replace(RELAY, () => `the class \`${subject}\``);
    if (folder && found && hasTraces(found)) {
      cpSync(found, folder, { recursive: true });
      output += `\nTraces are saved in ${folder}, and run first from now on.`;
    }
    const first = FIRST_FAILURE.exec(output); // A runner's summary shows one line.
    if (first) output = `${first[1]}\n\n${output}`;
    const thrown = [...errors].find(([summary]) => output.includes(summary));
    throw Object.assign(new CheckFailed(output, thrown && { cause: thrown[1] }), { exitCode: code });
  }

  if (folder && hasTraces(folder)) await gate(["replay", folder]);
  const found = mkdtempSync(join(tmpdir(), "crdtkit-"));
  try {
    return await gate(["run", "--jobs=1", `--seeds=${seeds}`, `--traces=${found}`, ...flags], found);
  } finally {
    rmSync(found, { recursive: true, force: true });
  }
}
