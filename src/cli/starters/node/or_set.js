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

  /** After a restart, a new replica gets what it had saved. */
  load(/** @type {any} */ state) {
    this.merge(state);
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
