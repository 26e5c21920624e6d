// What a user wrote is tested, or refused.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { check } from "crdtkit";
import { Gossip } from "./subjects.js";
import { failure, SMALL } from "./support.js";

const OPTIONS = { ...SMALL, regressions: null };
/** @type {any} */
const LIBRARY = {};

class Base {
  static profile = { spec: "g-set" };
  elements = new Set();
  /** @param {any} update @returns {any} */
  update({ element }) {
    this.elements.add(element);
  }
  /** @returns {any} */
  read() {
    return this.elements;
  }
  save() {
    return [...this.elements];
  }
  /** @param {string[]} state @returns {any} */
  merge(state) {
    for (const element of state) this.elements.add(element);
  }
}

class Deltas extends Base {
  static profile = { spec: "g-set", features: ["delta"] };
  /** @param {any} update @returns {any} */
  update(update) {
    super.update(update);
    return { delta: [update.element] };
  }
}

/** Each has a faulty method, and no feature that asks for it. */
const SWITCHED_ON = {
  load: class extends Base {
    static load = () => new this();
  },
  compact: class extends Base {
    compact() {
      this.elements.clear();
    }
  },
  "compact, as an arrow function": class extends Base {
    compact = () => this.elements.clear();
  },
  "compact, with the stable marks": class extends Base {
    /** @param {any} update */
    update(update) {
      super.update(update);
      return { mark: 1 };
    }
    /** @param {object} stable */
    compact(stable) {
      if (Object.keys(stable).length) this.elements.clear();
    }
  },
  mergeLive: class extends Base {
    mergeLive() {}
  },
  joinDeltas: class extends Deltas {
    joinDeltas = () => [];
  },
  "save, under sync": class extends Gossip {
    static profile = { ...Gossip.profile, features: /** @type {const} */ (["sync"]) };
    save = () => new TextEncoder().encode("[]");
  },
};

for (const [method, Type] of Object.entries(SWITCHED_ON)) {
  test(`${method} switches its feature on`, async () => {
    assert.equal((await failure(Type, { regressions: null, flags: ["--fail-fast"] })).exitCode, 1);
  });
}

const appReturning = (/** @type {unknown} */ outcome) =>
  class extends Base {
    static profile = /** @type {any} */ ({ spec: "custom", features: ["app"], updates: [{ action: "add" }] });
    update = () => outcome;
  };

/** @type {any} */
const WithFields = class extends Base {
  merge = () => {};
  compact = null;
};

