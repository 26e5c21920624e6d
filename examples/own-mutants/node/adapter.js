import { createInterface } from "node:readline";
import { TagSet } from "./tag-set.js";

/** @type {{replica: string, set: TagSet}[]} */
const objects = [];

function answer(/** @type {any} */ request) {
  const { op, handle, action, element } = request;
  if (op === "hello") return { name: "TagSet", spec: "or-set" };
  if (op === "new") objects[handle] = { replica: request.replica, set: new TagSet() };
  const { replica, set } = objects[handle];
  if (op === "read") return { value: set.elements() };
  if (op === "save") return { state: set.state };
  if (op === "merge") set.merge(request.state);
  else if (action === "add") set.add(replica, element);
  else if (action === "remove") set.remove(element);
  return {};
}

createInterface({ input: process.stdin }).on("line", (line) => {
  let reply;
  try {
    reply = answer(JSON.parse(line));
  } catch (error) {
    reply = { error: String(error) };
  }
  process.stdout.write(JSON.stringify(reply) + "\n");
});
