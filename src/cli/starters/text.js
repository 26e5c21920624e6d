// A crdtkit adapter: one JSON request per line in, one JSON reply per line out.
//
// Run it with:  crdtkit run --adapter 'node adapter.js'
// Stdout carries the protocol, so log with console.error, never console.log.

const HELLO = { name: "Node text", spec: "text", features: ["load", "astral", "forward-runs"] };

/**
 * The first two are its id; a deleted character stays, as "".
 * @typedef {[time: number, replica: string, character: string]} Item
 */

function compareIds(/** @type {Item} */ a, /** @type {Item} */ b) {
  return a[0] - b[0] || Number(a[1] > b[1]) - Number(a[1] < b[1]);
}

/** A replicated growable array (RGA). Put your own type here, and its promises in HELLO. */
class Replica {
  /** @type {Item[]} In the order of the text. */
  items = [];

  constructor(/** @type {string} */ replica) {
    this.replica = replica;
  }

  /** @param {{action: string, index: number, text: string, count: number}} request */
  update({ action, index, text, count }) {
    const shown = this.items.filter((item) => item[2]);
    if (action === "insert") {
      const at = index ? this.items.indexOf(shown[index - 1]) + 1 : 0;
      const now = this.items.reduce((time, item) => Math.max(time, item[0]), 0) + 1;
      // Indexes count code points, as `Array.from` does and `split("")` does not.
      /** @type {Item[]} */
      const typed = Array.from(text, (character, n) => [now + n, this.replica, character]);
      this.items = this.items.slice(0, at).concat(typed, this.items.slice(at));
    } else {
      for (const item of shown.slice(index, index + count)) item[2] = "";
    }
  }

  read() {
    return this.items.map((item) => item[2]).join("");
  }

  save() {
    // The same on replicas that agree, so `crdtkit explore` recognizes a state that it has met.
    return this.items;
  }

  merge(/** @type {Item[]} */ theirs) {
    // Where the two sides differ, the greater id goes first. What was typed after that
    // character has a greater id still, so a run stays in one piece.
    const ours = this.items;
    const merged = [];
    let [i, j] = [0, 0];
    while (i < ours.length && j < theirs.length) {
      const order = compareIds(ours[i], theirs[j]);
      if (order === 0 && !theirs[j][2]) ours[i][2] = "";
      merged.push(order >= 0 ? ours[i] : theirs[j]);
      if (order >= 0) i++;
      if (order <= 0) j++;
    }
    this.items = merged.concat(ours.slice(i), theirs.slice(j));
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