/** @type {[unknown, RegExp][]} */
const REFUSED = [
  [class extends Base { load() {} }, /load would never run: it must be `static`/],
  [class extends Base { load() {} _use(/** @type {any} */ doc) { doc.load(); } }, /\.load would never run/],
  [class extends Base { #doc = { load() {} }; load() {} _use() { const doc = this.#doc; return [doc.load(), this.#doc.load()]; } },
    /load would never run: it must/],
  [class extends Base {
    // Nothing calls this.load yet.
    load() {}
  }, /load would never run: it must be/],
  [class extends Base { load() {} _open() { this.load(); } }, /load would never run: it must be `static`\. If/],
  [class extends (class { broken() {} }) { static profile = Base.profile; }, /\.broken would never run: the profile/],
  [class extends Base { static describe() {} }, /describe would never run: it needs the feature `sync`/],
  [class extends (class extends Base { static create = () => new Base(); }) { merge() {} }, /its `create` or `load` makes a Base/],
  [class extends Base { mirror() {} constructor() { super(); Object.assign(this, { mirror: [] }); } }, /mirror would never run: a field/],
  [class extends WithFields { merge() {} }, /merge would never run: a field/],
  [class extends WithFields { compact() {} }, /compact would never run: a field/],
  [class extends (class extends Base { compact() {} }) { compct() {} }, /compct would never run: did you mean `compact`\? If/],
  [class extends Base { static FEATURES = ["load"]; }, /FEATURES would be passed over/],
  [class extends Base { static link = "datagram"; }, /link would be passed over/],
  [class extends appReturning({}) { static updates = [{ action: "drop" }]; }, /\.updates would be passed over: it belongs/],
  [class extends Base { static profile = { ...Base.profile, features: ["crash-points"] }; }, /or extend `Stack`/],
  [appReturning(new Map([["declined", true]])), /returned a Map/],
  [class extends Base { get broken() { return ["all"]; } }, /broken would never run: it must be a method/],
  [class extends Base { create = () => new Base(); }, /create would never run: it must be `static`/],
  [class extends Base { static compact() {} }, /compact would never run: it must not be `static`/],
  [class extends Base { static laod() {} }, /laod would never run: did you mean `static load`/],
  [class extends Deltas { merge_delta() {} }, /merge_delta would never run: did you mean `mergeDelta`/],
  [class extends Deltas { joinDelta = () => []; }, /joinDelta would never run: did you mean `joinDeltas`/],
  [class extends Base { mergeDelta() {} }, /mergeDelta would never run: it needs the feature `delta`/],
  [class extends Base { broken = () => ["all"]; }, /broken would never run: the profile has no `invariants`/],
  [class extends Base { receive() {} }, /receive would never run: it needs the feature `sync`/],
  [class extends Base { static features = ["load"]; }, /features would be passed over/],
  [class extends Base { static spec = "mv-register"; }, /spec would be passed over/],
  [class extends Base { static updates = [{ action: "reset" }]; }, /updates would be passed over/],
  [class extends Deltas { static features = ["laod"]; }, /features would be passed over: it belongs/],
  [class extends Base { static schema = { fields: {} }; }, /schema would be passed over/],
  [class extends Base { invariants() {} }, /field `invariants` .* passed over/],
  [class extends Base { get profile() { return Deltas.profile; } }, /field `profile` .* passed over/],
  [class extends Base { spec = "or-set"; }, /field `spec` .* passed over/],
  [class extends Base { static profile = { ...Base.profile, features: ["compact"] }; compact(/** @type {any} */ it) { return it; } }, /always be empty/],
  [class extends Base { mergeDelta() {} _use() { this.mergeDelta(); } }, /mergeDelta would never run: .* set `mergeDelta = null`/],
  [class extends Base { compact() { return new (/** @type {any} */ (this.constructor))(); } }, /returns a new replica/],
  [appReturning([{ path: [], action: "add" }]), /returned a bare effect/],
  [class extends (class { save() {} merge() {} load() {} }) { static profile = Base.profile; update() {} read() {} }, /load would never run: it must be `static`\./],
  [class extends Base { stableCompact() {} }, /stableCompact would never run: did you mean `compact`/],
  [class extends Base { liveMerge() {} }, /liveMerge would never run: did you mean `mergeLive`/],
  [class extends Base { static feature = ["load"]; }, /\.feature would be passed over/],
  [class extends Deltas { static features = new Set(["scalars"]); }, /\.features would be passed over/],
  [appReturning(false), /returned false/],
  [class extends Base { static Profile = { ...Base.profile }; }, /Profile would be passed over: did you mean `profile`/],
  [class extends Base { *compact() { yield; } }, /`compact` is a generator/],
  [class extends Base { async *merge() { yield; } }, /`merge` is a generator/],
  [class extends Base { update = () => ({ effect: [] }); }, /did you mean `effects`/],
  [class extends Base { update = () => ({ deltas: [] }); }, /`deltas`.*did you mean `delta`/],
  [class extends Base { update = () => ({ error: "full" }); }, /`error`, which would be passed over/],
  [class extends Deltas { update = () => ({ delta: [], refused: true }); }, /`refused`, which would be passed over/],
  [class extends Deltas { mergeDelta() {} merge_delta() {} }, /merge_delta would never run/],
  [class extends Base { static profile = { ...Base.profile, features: ["sync"], sync: { link: "datagram" } }; static load() {} receive() {} },
    /merge would never run: under `sync`/],
];

for (const [Type, reason] of REFUSED) {
  test(`refused: ${reason.source}`, async () => {
    const { message, exitCode } = await failure(Type, { regressions: null, flags: [] });
    assert.match(message, reason);
    assert.equal(exitCode, 2);
  });
}

test("a helper may have any name, and a library's method may be left out", async () => {
  class Library {
    /** @type {unknown} */
    load = () => {};
    connect() {}
  }
  class Helped extends Library {
    static profile = Base.profile;
    load = null;
    connect = /** @type {any} */ (null);
    set = new Base();
    update = (/** @type {any} */ { element }) => this.receive([element]);
    read = () => this.clone();
    save = () => this.set.save();
    merge = (/** @type {string[]} */ state) => this.receive(state);
    receive = (/** @type {string[]} */ state) => this.set.merge(state);
    clone = () => new Set(this.set.elements);
    _tick() {}
    closed() {}
    ready() {}
  }
  await check(/** @type {any} */ (Helped), OPTIONS);
});

test("a helper may be reached through a method that is looked up by name", async () => {
  class Dispatches extends Base {
    /** @param {{ action: "add" }} update */
    update(update) {
      this[update.action](update);
    }
    /** @param {any} update */
    add(update) {
      this.tick();
      super.update(update);
    }
    tick() {}
  }
  await check(/** @type {any} */ (Dispatches), OPTIONS);
});

test("an operation may have the name of a method, and a library's `load` stand beside a static one", async () => {
  class Library extends Base {
    load() {}
  }
  class Dials extends Library {
    /** @type {any} */
    static profile = { spec: "custom", updates: [{ action: "connect" }] };
    /** @param {string} _ @param {string[]} state */
    static load = (_, state) => Object.assign(new this(), { elements: new Set(state) });
    update = (/** @type {any} */ { action }) => Reflect.get(this, action).call(this);
    connect() {
      this.elements.add("line");
    }
  }
  await check(/** @type {any} */ (Dials), OPTIONS);
});

test("rounds that are undefined leave `tick` on", async () => {
  class Ticks extends Gossip {
    /** @type {any} */
    static profile = { ...Gossip.profile, sync: { link: "connection", rounds: undefined } };
    tick() {
      throw new Error("it ticks");
    }
  }
  assert.match((await failure(Ticks, OPTIONS)).message, /it ticks/);
});

test("a check that its test does not await fails at once", async () => {
  /** @type {(verdict: Promise<string>) => Promise<Error>} Without the `then` that counts as waiting. */
  const errorOf = (verdict) => new Promise((resolve) => void Promise.prototype.then.call(verdict, null, resolve));
  const { signal } = new AbortController();
  assert.match((await errorOf(check(Base, { ...OPTIONS, signal }))).message, /nothing awaits this `check`/);
  const controller = new AbortController();
  const slow = errorOf(check(Base, { ...OPTIONS, seeds: "0..100000", signal: controller.signal }));
  await check(Base, OPTIONS);
  assert.match((await slow).message, /nothing awaits/);
  controller.abort();
  const [first, second] = [check(Base, OPTIONS), check(Deltas, OPTIONS)];
  await first;
  await second;
});

test("a helper may be called on another replica", async () => {
  class Helped extends Base {
    /** @param {string} _ @param {string[]} state */
    static load(_, state) {
      const made = new Helped();
      made.receive(state);
      return made;
    }
    /** @param {Helped} other */
    mergeLive(other) {
      other.tick();
      this.merge(other.save());
    }
    /** @param {string[]} state */
    receive(state) {
      this.merge(state);
    }
    tick() {}
  }
  await check(/** @type {any} */ (Helped), OPTIONS);
});

test("a slip in the profile or the options is refused, with the right spelling", async () => {
  const refusal = async (/** @type {object} */ fields) => {
    const Type = Object.assign(class extends Base {}, { profile: { spec: "g-set", ...fields } });
    const { message, exitCode } = await failure(Type, OPTIONS);
    assert.equal(exitCode, 2);
    return message;
  };
  assert.match(await refusal({ feature: ["load"] }), /feature\b.*features/);
  assert.match(await refusal({ features: ["liveMerge"] }), /liveMerge.*live-merge/);
  const options = (/** @type {any} */ options) => check(Base, options);
  await assert.rejects(options({ mixed_with: "x" }), /unknown option `mixed_with`; did you mean `mixedWith`/);
  await assert.rejects(options({ seed: "0" }), /did you mean `seeds`/);
  await assert.rejects(options({ seeds: 2 }), /seven seeds/);
  await assert.rejects(options({ skip: "purity" }), /arrays/);
  await assert.rejects(options({ regressions: true }), /`regressions` is a path/);
  await assert.rejects(options({ regressions: new URL(import.meta.url) }), /`regressions` is a path/);
  for (const other of [Deltas, new Map(), Promise.resolve(OPTIONS)]) await assert.rejects(options(other), /one class/);
});

test("a refused class leaves no earlier pass behind", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "crdtkit-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const report = join(folder, "report.json");
  const options = { ...OPTIONS, flags: [...OPTIONS.flags, `--json=${report}`] };
  await check(Base, options);
  await assert.rejects(check(/** @type {any} */ (class {}), options), /needs a static `profile`/);
  assert.equal(JSON.parse(readFileSync(report, "utf8")).verdict, "inconclusive");
  await check(Base, options);
  await assert.rejects(check(Base, /** @type {any} */ ({ ...options, keepgoing: true })), /unknown option/);
  assert.equal(JSON.parse(readFileSync(report, "utf8")).verdict, "inconclusive");
  await check(Base, options);
  await assert.rejects(check(Base, { flags: ["--html=", "--junit", "--json", report] }), /--html/);
  assert.equal(JSON.parse(readFileSync(report, "utf8")).verdict, "inconclusive");
});

