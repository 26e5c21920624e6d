// Lines of requests in, and one line of reply for each.

const { performance } = require("node:perf_hooks");
const { setImmediate } = require("node:timers/promises");
const { Adapter } = require("./adapter.js");
const { isRunners, Refusal, summarize } = require("./errors.js");
const { Hung } = require("./watchdog.js");
const { decode, exactAmount, judged, record } = require("./wire.js");

/** @import { Work } from "./adapter.js" */
/** @import { Watchdog } from "./watchdog.js" */

/** How long a slice of work may keep the event loop waiting. */
const SLICE_MS = 100;
const clock = performance.now.bind(performance);

/** A class with a static member of this name brings its own kind of adapter, as a stack does. */
const ADAPTER = Symbol("adapter");

class Conversation {
  /** Those that wait for a reply, the next one last. @type {string[]} */
  #requests = [];
  /** A call was broken off, so its objects are in no state to go on until the next `hello`. */
  #isBrokenOff = false;
  /** The binary's last line to its parent. @type {any} */
  done;

  /**
   * @param {any} Type
   * @param {(summary: string, error: unknown) => void} onError
   * @param {Watchdog} [watchdog]
   */
  constructor(Type, onError, watchdog) {
    /** @type {Pick<Adapter, "hello" | "answer" | "close" | "isSync"> & { isAsync?: boolean }} */
    this.adapter = new (Type[ADAPTER] ?? Adapter)(Type);
    this.hasLargeAmounts = Type.profile.features?.includes("large-amounts");
    this.onError = onError;
    this.watchdog = watchdog;
  }

  /**
   * Answers until the input ends.
   * @param {AsyncIterable<string>} input
   * @param {(reply: string) => void} write
   */
  async hold(input, write) {
    let unfinished = "";
    try {
      for await (const chunk of input) {
        this.#requests = chunk.split("\n");
        this.#requests[0] = unfinished + this.#requests[0];
        unfinished = this.#requests.pop() ?? "";
        this.#requests.reverse();
        while (this.#requests.length) {
          await this.#finish(this.#answerSlice(write), write);
          if (this.#requests.length && !this.adapter.isSync) await setImmediate();
        }
      }
    } finally {
      this.#requests = [];
      await this.#finish(this.adapter.close(), write);
    }
  }

  /** @param {Work<void>} work @param {(reply: string) => void} write */
  async #finish(work, write) {
    const { watchdog } = this;
    try {
      let step = watchdog && !this.adapter.isAsync ? watchdog.run(() => work.next()) : work.next();
      while (!step.done) {
        const promise = Promise.resolve(step.value);
        step = await (watchdog?.race(promise) ?? promise).then(
          (value) => work.next(value),
          (error) => (error instanceof Hung ? Promise.reject(error) : work.throw(error)),
        );
      }
    } catch (error) {
      if (!(error instanceof Hung)) throw error;
      this.#isBrokenOff = true;
      if (this.#requests.pop() !== undefined) write(`${judged({ error: error.message })}\n`);
    }
  }

  /** Answers the first requests. @param {(reply: string) => void} write @returns {Work<void>} */
  *#answerSlice(write) {
    const started = clock();
    do {
      const reply = yield* this.#reply(this.#requests[this.#requests.length - 1]);
      this.#requests.pop();
      // At once, so that the harness knows which request it is that hangs or crashes.
      if (reply) write(`${reply}\n`);
      // Each reply of a sync layer has yielded, and so has left the watchdog.
    } while (this.#requests.length && !this.adapter.isSync && clock() - started < SLICE_MS);
  }

  /** @param {string} line @returns {Work<string | undefined>} */
  *#reply(line) {
    const request = decode(line);
    try {
      if (request.op === "done") return void (this.done = request);
      if (request.op === "hello") {
        this.#isBrokenOff = false;
        yield* this.adapter.close();
        return judged(yield* this.adapter.hello());
      }
      if (this.#isBrokenOff) return judged({ error: "an earlier call was broken off" });
      // Small amounts too, since the two kinds of number do not mix.
      if (this.hasLargeAmounts && request.op === "update" && Number.isInteger(request.amount)) {
        request.amount = exactAmount(line) ?? request.amount;
      }
      return record(yield* this.adapter.answer(request));
    } catch (error) {
      if (this.watchdog && isRunners(error)) throw error;
      const summary = summarize(error);
      this.onError(summary, error);
      return judged({ error: summary, fatal: error instanceof Refusal || undefined });
    }
  }
}

exports.ADAPTER = ADAPTER;
exports.Conversation = Conversation;
