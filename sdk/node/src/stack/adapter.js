// The adapter protocol, answered by running a stack's clients and server in simulated processes.

const { types } = require("node:util");
const editing = require("../editing.js");
const { callers, Refusal } = require("../errors.js");
const { hasInvariants, hasParameter, refuseIdleMethods, requireMethods } = require("../members.js");
const { outcomeFields, refuseUnrun } = require("../results.js");
const { serveRequests } = require("../simulated/fetch.js");
const { restoreDatabases } = require("../simulated/indexeddb.js");
const { Network } = require("../simulated/network.js");
const { StackProcess } = require("../simulated/stack-process.js");
const { Store } = require("../simulated/store.js");
const { judged } = require("../wire.js");
const { requireImportOrder } = require("./import-order.js");
const { Labels } = require("./labels.js");
const { holdServerToProfile, refuseClientResult } = require("./server.js");
// Now, and not in the final replay: when Jest caches a module, it puts back the `process.emit` that uncaught.js routes.
require("../explainer.js");
require("../simulated/escapes.js");
require("../simulated/files.js");
require("../simulated/http.js");
require("../simulated/local-storage.js");
require("../simulated/threads.js");
require("../simulated/timers.js");
require("../simulated/uncaught.js");
require("../simulated/websocket.js");
require("node:module").syncBuiltinESMExports();

/** @import { Fields, Work } from "../adapter.js" */
/** @import { Profile } from "../index.js" */
/** @import { Host } from "./index.js" */
/** @typedef {{ process: StackProcess, object?: any }} Replica */

/** @type {import("../index.js").Feature[]} */
const FEATURES = ["sync", "load", "clock", "crash-points"];
const SYNC = { link: "connection", topologies: ["star"], hub: "store" };
const METHODS = ["client", "update", "read", "broken", "compact", "close", ...editing.METHODS];
const SIMULATED = [
  ...["create", "load", "save", "merge", "mergeDelta", "mergeLive", "joinDeltas"],
  ...["receive", "connect", "disconnect", "tick"],
];

/** @param {StackProcess} process @returns {Host} */
function hostOf(process) {
  return {
    replica: process.replica,
    store: new Store(process),
    serve: (handler) => serveRequests(process, handler),
    told(serial, outcome = "accepted") {
      process.requireRunning("the host");
      if (!process.isDead) process.told.push({ serial, outcome });
    },
  };
}

class StackAdapter {
  isSync = true;
  /** Its code runs from callbacks of Node's own, which it is not safe to break off. */
  isAsync = true;
  /** @type {Map<number, Replica>} */
  #replicas = new Map();
  #caller = callers()[0];
  #isHeldToProfile = false;
  #isServerHeldToProfile = false;
  #hasStartedClient = false;

  /** @param {any} Type */
  constructor(Type) {
    const { profile } = Type;
    this.Type = Type;
    const fields = types.isMap(profile.sync) ? [...profile.sync] : Object.entries(profile.sync ?? {});
    // To the binary, a hub of `null` would be a `peer`.
    const stated = fields.filter(([field, value]) => value !== undefined && (value !== null || field !== "hub"));
    /** @type {Profile} */
    this.profile = { name: Type.name || profile.spec, ...profile, sync: { ...SYNC, ...Object.fromEntries(stated) } };
  }