test("a compact with an optional argument needs a declared feature", async () => {
  class Unclear extends Base {
    compact(stable = {}) {
      return stable;
    }
  }
  await assert.rejects(check(Unclear, OPTIONS), { exitCode: 2, message: /compact has an optional argument/ });
  class Declared extends Unclear {
    static profile = { spec: "g-set", features: ["compact"] };
  }
  await check(Declared, OPTIONS);
});

test("a function in the profile is refused, unless it is under `extra`", async () => {
  const gate = (/** @type {any} */ fields) =>
    check(Object.assign(class extends Base {}, { profile: { ...Base.profile, ...fields } }), OPTIONS);
  const never = () => false;
  await assert.rejects(gate({ broken: never }), /profile\.broken is a function/);
  await assert.rejects(gate({ invariants: { small: never } }), /profile\.invariants\.small is a function/);
  await assert.rejects(gate({ invariants: new Map([["small", never]]) }), /profile\.invariants\.small is a function/);
  await assert.rejects(gate({ schema: { fields: { likes: Base } } }), /profile\.schema\.fields\.likes is a function/);
  await assert.rejects(gate({ updates: [{ action: "add", weight: never }] }), /profile\.updates\.0\.weight is a function/);
  await assert.rejects(gate({ schema: { fields: { likes: undefined } } }), /profile\.schema\.fields\.likes is undefined/);
  await gate({ extra: { never } });
  const heir = Object.assign(class extends Base {}, { profile: Object.create(Deltas.profile) });
  await assert.rejects(check(heir, OPTIONS), /profile\.spec is inherited/);
});

