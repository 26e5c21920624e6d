// A sync layer sends its own messages, and crdtkit is only the network. The requests `new` and
// `load` also list the `members` and this replica's `peers`, and name a star's `hub`.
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

  constructor(/** @type {string} */ replica) {
    this.replica = replica;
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

  load(/** @type {Change[]} */ disk) {
    this.learn(disk, this.replica);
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
