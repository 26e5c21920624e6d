/** @type {any[]} The replicas, by handle. */
const objects = [];

function answer(/** @type {any} */ request) {
  const { op, handle } = request;
  if (op === "hello") return HELLO;
  if (op === "new" || op === "load") objects[handle] = new Replica(request.replica);
  const target = objects[handle];
  if (op === "read") return { value: target.read() };
  if (op === "save") return { state: target.save() };
  if (op === "update") target.update(request);
  else if (op === "merge" || op === "load") target[op](request.state);
  // Only a sync layer gets the next four, and has an outbox.
  else if (op === "connect" || op === "disconnect") target[op](request.peer);
  else if (op === "receive") target.receive(request.from, request.message);
  else if (op === "tick") target.tick();
  else if (op !== "new") return { error: `unknown op ${op}` };
  return { send: target.outbox?.splice(0) };
}

// No import of readline, so that this file runs both as CommonJS and as a module.
let unfinished = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => {
  const lines = (unfinished + chunk).split("\n");
  unfinished = lines.pop() ?? "";
  for (const line of lines) process.stdout.write(JSON.stringify(answer(JSON.parse(line))) + "\n");
});
