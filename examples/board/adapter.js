// Lets crdtkit drive the board. Usage: node adapter.js [--shared-tally]

import { parseArgs } from "node:util";
import { serve } from "crdtkit";
import * as Y from "yjs";
import { Board, COLUMNS, DOING_LIMIT } from "./app.js";

/** @import { Effect, Outcome, Update } from "crdtkit" */

const { values: flags } = parseArgs({ options: { "shared-tally": { type: "boolean" } } });

/** @type {import("crdtkit").Profile} */
const PROFILE = {
  name: "board",
  spec: "document",
  features: ["app", "load"],
  schema: {
    fields: { cards: { entries: { fields: { column: "register", votes: "g-counter" } } } },
  },
  updates: [
    { action: "add", weight: 2 },
    { action: "vote", weight: 3 },
    { action: "move", weight: 3, picks: 2 },
    { action: "remove" },
    { action: "enforce-limit", repair: true },
  ],
  invariants: { "each card is shown once": "always", "doing is within its limit": "settled" },
};

/** @type {(id: string, value: string) => Effect} */
const placed = (id, value) => ({ path: ["cards", id, "column"], action: "write", value });
/** @type {(did: string, ...effects: Effect[]) => Outcome} */
const done = (did, ...effects) => ({ did, effects });
const DECLINED = { declined: true };

/**
 * Calls the app, and says what the user meant by it.
 * @type {(board: Board, update: Update) => Outcome}
 */
function perform(board, { action, serial, picks }) {
  if (action === "add") {
    const id = `c${serial}`;
    board.add(id);
    return done(`add ${id}`, { path: ["cards"], action: "create", key: id }, placed(id, "todo"));
  }
  if (action === "enforce-limit") {
    const ids = board.enforceLimit();
    return ids.length ? done(`send back ${ids}`, ...ids.map((id) => placed(id, "todo"))) : DECLINED;
  }
  const oldestFirst = board.cards().sort((a, b) => Number(a.id.slice(1)) - Number(b.id.slice(1)));
  if (!oldestFirst.length) return DECLINED;
  const { id } = oldestFirst[picks[0] % oldestFirst.length];
  if (action === "vote") {
    board.vote(id);
    return done(`vote for ${id}`, { path: ["cards", id, "votes"], action: "increment", amount: 1 });
  }
  if (action === "move") {
    const to = COLUMNS[picks[1] % COLUMNS.length];
    return board.move(id, to) ? done(`move ${id} to ${to}`, placed(id, to)) : DECLINED;
  }
  board.remove(id);
  return done(`remove ${id}`, { path: ["cards"], action: "delete", key: id });
}

class Replica {
  static profile = PROFILE;
  board = new Board(new Y.Doc(), { sharedTally: flags["shared-tally"] });

  /** @param {string} replica @param {Uint8Array} [state] */
  constructor(replica, state) {
    if (state) this.merge(state);
    // After the load: Yjs draws a random id when an update brings it writes under its own.
    this.board.doc.clientID = Number(replica.slice(1));
  }

  static load(/** @type {string} */ replica, /** @type {Uint8Array} */ state) {
    return new Replica(replica, state);
  }

  update(/** @type {Update} */ update) {
    return perform(this.board, update);
  }

  read() {
    return { cards: Object.fromEntries(this.board.cards().map(({ id, ...card }) => [id, card])) };
  }

  broken() {
    const { board } = this;
    const shown = COLUMNS.flatMap((name) => board.column(name)).map(({ id }) => id);
    const broken = [];
    if (`${shown.sort()}` !== `${board.cards().map(({ id }) => id)}`) broken.push("each card is shown once");
    if (board.column("doing").length > DOING_LIMIT) broken.push("doing is within its limit");
    return broken;
  }

  save() {
    return Y.encodeStateAsUpdate(this.board.doc);
  }

  merge(/** @type {Uint8Array} */ state) {
    Y.applyUpdate(this.board.doc, state);
  }
}

await serve(Replica);
