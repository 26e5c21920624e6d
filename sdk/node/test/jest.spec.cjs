// Under Jest as it comes, which loads CommonJS into a sandbox of its own.

const { check, Stack } = require("crdtkit/stack");
const { expect, jest: runner, test } = require("@jest/globals");
const { WebSocketServer } = require("ws");

/** @import { Host, Update } from "crdtkit/stack" */

const OPTIONS = { seeds: "0", regressions: null, flags: ["--fail-fast"] };
const MINUTES = 180_000;

class Polls extends Stack {
  static profile = { spec: "g-set", sync: { settle: 3000, "saves-within": null } };
  elements = new Set();

  static server(/** @type {Host} */ { serve, store }) {
    serve(async (request) => {
      await store.batch(/** @type {any} */ (await request.json()));
      return Response.json(await store.entries());
    });
  }
  client() {
    const poll = async () => {
      const body = JSON.stringify([...this.elements].map((element) => [element, true]));
      const entries = /** @type {string[][]} */ (await (await fetch("/", { method: "POST", body })).json());
      for (const [element] of entries) this.elements.add(element);
    };
    setInterval(() => poll().catch(() => {}), 1000);
  }
  update(/** @type {Update} */ { element }) {
    this.elements.add(element);
  }
  read() {
    return this.elements;
  }
}

test("a stack passes, with the clock faked", async () => {
  runner.useFakeTimers();
  await expect(check(Polls, OPTIONS)).resolves.toMatch(/Polls/);
  runner.useRealTimers();
}, MINUTES);

test("a rejection that nobody catches is told as a story", async () => {
  class Rejects extends Polls {
    static server() {
      new WebSocketServer({ port: 80 }).on("connection", () => Promise.reject(new Error("out of cheese")));
    }
    client() {
      setInterval(() => new WebSocket("ws://127.0.0.1"), 1000);
    }
  }
  await expect(check(Rejects, OPTIONS)).rejects.toThrow(/out of cheese \(jest\.spec\.cjs:\d+\)/);
}, MINUTES);
