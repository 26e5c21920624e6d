// The process of a stack's client or server: an event loop on simulated time, a disk and a network.

const { EventEmitter } = require("node:events");
const { setImmediate } = require("node:timers");
const { Refusal, withDeepStack } = require("../errors.js");
const { Disk } = require("./disk.js");
const { current, Process, router } = require("./process.js");

/** @import { Network } from "./network.js" */
/**
 * @typedef {object} Task
 * @property {() => void} run
 * @property {number} due
 * @property {"disk" | "timer"} [brief] It may run early, while the harness waits for a method.
 */

/** A process that runs this many callbacks in no time is in an endless loop. */
const MOST_TURNS = 100_000;
/** How many calls of its disk a start may leave behind, and have answered at once. */
const MOST_LEFT_BEHIND = 1000;

/** Lets every promise and `nextTick` run. */
const flush = () => new Promise((resolve) => setImmediate(resolve));

class StackProcess extends Process {
  /** In the order in which they are due. @type {Task[]} */
  timers = [];
  /** @type {Set<Task>} */
  immediates = new Set();
  /** Work on Node's threads, each with what hands over its result. @type {Promise<() => void>[]} */
  threads = [];
  /** @type {{ serial: number, outcome: string }[]} */
  told = [];
  /** What its code has given to `process.on`. */
  events = new EventEmitter();
  /** Its code may run on to the end of the request, but nothing that it does is seen. */
  isDead = false;
  /** @type {{ error: unknown } | undefined} */
  #failure;

  /** @param {any} request @param {(process: StackProcess) => Network} makeNetwork */
  constructor(request, makeNetwork) {
    super(request);
    this.disk = new Disk(request.state, () => this.kill());
    this.network = makeNetwork(this);
  }

  kill() {
    this.isDead = true;
  }

  /** Has the request fail, even if the code catches the error. @param {unknown} error */
  fail(error) {
    if (!this.isDead || error instanceof Refusal) this.#failure ??= { error };
  }

  /** As in Node, a listener of its own keeps the process alive. @param {unknown} error */
  uncaught(error, event = "uncaughtException") {
    try {
      if (!this.run(() => this.events.emit(event, error) || this.events.emit("uncaughtException", error))) this.fail(error);
    } catch (thrown) {
      this.fail(thrown);
    }
  }

  /** @param {string} reason @returns {Error} */
  refuse(reason) {
    const refusal = withDeepStack(() => new Refusal(reason));
    this.fail(refusal);
    return refusal;
  }

  throwFailure() {
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure.error;
  }

  /** All processes share their modules, through which one may reach another's things. @param {string} thing */
  requireRunning(thing) {
    const user = currentStack();
    if (!user || user === this) return;
    const owner = this.isDead ? "a process that has ended" : this.replica;
    throw user.refuse(`${user.replica} used ${thing} of ${owner}, so a module keeps state: clear that at each start`);
  }

  /** @param {Task} task */
  schedule(task) {
    const before = this.timers.findLastIndex(({ due }) => due <= task.due);
    this.timers.splice(before + 1, 0, task);
  }

  /** @param {Task} task */
  cancel(task) {
    const index = this.timers.indexOf(task);
    if (index >= 0) this.timers.splice(index, 1);
    else this.immediates.delete(task);
  }

  /** Runs the timers that are due. */
  tick() {
    return this.#loop(undefined, () => this.#takeTimer(({ due }) => due <= this.now));
  }

  /** Runs the handler of an event, and all that follows from it at once. @param {() => void} handler */
  handle(handler) {
    return this.#loop(handler, () => undefined);
  }

  /**
   * Calls a method and waits for it. No time may pass, so meanwhile what is brief happens at once.
   * @param {string} name
   * @param {() => any} method
   * @param {() => Task["run"] | undefined} afterwards What more to run once it has ended.
   */
  async call(name, method, afterwards = () => undefined) {
    let hasEnded = false;
    let result;
    const run = async () => {
      try {
        result = method();
        if (typeof result?.then === "function") result = await result;
      } catch (error) {
        result = undefined;
        this.fail(error);
      }
      hasEnded = true;
    };
    await this.#loop(run, () => (hasEnded ? afterwards() : this.#takeTimer(({ brief }) => Boolean(brief))));
    this.throwFailure();
    if (hasEnded || this.isDead) return hasEnded ? /** @type {any} */ (result) : undefined;
    throw new Refusal(`${name} waits for a timer or the network, but no time passes while it runs: do not await those`);
  }

  /** A replica must show its disk at its first read, even if it does not await that. @param {string} name @param {() => any} method */
  start(name, method) {
    let calls = 0;
    return this.call(name, method, () =>
      calls++ < MOST_LEFT_BEHIND ? this.#takeTimer(({ brief }) => brief === "disk") : undefined,
    );
  }

  /** @param {(task: Task) => boolean} fits */
  #takeTimer(fits) {
    const index = this.timers.findIndex(fits);
    return index < 0 ? undefined : this.timers.splice(index, 1)[0].run;
  }

  #takeImmediate() {
    const [task] = this.immediates;
    this.immediates.delete(task);
    return task?.run;
  }

  /** @param {Task["run"] | undefined} first @param {() => Task["run"] | undefined} whenIdle */
  async #loop(first, whenIdle) {
    let callback = first ?? whenIdle();
    for (let turn = 0; callback && !this.#failure; turn++) {
      if (turn === MOST_TURNS) throw new Error(`${this.replica} never comes to rest: it ran ${turn} callbacks in no time`);
      try {
        this.run(callback);
      } catch (error) {
        this.uncaught(error);
      }
      await flush();
      callback = this.#takeImmediate() ?? (this.threads.length ? await this.threads.shift() : whenIdle());
    }
  }
}

/** The process whose code is running, if it is a stack's. */
function currentStack() {
  const process = current();
  return process instanceof StackProcess ? process : undefined;
}

exports.currentStack = currentStack;
exports.routeInStack = router(currentStack);
exports.StackProcess = StackProcess;