test("a misspelt override is refused", async () => {
  class Slip extends Base {
    mereg() {}
  }
  await assert.rejects(check(Slip, OPTIONS), /mereg would never run: did you mean `merge`/);
});

test("the hub and its clients are each held to the profile", async () => {
  /** @param {"hub" | "client"} role @param {object} methods @returns {any} */
  const giving = (role, methods) =>
    class extends Gossip {
      /** @type {import("crdtkit").Profile} */
      static profile = { ...Gossip.profile, sync: { link: "connection", topologies: ["star"] } };
      /** @param {string} id @param {any} network */
      static create(id, network) {
        return Object.assign(new this(id, network), (id === network.hub) === (role === "hub") && methods);
      }
    };
  for (const [Type, message] of [
    [giving("hub", { compact() {} }), /only some replicas .* `compact`/],
    [giving("hub", { compcat() {} }), /did you mean `compact`/],
    [giving("client", { compcat() {} }), /did you mean `compact`/],
    [giving("client", { broken: () => ["all"] }), /broken would never run/],
  ]) {
    await assert.rejects(check(Type, OPTIONS), { exitCode: 2, message });
  }
});

test("more that would leave a written method idle is refused", async () => {
  class Copied {
    static profile = Base.profile;
    static create = () => new Base();
    update() {}
  }
  class Wraps extends Base {
    inner = new Base();
    update = this.inner.update.bind(this.inner);
  }
  class Hidden extends Wraps {}
  /** @type {any} */
  const [lib, APP] = [{}, { spec: "custom", features: ["app"], updates: [{ action: "add" }] }];
  class Compacts extends Base {
    compact = () => new Compacts();
  }
  class Restores extends Base {
    /** @param {string} replica */
    constructor(replica) {
      super();
      this.load(replica, []);
    }
    /** @param {string} replica @param {string[]} state */
    load(replica, state) {
      return [replica, state];
    }
  }
  class Lost extends Base {
    static load = lib.laod;
  }
  Object.defineProperty(Hidden.prototype, "update", { value() {} });
  class Loads extends Base {
    static profile = { spec: "g-set", features: ["load"] };
    /** @param {string} _ @param {string[]} [state] */
    constructor(_, state) {
      super();
      if (state) this.load();
    }
    load() {}
  }
  /** @type {[any, RegExp][]} */
  const cases = [
    [Copied, /makes a Base/],
    [class { static profile = Base.profile; static create = () => new Base(); compact() {} }, /makes a Base/],
    [class { static profile = Base.profile; static create = () => new (class extends Base { static load() {} })(); }, /load would never run/],
    [class extends Base { static features = "scalars"; }, /belongs in `profile`/],
    [class extends Base { constructor() { super(); this.laod = this.laod.bind(this); } laod() {} }, /did you mean `static load`/],
    [class extends Base { compact(/* marks */ stable = {}) { return stable; } }, /optional argument/],
    [class extends Base { read() { Object.assign(this, { compact() {} }); return super.read(); } }, /assigned after the constructor/],
    [class extends Base { laod() {} save() { return []; //this.laod reads it
    } }, /did you mean `static load`/],
    [class extends Base { read() { Object.assign(this, { mirror() {} }); return super.read(); } }, /assigned after the constructor/],
    [Lost, /load is undefined/],
    [Restores, /must be `static`/],
    [class extends Base { cmopcat() {} }, /did you mean `compact`/],
    [class extends Base { static profile = { spec: "or-set", actions: ["add"] }; static actions = ["add", "remove"]; }, /belongs in `profile`/],
    [class extends Gossip { static savesWithin = 500; }, /belongs in `profile`/],
    [class extends Compacts {}, /returns a new replica/],
    [class extends Base { constructor() { super(); this.compact = this.compact.bind(this); } compact(stable = {}) { return stable; } }, /optional argument/],
    [class extends Base { compact = lib.compcat }, /compact is undefined/],
    [class extends Base { constructor() { super(); this.compact = lib.compcat; } }, /compact is undefined/],
    [class { static profile = Base.profile; static create = () => new Base(); merge = () => {}; }, /makes a Base/],
    [class { static profile = Base.profile; static create = () => ({ update() {} }); compact() {} }, /makes a Object/],
    [class extends Base { static profile = APP; update = () => ({ skipped: true }); }, /did you mean `{ declined: true }`/],
    [Hidden, /a field of that name hides it/],
    [Loads, /must be `static`/],
    [Object.assign(class extends Base {}, { load: undefined }), /load is undefined/],
    [class extends Base { constructor() { super(); this.compact = LIBRARY.collect; } }, /compact is undefined/],
    [class extends Base { contructor() {} }, /did you mean `constructor`/],
    [class extends Base { compact = () => this.read; }, /`compact` returns the function `read`/],
    [class extends Base { update = () => new Error("full"); }, /`update` returned an error/],
    [class extends Base { features = new Set(["scalars"]); }, /field `features`/],
    [class extends Gossip { tick = null; onTick() {} }, /did you mean `tick`/],
    [class extends Base { merg() {} }, /did you mean `merge`/],
    [class extends Base { marge() {} }, /did you mean `merge`/],
    [class extends Base { merfe() {} }, /did you mean `merge`/],
    [class extends Base { static lod() {} }, /did you mean `static load`/],
    [class extends Gossip { static rounds = 1; }, /belongs in `profile`/],
  ];
  for (const [Type, message] of cases) assert.match((await failure(Type, OPTIONS)).message, message);
});

