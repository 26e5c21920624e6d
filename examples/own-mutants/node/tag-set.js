/** @typedef {[replica: string, count: number, element: string]} Add */
/** @typedef {{clock: Record<string, number>, adds: Add[]}} State */

/** An observed-remove set, to be mutated. */
export class TagSet {
  /** @type {State} */
  state = { clock: {}, adds: [] };

  add(/** @type {string} */ replica, /** @type {string} */ element) {
    this.remove(element);
    const { clock, adds } = this.state;
    clock[replica] = (clock[replica] ?? 0) + 1;
    adds.push([replica, clock[replica], element]);
  }

  remove(/** @type {string} */ element) {
    this.state.adds = this.state.adds.filter((add) => add[2] !== element);
  }

  elements() {
    return [...new Set(this.state.adds.map((add) => add[2]))];
  }

  merge(/** @type {State} */ other) {
    const { clock, adds } = this.state;
    const theirs = new Set(other.adds.map(String));
    this.state.adds = [
      ...adds.filter((add) => theirs.has(String(add)) || isNew(add, other.clock)),
      ...other.adds.filter((add) => isNew(add, clock)),
    ];
    for (const [replica, count] of Object.entries(other.clock)) {
      clock[replica] = Math.max(count, clock[replica] ?? 0);
    }
  }
}

function isNew(/** @type {Add} */ [replica, count], /** @type {State["clock"]} */ clock) {
  return count > (clock[replica] ?? 0);
}
