// A kanban board on Yjs. Each card is a Y.Map, kept under its id in the map "cards".

import * as Y from "yjs";

export const COLUMNS = ["todo", "doing", "done"];
export const DOING_LIMIT = 1;

/** @typedef {{ id: string, column: string, votes: number }} Card */

export class Board {
  /**
   * @param {Y.Doc} doc
   * @param {{ sharedTally?: boolean }} options `sharedTally` turns on the bug in `vote`.
   */
  constructor(doc, { sharedTally = false } = {}) {
    this.doc = doc;
    this.sharedTally = sharedTally;
    /** @type {Y.Map<Y.Map<string | number>>} */
    this.byId = doc.getMap("cards");
  }

  /** @param {string} id An id that no other card has ever had. */
  add(id) {
    this.byId.set(id, new Y.Map([["column", "todo"]]));
  }

  /** @param {string} id */
  remove(id) {
    this.byId.delete(id);
  }

  /** @param {string} id */
  vote(id) {
    const card = this.#card(id);
    // Of two concurrent writes to one key Yjs keeps one, so each client needs a tally of its own.
    const tally = this.sharedTally ? "votes" : `votes:${this.doc.clientID}`;
    card.set(tally, Number(card.get(tally) ?? 0) + 1);
  }

  /**
   * @param {string} id
   * @param {string} column
   * @returns {boolean} Whether the card moved. It does not if it is there already, or has no room.
   */
  move(id, column) {
    const card = this.#card(id);
    if (card.get("column") === column) return false;
    if (column === "doing" && this.column("doing").length >= DOING_LIMIT) return false;
    card.set("column", column);
    return true;
  }

  /**
   * Two clients can each take the last place in "doing". Call this after a sync: every client
   * sends the same cards back to "todo".
   * @returns {string[]} Their ids.
   */
  enforceLimit() {
    const excess = this.column("doing").slice(DOING_LIMIT);
    for (const { id } of excess) this.move(id, "todo");
    return excess.map(({ id }) => id);
  }

  /** @returns {Card[]} Every card, in order of id. */
  cards() {
    return [...this.byId.keys()].sort().map((id) => {
      const card = this.#card(id);
      let votes = 0;
      for (const [key, value] of card) if (key.startsWith("votes")) votes += Number(value);
      return { id, column: String(card.get("column")), votes };
    });
  }

  /** @param {string} name */
  column(name) {
    return this.cards().filter((card) => card.column === name);
  }

  /** @param {string} id */
  #card(id) {
    const card = this.byId.get(id);
    if (!card) throw new Error(`no card has the id ${id}`);
    return card;
  }
}
