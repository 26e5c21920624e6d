// A crdtkit adapter: one JSON request per line in, one JSON reply per line out.
//
// Run it with:  crdtkit run --adapter 'node adapter.js'
// Stdout carries the protocol, so log with console.error, never console.log.

const HELLO = { name: "Node OR-Set", spec: "or-set", features: ["load"] };

/** @typedef {[replica: string, count: number, element: string]} Add */

/** An observed-remove set. Put your own type here, and its spec in HELLO. */
class Replica {
  /** @type {Record<string, number>} How many adds of each replica were seen. */
  clock = {};
  /** @type {Add[]} */
  adds = [];

  constructor(/** @type {string} */ replica) {
    this.replica = replica;
  }

  update(/** @type {{action: string, element: string}} */ { action, element }) {
    this.adds = this.adds.filter((add) => add[2] !== element);
    if (action === "add") {
      this.clock[this.replica] = (this.clock[this.replica] ?? 0) + 1;
      this.adds.push([this.replica, this.clock[this.replica], element]);
    }
  }

  read() {
    return [...new Set(this.adds.map((add) => add[2]))];
  }

  save() {
    // Sorted, so that `crdtkit explore` recognizes a state that it has met.
    return { clock: Object.fromEntries(Object.entries(this.clock).sort()), adds: this.adds.sort() };
  }

  merge(/** @type {{clock: Record<string, number>, adds: Add[]}} */ { clock, adds }) {
    // An add that one side has seen but no longer holds was removed there.
    const theirs = new Set(adds.map(String));
    this.adds = [
      ...this.adds.filter((add) => theirs.has(String(add)) || add[1] > (clock[add[0]] ?? 0)),
      ...adds.filter((add) => add[1] > (this.clock[add[0]] ?? 0)),
    ];
    for (const [replica, count] of Object.entries(clock)) {
      this.clock[replica] = Math.max(count, this.clock[replica] ?? 0);
    }
  }
}

/** @type {Replica[]} */
const objects = [];

function answer(/** @type {any} */ request) {
  const { op, handle } = request;
  if (op === "hello") return HELLO;
  if (op === "new" || op === "load") objects[handle] = new Replica(request.replica);
  if (op === "read") return { value: objects[handle].read() };
  if (op === "save") return { state: objects[handle].save() };
  if (op === "update") objects[handle].update(request);
  else if (op === "merge" || op === "load") objects[handle].merge(request.state);
  else if (op !== "new") return { error: `unknown op ${op}` };
  return {};
}

// No import of readline, so that this file runs both as CommonJS and as a module.
let unfinished = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => {
  const lines = (unfinished + chunk).split("\n");
  unfinished = lines.pop() ?? "";
  for (const line of lines) process.stdout.write(JSON.stringify(answer(JSON.parse(line))) + "\n");
});