  /** @returns {Work<Profile>} */
  *hello() {
    const { Type, profile } = this;
    if (this.#caller) requireImportOrder(this.#caller);
    if (profile.sync?.link !== SYNC.link || String(profile.sync.topologies) !== "star") {
      throw new Refusal(`the stack ${Type.name} runs only on connections, in a star`);
    }
    if (profile.sync.rounds) throw new Refusal(`the stack ${Type.name} has timers, so it takes \`settle\`, not \`rounds\``);
    if (profile.features?.includes("stable-compact")) {
      throw new Refusal(`the stack ${Type.name} gets no stable marks, so it cannot have the feature \`stable-compact\``);
    }
    // Made only to be looked at, as methods that are arrow functions are not on the class.
    const process = this.#boot({ replica: "r99", hub: "r98", now: Date.UTC(2025, 0) });
    const sample = yield process.call("the constructor", () => new Type()).catch(() => Type.prototype);
    process.kill();
    const features = new Set([...(profile.features ?? []), ...FEATURES, ...editing.featuresOf(sample)]);
    if (sample.compact) features.add("compact");
    return (this.profile = { ...profile, features: [...features] });
  }

  /** @param {any} request @returns {Work<Fields>} */
  *answer(request) {
    return yield this.#answer(request);
  }

  /** @param {(message: string | Uint8Array) => string | undefined} describe */
  labels(describe) {
    return new Labels(describe);
  }

  habits() {
    return { "needs-sdk": true };
  }

  /** @returns {Work<void>} */
  *close() {
    for (const handle of [...this.#replicas.keys()]) yield this.#drop(handle);
  }

  /** @param {any} request @returns {Promise<Fields>} */
  async #answer(request) {
    const { op, handle, now } = request;
    if (op === "new" || op === "load") {
      await this.#drop(handle);
      this.#replicas.set(handle, { process: this.#boot(request) });
    }
    const replica = this.#replicas.get(handle);
    if (!replica) throw new Error(`no object has the handle ${handle}`);
    const { process } = replica;
    process.now = now;
    const fields = (await this.#act(replica, request)) ?? {};
    process.throwFailure();

    const sent = process.network.takeSent();
    if (sent.length) fields.send = JSON.stringify(sent);
    if (process.told.length) fields.told = judged(process.told.splice(0));
    if (!process.isDead && process.timers.length) fields.wake = String(process.timers[0].due);
    if (process.isDead && op !== "save") fields.crashed = "true";
    return fields;
  }

  /** @param {Replica} replica @param {any} request @returns {Promise<Fields | void>} */
  async #act(replica, request) {
    const { op } = request;
    const { process, object } = replica;
    /** @param {string} method @param {unknown[]} values */
    const call = async (method, ...values) =>
      refuseUnrun(method, await process.call(`\`${method}\``, () => object[method](...values)));
    switch (op) {
      case "new":
      case "load":
        return this.#start(replica);
      case "update":
        if (editing.isUndoOrRedo(this.profile.features ?? [], request)) {
          return outcomeFields(editing.undoOutcome(await call(request.action)), request.action);
        }
        for (const field of ["op", "handle", "now", "keep-as"]) delete request[field];
        return outcomeFields(await call("update", request), "update", this.profile.features?.includes("app"));
      case "read": {
        // What is read is copied at once, before any pending work can change it.
        const copy = (/** @type {any} */ value) => (value?.then ? value.then(judged) : judged(value));
        const take = async (/** @type {string} */ method) =>
          (await process.call(`\`${method}\``, () => copy(refuseUnrun(method, object[method]())))) ?? "null";
        /** @type {Fields} */
        const fields = { value: await take("read") };
        const isEditor = !process.network.isServer || this.profile.sync?.hub === "peer";
        if (isEditor && this.profile.features?.includes("mirror")) fields.mirror = await take("mirror");
        if (this.#hasBroken(process.network.isServer)) fields.broken = judged(await call("broken"));
        return fields;
      }
      case "cursor":
      case "locate": {
        const { given, asked, encode } = editing.CURSOR_REQUESTS[/** @type {"cursor" | "locate"} */ (op)];
        return { [asked]: encode(await call(op, request[given])) };
      }
      case "compact":
        return void ((!process.network.isServer || object?.compact) && (await call("compact")));
      case "save":
        return { state: process.disk.save() };
      case "arm":
        return process.disk.arm(request.writes, request.before);
      case "tick":
        return process.tick();
      case "connect":
      case "disconnect":
        return process.handle(() => process.network[/** @type {"connect" | "disconnect"} */ (op)](request.peer));
      case "receive":
        return process.handle(() => process.network.receive(request.from, request.message));
      default:
        throw new Error(`unknown op \`${op}\``);
    }
  }

  /** @param {any} request */
  #boot(request) {
    return new StackProcess(request, (process) => new Network(process, request.hub));
  }

  /** @param {Replica} replica */
  async #start(replica) {
    const { Type } = this;
    const { process } = replica;
    const host = hostOf(process);
    await process.call("the restoring of IndexedDB", () => restoreDatabases(process));
    if (process.network.isServer) {
      if (typeof Type.server !== "function") this.#holdToProfile(Type.prototype);
      const server = refuseUnrun("server", await process.start("`server`", () => Type.server(host)));
      if (!this.#isServerHeldToProfile) {
        holdServerToProfile(Type, server, this.profile);
        this.#refuseMarks(`the \`compact\` that ${Type.name}.server returns`, server);
        this.#isServerHeldToProfile = true;
      }
      replica.object = server;
      if (!process.network.listeners.size) {
        throw new Refusal(`${Type.name}.server has ended, and nothing listens: call \`host.serve\`, or listen on a port`);
      }
    } else {
      const started = await process.start("`client`", () => {
        replica.object = new Type();
        this.#holdToProfile(replica.object);
        return replica.object.client(host);
      });
      refuseClientResult(Type, replica.object, refuseUnrun("client", started));
      this.#refuseLateMethods(replica.object);
    }
  }

  /** @param {any} client */
  #holdToProfile(client) {
    if (this.#isHeldToProfile) return;
    const { Type, profile } = this;
    const reason = "a stack saves and sends through its simulated process";
    const idle = Object.fromEntries(SIMULATED.map((method) => [method, reason]));
    if (!hasInvariants(profile)) idle.broken = "the profile has no `invariants`";
    else if (!this.#hasBroken(false)) idle.broken = "invariants hold at the server alone, so have `server` return it";
    if (profile.features?.includes("compact")) requireMethods(Type.name, client, [["compact", "the feature `compact`"]]);
    else idle.compact = "define it in the class";
    refuseIdleMethods(Type, client, { methods: METHODS, statics: ["server", "describe"], idle });
    requireMethods(`The class ${Type.name}`, Type, [["server", "a stack, as a static one,"]]);
    requireMethods(Type.name, client, ["client", "update", "read"].map((method) => [method, "a stack"]));
    if (this.#hasBroken(false)) requireMethods(Type.name, client, [["broken", "a type with invariants"]]);
    this.#refuseMarks(`${Type.name}.compact`, client);
    requireMethods(Type.name, client, editing.needs(profile.features ?? []));
    const [unseen] = editing.featuresOf(client).filter((feature) => !profile.features?.includes(feature));
    if (unseen) throw new Refusal(`${Type.name} has methods that would never run: declare the feature \`${unseen}\``);
    this.#isHeldToProfile = true;
  }

  /** Those that `client` adds have switched no feature on. @param {any} client */
  #refuseLateMethods(client) {
    if (this.#hasStartedClient) return;
    const { features = [] } = this.profile;
    const called = editing.needs(features).map(([method]) => method);
    if (features.includes("compact")) called.push("compact");
    if (this.#hasBroken(false)) called.push("broken");
    const late = [...editing.METHODS, "compact", "broken"].filter((method) => !called.includes(method));
    const idle = Object.fromEntries(late.map((method) => [method, "define it in the class"]));
    refuseIdleMethods(this.Type, client, { methods: late, statics: [], idle });
    this.#hasStartedClient = true;
  }

  /** Whether a read comes with the broken invariants. @param {boolean} isServer */
  #hasBroken(isServer) {
    return hasInvariants(this.profile) && (isServer || this.profile.sync?.hub !== "authority");
  }

  /** @param {string} name @param {any} owner */
  #refuseMarks(name, owner) {
    if (typeof owner?.compact !== "function") return;
    if (owner.compact.length || (hasParameter(owner.compact) && !this.Type.profile.features?.includes("compact"))) {
      throw new Refusal(`${name} takes an argument, but a stack gets no stable marks. If it needs none, give it a default and declare the feature \`compact\``);
    }
  }

  /** @param {number} handle */
  async #drop(handle) {
    const replica = this.#replicas.get(handle);
    if (!replica) return;
    this.#replicas.delete(handle);
    const { process, object } = replica;
    const hasCrashed = process.isDead;
    process.kill();
    if (typeof object?.close !== "function") return;
    await process.handle(() => process.network.disconnectAll());
    // A dead process's errors count for nothing, but this call is the harness's own.
    /** @type {unknown[]} */
    const errors = [];
    await process.call("`close`", () => new Promise((resolve) => resolve(object.close())).catch((error) => errors.push(error)));
    if (errors.length && !hasCrashed) throw errors[0];
  }
}

exports.StackAdapter = StackAdapter;
