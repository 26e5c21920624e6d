const HELLO = { name: "Node text", spec: "text", features: ["load", "astral"] };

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

  /** After a restart, a new replica gets what it had saved. */
  load(/** @type {any} */ state) {
    this.merge(state);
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