test("a read that JSON would show only in part is refused", async () => {
  class Card {
    #column = 1;
    get column() {
      return this.#column;
    }
    id = "c";
  }
  /** @type {[unknown, RegExp][]} */
  const cases = [
    [new Card(), /a Card hides its data/],
    [new (class Ace extends Card {})(), /a Ace hides its data/],
    [/a/, /a RegExp hides its data/],
    [() => 1, /a function cannot be judged/],
    [new Map([[{}, 1], [{}, 2]]), /not distinct as strings/],
  ];
  for (const [part, message] of cases) {
    class Reads extends Base {
      /** @type {any} */
      static profile = { spec: "custom", updates: [{ action: "add" }], extra: { part } };
      read = () => ({ part });
    }
    assert.match((await failure(Reads, OPTIONS)).message, message);
  }
});

test("a method that is named for deltas must be on their way", async () => {
  class Slip extends Deltas {
    /** @param {any} update */
    update({ element }) {
      this.mergeDeltas([element]);
      return { delta: [element] };
    }
    /** @param {string[]} delta */
    mergeDeltas(delta) {
      for (const element of delta) this.elements.add(element);
    }
  }
  const Synonym = class extends Deltas { applyDelta() {} };
  for (const Type of [Slip, Synonym]) {
    await assert.rejects(check(Type, OPTIONS), { exitCode: 2, message: /did you mean `mergeDelta`/ });
  }
  await check(class extends Slip { merge(/** @type {any} */ state) { this.mergeDeltas(state); } }, OPTIONS);
  class Joining extends Deltas {
    joinDeltas(/** @type {string[][]} */ deltas) { return this.mergeDeltas(deltas); }
    mergeDeltas(/** @type {string[][]} */ deltas) { return deltas.flat(); }
  }
  await check(Joining, OPTIONS);
});

test("data and helpers of the class's own are left alone", async () => {
  class Own extends Base {
    /** @type {any} */
    cursor;
    /** @param {any} state */
    merge(state) {
      this.cursor = state.length;
      for (const entry of state) this.load("r", entry);
    }
    /** @param {string} id @param {string} entry */
    load(id, entry) {
      if (id) this.elements.add(entry);
    }
  }
  await check(Own, OPTIONS);
});
