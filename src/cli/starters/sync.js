// A crdtkit adapter for a sync layer: replicas send their own messages, and crdtkit is the network.
//
// Run it with:  crdtkit run --adapter 'node adapter.js'
// Stdout carries the protocol, so log with console.error, never console.log.

const HELLO = {
  name: "Node synced set",
  spec: "or-set",
  features: ["load", "sync"],
  sync: { link: "connection", topologies: ["mesh", "star", "chain"], causal: true },
};

/**
 * @typedef {Record<string, number>} Clock How many changes of each replica are in a log.
 * @typedef {{by: string, count: number, action: string, element: string, drops: string[]}} Change
 * @typedef {{have: Clock} | {changes: Change[]}} Message
 */

/**
 * An observed-remove set that syncs its log. Put your own system here, and its spec in HELLO.
 *
 * Each end of a new connection says what it has. The other sends the rest, and then all it learns.
 */
class Replica {
  /** @type {Change[]} Causes before their effects. */
  log = [];
  /** @type {Clock} */
  clock = {};
  /** @type {Map<string, string>} The element of each add that still counts, by its id. */
  adds = new Map();
  /** @type {Set<string>} The peers that are past the handshake. */
  followers = new Set();
  /** @type {{to: string, message: Message}[]} */
  outbox = [];

  constructor(/** @type {string} */ replica, /** @type {Change[]} */ disk) {
    this.replica = replica;
    this.learn(disk, replica);
  }

  send(/** @type {string} */ peer, /** @type {Message} */ message) {
    this.outbox.push({ to: peer, message });
  }

  learn(/** @type {Change[]} */ changes, /** @type {string} */ source) {
    const news = lacking(this.clock, changes);
    for (const change of news) {
      this.log.push(change);
      this.clock[change.by] = change.count;
      for (const add of change.drops) this.adds.delete(add);
      if (change.action === "add") this.adds.set(`${change.by}:${change.count}`, change.element);
    }
    for (const peer of this.followers) {
      if (news.length > 0 && peer !== source) this.send(peer, { changes: news });
    }
  }

  update(/** @type {{action: string, element: string}} */ { action, element }) {
    const count = (this.clock[this.replica] ?? 0) + 1;
    const drops = [...this.adds.keys()].filter((add) => this.adds.get(add) === element);
    this.learn([{ by: this.replica, count, action, element, drops }], this.replica);
  }

  read() {
    return [...new Set(this.adds.values())];
  }

  /** What is on disk, which is all that a restart keeps. */
  save() {
    return this.log;
  }

  connect(/** @type {string} */ peer) {
    this.send(peer, { have: this.clock });
  }

  disconnect(/** @type {string} */ peer) {
    this.followers.delete(peer);
  }

  receive(/** @type {string} */ peer, /** @type {Message} */ message) {
    if ("have" in message) {
      this.followers.add(peer);
      this.send(peer, { changes: lacking(message.have, this.log) });
    } else {
      this.learn(message.changes, peer);
    }
  }

  /** Advance your timers here, such as for retries. Use no other clock. */
  tick() {}
}

function lacking(/** @type {Clock} */ clock, /** @type {Change[]} */ changes) {
  return changes.filter((change) => change.count > (clock[change.by] ?? 0));
}

/** @type {Replica[]} */
const objects = [];

function answer(/** @type {any} */ request) {
  const { op, handle } = request;
  if (op === "hello") return HELLO;
  // The request also lists the `members` and this one's `peers`, and names a star's `hub`.
  if (op === "new" || op === "load") objects[handle] = new Replica(request.replica, request.state ?? []);
  const target = objects[handle];
  if (op === "read") return { value: target.read() };
  if (op === "save") return { state: target.save() };
  if (op === "update") target.update(request);
  else if (op === "connect") target.connect(request.peer);
  else if (op === "disconnect") target.disconnect(request.peer);
  else if (op === "receive") target.receive(request.from, request.message);
  else if (op === "tick") target.tick();
  else if (op !== "new" && op !== "load") return { error: `unknown op ${op}` };
  return { send: target.outbox.splice(0) };
}

// No import of readline, so that this file runs both as CommonJS and as a module.
let unfinished = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => {
  const lines = (unfinished + chunk).split("\n");
  unfinished = lines.pop() ?? "";
  for (const line of lines) process.stdout.write(JSON.stringify(answer(JSON.parse(line))) + "\n");
});
