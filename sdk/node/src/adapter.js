// The adapter protocol, answered by calling a class.
//
// The work is written as generators that yield each promise. Unlike async functions, these run on
// through many requests when nothing is awaited, so one costly watchdog can stand over them all.

const { setImmediate } = require("node:timers/promises");
const { CURSOR_REQUESTS, isUndoOrRedo, undoOutcome } = require("./editing.js");
const { isRunners, Refusal } = require("./errors.js");
const { DELTAS, featuresOf, hasInvariants, holdToProfile, refuseLateMethod, refuseOtherObject } = require("./members.js");
const { outcomeFields, refuseUnrun } = require("./results.js");
const { Process } = require("./simulated/process.js");
const { judged, opaque } = require("./wire.js");
require("./simulated/clock.js");
require("./simulated/random.js");

/** @import { Profile } from "./index.js" */
/** @template T @typedef {Generator<unknown, T, any>} Work */
/** @typedef {Record<string, string>} Fields Those of a reply, each as JSON. */

/** The object that is made only to be looked at. Its id is one that never writes. */
const SAMPLE = { replica: "r99", seed: 0, now: Date.UTC(2025, 0), members: ["r98", "r99"], peers: ["r98"] };

const DEFAULT_ROUNDS = 10;

/** The fields of a request that belong to its update. @param {any} request */
// eslint-disable-next-line no-unused-vars -- They are named to be left out.
function updateIn({ op, handle, now, "keep-as": keepAs, ...update }) {
  return update;
}

/** One object of the class, with its clock, its random numbers and what it has sent. */
class Replica {
  /** @type {any} */
  object;
  /** @type {string[]} */
  outbox = [];
  /** @type {{ serial: number, outcome: string }[]} */
  told = [];

  /** @param {any} request @param {Set<string>} awaited It adds each method that returns a promise. */
  constructor(request, awaited) {
    this.awaited = awaited;
    this.process = new Process(request);
  }

  /** @param {any} owner @param {string} method @param {unknown[]} values @returns {Work<any>} */
  *callOn(owner, method, ...values) {
    const result = this.process.run(() => owner[method](...values));
    if (typeof result?.then !== "function") return refuseUnrun(method, result);
    this.awaited.add(method);
    return refuseUnrun(method, yield result);
  }

  /** @param {string} method @param {unknown[]} values */
  call(method, ...values) {
    return this.callOn(this.object, method, ...values);
  }

  /** @returns {Work<void>} */
  *close() {
    if (typeof this.object?.close === "function") yield* this.call("close");
  }
}

class Adapter {
  /** @type {Map<number, Replica>} */
  #replicas = new Map();
  /** @type {Profile | undefined} */
  #profile;
  /** `create` may give the hub other methods than its clients. @type {Set<string>} */
  #heldRoles = new Set();
  /** @type {Set<string>} */
  #awaited = new Set();
  #sendsLate = false;

  /** @param {any} Type */
  constructor(Type) {
    this.Type = Type;
    this.isSync = Boolean(Type.profile.features?.includes("sync"));
    this.hasDeltas = DELTAS.some((feature) => Type.profile.features?.includes(feature));
  }

