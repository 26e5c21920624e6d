const { Conversation } = require("./conversation.js");
const { requireClass } = require("./members.js");
const { overrideFakes } = require("./simulated/process.js");

/** For each stdout, the class that is served on it, and the way to write there. @type {WeakMap<object, { name: string, write: (text: string) => void }>} */
const servings = new WeakMap();

/** @param {any} Type @param {unknown[]} rest */
async function serve(Type, ...rest) {
  requireClass(Type);
  if (rest.length) throw new TypeError("`serve` takes only a class: give options to the crdtkit command");
  const served = servings.get(process.stdout);
  if (served) {
    const error = `\`serve\` is called for ${served.name} and then for ${Type.name}, which would not be tested: call it once, in a file that nothing imports`;
    return served.write(`${JSON.stringify({ error, fatal: true })}\n`);
  }
  const conversation = new Conversation(Type, (_, error) => console.error(error));
  const write = process.stdout.write.bind(process.stdout);
  servings.set(process.stdout, { name: Type.name, write });
  process.stdout.write = process.stderr.write.bind(process.stderr);
  overrideFakes();
  await conversation.hold(process.stdin, write);
}

exports.serve = serve;
