// A client and a server, each in a simulated process with its own clock, network and disk.
//
// Save it as stack.mjs, and run:  npx crdtkit run --adapter 'node stack.mjs'
// Then start your own server in `server` and your own client in `client`, and put your spec in `profile`.

// This import comes first, before any library can keep the real clock.
import { serve, Stack } from "crdtkit/stack";

/** @import { Host, Update } from "crdtkit/stack" */
/** @typedef {{ element?: string, drops?: string[] }} Change An add, or the ids of the adds that a remove undoes. */

/** A set of tags that works offline. Clients push their changes to the server, and pull the others'. */
class Tags extends Stack {
  static profile = { spec: "or-set", sync: { hub: "store", settle: 15_000 } };
  /** @type {Map<string, Change>} */
  changes = new Map();
  /** @type {Map<string, Change>} */
  outbox = new Map();
  /** @type {Map<string, () => void>} What shows the user that a change is saved on the server. */
  onSaved = new Map();

  /** Runs at each boot of the server. It may also listen on a port, as with `ws` or Express. */
  static async server(/** @type {Host} */ host) {
    const changes = new Map(await host.store.entries());
    host.serve(async (request) => {
      const pushed = /** @type {[string, Change][]} */ (await request.json());
      // Without this `await`, a crash loses what a user was told is saved. Try it.
      await host.store.batch(pushed);
      for (const [id, change] of pushed) changes.set(id, change);
      return Response.json([...changes]);
    });
  }

  /** Runs at each boot of a client. IndexedDB, localStorage and WebSocket are there too. */
  async client(/** @type {Host} */ host) {
    this.host = host;
    this.outbox = new Map(await host.store.entries());
    this.changes = new Map(this.outbox);
    this.sync();
    setInterval(() => this.sync(), 5000);
  }

  async sync() {
    const pushed = [...this.outbox];
    const pulled = await fetch("http://127.0.0.1/sync", { method: "POST", body: JSON.stringify(pushed) })
      .then((response) => /** @type {Promise<[string, Change][]>} */ (response.json()))
      .catch(() => undefined);
    if (!pulled) return; // Offline, until the next try.
    for (const [id, change] of pulled) this.changes.set(id, change);
    for (const [id] of pushed) {
      this.outbox.delete(id);
      this.onSaved.get(id)?.();
    }
  }

  async update(/** @type {Update} */ { action, element, serial }) {
    const drops = [...this.changes].filter(([, change]) => change.element === element).map(([id]) => id);
    const [id, change] = [crypto.randomUUID(), action === "add" ? { element } : { drops }];
    // All that the user sees is saved, so a crash does not take it away.
    await this.host?.store.batch([...this.changes, [id, change]]);
    this.changes.set(id, change);
    this.outbox.set(id, change);
    this.onSaved.set(id, () => this.host?.told(serial));
    this.sync();
  }

  read() {
    const dropped = new Set([...this.changes.values()].flatMap(({ drops = [] }) => drops));
    return new Set([...this.changes].flatMap(([id, { element }]) => (element === undefined || dropped.has(id) ? [] : [element])));
  }
}

await serve(Tags);
