// Lets crdtkit drive the board. Usage: node adapter.js [--shared-tally]

import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import * as Y from "yjs";
import { Board, COLUMNS, DOING_LIMIT } from "./app.js";

const { values: flags } = parseArgs({ options: { "shared-tally": { type: "boolean" } } });

const HELLO = {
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

/** @type {(id: string, value: string) => object} */
const placed = (id, value) => ({ path: ["cards", id, "column"], action: "write", value });
/** @type {(did: string, ...effects: object[]) => object} */
const done = (did, ...effects) => ({ did, effects });
const DECLINED = { declined: true };

/**
 * Calls the app, and says what the user meant by it.
 * @type {(board: Board, request: { action: string, serial: number, picks: number[] }) => object}
 */
function update(board, { action, serial, picks }) {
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

/** @type {(board: Board) => object} */
function read(board) {
  const cards = board.cards();
  const shown = COLUMNS.flatMap((name) => board.column(name)).map(({ id }) => id);
  const broken = [];
  if (`${shown.sort()}` !== `${cards.map(({ id }) => id)}`) broken.push("each card is shown once");
  if (board.column("doing").length > DOING_LIMIT) broken.push("doing is within its limit");
  const byId = Object.fromEntries(cards.map(({ id, ...card }) => [id, card]));
  return { value: { cards: byId }, broken };
}

/** @type {(board: Board) => string} */
const save = (board) => Buffer.from(Y.encodeStateAsUpdate(board.doc)).toString("base64");

/** @type {Board[]} */
const boards = [];
for await (const line of createInterface({ input: process.stdin })) {
  const { op, handle, replica, state, ...request } = JSON.parse(line);
  if (op === "new" || op === "load") {
    boards[handle] = new Board(new Y.Doc(), { sharedTally: flags["shared-tally"] });
  }
  const board = boards[handle];
  if (state) Y.applyUpdate(board.doc, Buffer.from(state, "base64"));
  // After the load: Yjs draws a random id when an update brings it writes under its own.
  if (replica) board.doc.clientID = Number(replica.slice(1));
  let reply = {};
  if (op === "hello") reply = HELLO;
  if (op === "update") reply = update(board, request);
  if (op === "read") reply = read(board);
  if (op === "save") reply = { state: save(board) };
  console.log(JSON.stringify(reply));
}
