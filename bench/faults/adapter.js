// usage: node adapter.js SPEC FAULT

import { SUBJECTS } from "./subjects.js";

const [spec, fault] = process.argv.slice(2);
/** @type {import("./subjects.js").Subject[]} */
const objects = [];

function answer(/** @type {any} */ request) {
  const { op, handle } = request;
  if (op === "hello") return { name: fault, spec, features: SUBJECTS[spec].features };
  if (op === "new" || op === "load") objects[handle] = new SUBJECTS[spec](request.replica, fault);
  const target = objects[handle];
  if (op === "read") return { value: target.read() };
  if (op === "save") return { state: target.save() };
  if (op === "update") return { delta: target.update(request) };
  if (op === "merge") target.merge(request.state ?? request.delta);
  else if (op === "load") target.load(request.state);
  else if (op === "compact") target.compact();
  return {};
}

function reply(/** @type {string} */ line) {
  try {
    return answer(JSON.parse(line));
  } catch (error) {
    if (error instanceof RangeError) return { error: error.message };
    throw error;
  }
}

let unfinished = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => {
  const lines = (unfinished + chunk).split("\n");
  unfinished = lines.pop() ?? "";
  for (const line of lines) process.stdout.write(JSON.stringify(reply(line)) + "\n");
});