  /** @returns {Work<Profile>} */
  *hello() {
    if (this.#profile) return this.#profile;
    const { Type } = this;
    const sample = new Replica(SAMPLE, this.#awaited);
    try {
      yield* this.#start(sample, { ...SAMPLE, hub: Type.profile.sync?.topologies?.includes("star") ? "r98" : undefined });
      yield* sample.close();
    } catch (error) {
      // Otherwise a schedule will meet the same error, and tell its story.
      if (isRunners(error)) throw error;
    }
    const features = featuresOf(Type, sample.object ?? Type.prototype);
    // Stated rounds ask for ticks at any time, where a stack asks for them by `wake`.
    const sync = Type.profile.sync && { ...Type.profile.sync, rounds: Type.profile.sync.rounds ?? DEFAULT_ROUNDS };
    const ofStacks = features.includes("crash-points") ? "crash-points" : ["settle", "saves-within"].find((it) => sync?.[it]);
    if (ofStacks) {
      throw new Refusal(`${Type.name} has no simulated timers or disk, for \`${ofStacks}\`: leave it out, or extend \`Stack\``);
    }
    return (this.#profile = { name: Type.name || Type.profile.spec, ...Type.profile, features, sync });
  }

  /** @param {any} request @returns {Work<Fields>} */
  *answer(request) {
    const { op, handle, now } = request;
    if (op === "new" || op === "load") yield* this.#open(request);
    const replica = this.#replicas.get(handle);
    if (!replica) throw new Error(`no object has the handle ${handle}`);
    replica.process.now = now ?? replica.process.now;
    const fields = yield* this.#call(replica, op, op === "update" ? updateIn(request) : request);
    if (this.isSync) {
      const sent = replica.outbox.length;
      yield setImmediate(); // Many layers send from a promise that they do not return.
      this.#sendsLate ||= replica.outbox.length > sent;
      if (replica.outbox.length) fields.send = `[${replica.outbox.splice(0)}]`;
      if (replica.told.length) fields.told = judged(replica.told.splice(0));
    }
    return fields;
  }

  /** How the class is called, as far as its profile does not say. */
  habits() {
    const [first] = this.#replicas.values();
    const methods = [
      ...["create", "load"].filter((name) => this.Type[name]),
      ...["mergeDelta", "tick"].filter((name) => first?.object?.[name]),
    ];
    return { methods, awaited: [...this.#awaited], "needs-sdk": this.#sendsLate };
  }

  /** Drops every object. @returns {Work<void>} */
  *close() {
    const replicas = [...this.#replicas.values()];
    this.#replicas.clear();
    for (const replica of replicas) yield* replica.close();
  }

  /** @param {any} request @returns {Work<void>} */
  *#open(request) {
    const { Type } = this;
    const profile = yield* this.hello();
    const old = this.#replicas.get(request.handle);
    this.#replicas.delete(request.handle);
    if (old) yield* old.close();

    const replica = new Replica(request, this.#awaited);
    yield* this.#start(replica, request);
    const role = request.replica === request.hub ? "hub" : "client";
    if (replica.object) refuseOtherObject(Type, replica.object, role === "hub");
    if (!this.#heldRoles.has(role)) holdToProfile(Type, replica.object, profile);
    this.#heldRoles.add(role);
    this.#replicas.set(request.handle, replica);
    if (request.op === "load" && !Type.load) yield* replica.call("merge", request.state);
  }

  /** @param {Replica} replica @param {any} request @returns {Work<void>} */
  *#start(replica, { op, replica: id, state, members, peers, hub }) {
    const { Type } = this;
    /** @type {(to: string, message: unknown) => void} */
    const send = (to, message = null) => void replica.outbox.push(opaque({ to, message }));
    /** @type {(serial: number, outcome?: string) => void} */
    const told = (serial, outcome = "accepted") => void replica.told.push({ serial, outcome });
    const rest = this.isSync ? [{ members, peers, hub, send, told }] : [];
    if (op === "load" && Type.load) replica.object = yield* replica.callOn(Type, "load", id, state, ...rest);
    else if (Type.create) replica.object = yield* replica.callOn(Type, "create", id, ...rest);
    else replica.object = replica.process.run(() => new Type(id, ...rest));
  }

  /** @param {Replica} replica @param {string} op @param {any} request @returns {Work<Fields>} */
  *#call(replica, op, request) {
    const features = this.#profile?.features ?? [];
    switch (op) {
      case "new":
      case "load":
        return {};
      case "update": {
        const method = isUndoOrRedo(features, request) ? request.action : "update";
        const outcome = method === "update" ? yield* replica.call(method, request) : undoOutcome(yield* replica.call(method));
        if (this.hasDeltas && outcome?.delta === undefined && !outcome?.declined) {
          throw new TypeError(`under a feature for deltas, \`${method}\` must return { delta }`);
        }
        return outcomeFields(outcome, method, features.includes("app"));
      }
      case "read": {
        refuseLateMethod(this.Type, replica.object, features);
        /** @type {Fields} */
        const fields = { value: judged(yield* replica.call("read")) };
        if (features.includes("mirror")) fields.mirror = judged(yield* replica.call("mirror"));
        if (hasInvariants(this.Type.profile)) fields.broken = judged(yield* replica.call("broken"));
        return fields;
      }
      case "cursor":
      case "locate": {
        const { given, asked, encode } = CURSOR_REQUESTS[op];
        return { [asked]: encode(yield* replica.call(op, request[given])) };
      }
      case "save":
        return { state: opaque(yield* replica.call("save")) };
      case "join-deltas":
        return { delta: opaque(yield* replica.call("joinDeltas", request.deltas)) };
      case "compact": {
        const result = yield* replica.call("compact", request.stable ?? {});
        const isAkin = typeof result?.compact === "function" && (result instanceof this.Type || replica.object instanceof result.constructor);
        if (isAkin && result !== replica.object) {
          throw new Refusal("`compact` returns a new replica: it must change its own");
        }
        return {};
      }
      default:
        yield* this.#tell(replica, op, request);
        return {};
    }
  }

  /** The requests whose reply is empty. @param {Replica} replica @param {string} op @param {any} request */
  #tell(replica, op, request) {
    switch (op) {
      case "merge":
        if ("state" in request) return replica.call("merge", request.state);
        if ("delta" in request) return replica.call(replica.object.mergeDelta ? "mergeDelta" : "merge", request.delta);
        return replica.call("mergeLive", this.#replicas.get(request.from)?.object);
      case "connect":
      case "disconnect":
        return replica.call(op, request.peer);
      case "receive":
        return replica.call("receive", request.from, request.message);
      case "tick":
        return replica.object.tick ? replica.call("tick") : [];
      default:
        throw new Error(`unknown op \`${op}\``);
    }
  }
}

exports.Adapter = Adapter;
