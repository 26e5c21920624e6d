const { readFileSync, realpathSync, statSync } = require("node:fs");
const { basename } = require("node:path");
const { Conversation } = require("./conversation.js");
const { callers } = require("./errors.js");
const { requireClass } = require("./members.js");
const { overrideFakes } = require("./simulated/process.js");

/** For each stdout, the class that is served on it, and the way to write there. @type {WeakMap<object, { name: string, write: (text: string) => void }>} */
const servings = new WeakMap();

/** The program, if it has a call of its own still to make. That may come after the verdict. */
function programThatServes() {
  const files = callers();
  const program = statSync(process.argv[1] ?? ".", { throwIfNoEntry: false })?.isFile() && realpathSync(process.argv[1]);
  const isImported = program && files.length > 0 && !files.includes(program);
  return isImported && /^\s*(if \(.*\) )?(await )?(crdtkit\.)?serve\(/m.test(readFileSync(program, "utf8")) ? `a class of ${basename(program)}` : undefined;
}

/** @param {any} Type @param {unknown[]} rest */
async function serve(Type, ...rest) {
  const served = servings.get(process.stdout);
  const rival = served?.name ?? programThatServes();
  if (rival) {
    const error = `\`serve\` is called for ${Type?.name} and for ${rival}, and only one would be tested: call it once, in a file that nothing imports`;
    const line = `${JSON.stringify({ error, fatal: true })}\n`;
    return served ? served.write(line) : void process.stdout.write(line);
  }
  requireClass(Type);
  if (rest.length) throw new TypeError("`serve` takes only a class: give options to the crdtkit command");
  const conversation = new Conversation(Type, (_, error) => console.error(error));
  const write = process.stdout.write.bind(process.stdout);
  servings.set(process.stdout, { name: Type.name, write });
  process.stdout.write = process.stderr.write.bind(process.stderr);
  overrideFakes();
  await conversation.hold(process.stdin, write);
}

exports.serve = serve;
