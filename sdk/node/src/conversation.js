// Lines of requests in, and one line of reply for each.

const { on } = require("node:events");
const { setImmediate } = require("node:timers/promises");
const { Adapter } = require("./adapter.js");
const { callers, isRunners, Refusal, summarize } = require("./errors.js");
const { realUptime: clock } = require("./simulated/clock.js");
const { Hung } = require("./watchdog.js");
const { decode, exactAmount, judged, record } = require("./wire.js");

/** @import { Work } from "./adapter.js" */
/** @import { Watchdog } from "./watchdog.js" */

/** How long a slice of work may keep the event loop waiting. */
const SLICE_MS = 100;
/** How long replies may be held back. Were it long, a batch of slow calls would look hung. */
const HOLD_MS = 20;

/** A class with a static member of this name brings its own kind of adapter, as a stack does. */
const ADAPTER = Symbol("adapter");

class Conversation {
  /** Those that wait for a reply, the next one last. @type {string[]} */
  #requests = [];
  /** Those that have not been written. */
  #replies = "";
  #writtenAt = 0;
  #takesBatches = false;
  /** States and deltas as JSON, so that each delivery decodes a copy of its own. @type {string[]} */
  #kept = [];
  /** Whether nothing is served until the next `hello`. */
  #isSpoilt = false;
  /** Only in the final replay of a failure. @type {import("./explainer.js").Explainer | undefined} */
  #explainer;
  #caller = callers()[0];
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
   * @param {import("node:stream").Readable} input
   * @param {(replies: string) => void} write
   */
  async hold(input, write) {
    let unfinished = "";
    try {
      // A stream's own iterator takes longer than most batches do, and would close it after an error.
      for await (const [chunk] of on(input.setEncoding("utf8"), "data", { close: ["end", "close"] })) {
        this.#requests = chunk.split("\n");
        this.#requests[0] = unfinished + this.#requests[0];
        unfinished = this.#requests.pop() ?? "";
        this.#requests.reverse();
        while (this.#requests.length) {
          await this.#finish(this.#answerSlice(write));
          if (this.#isSpoilt || !this.#requests.length) this.#flush(write);
          if (this.#requests.length && !this.adapter.isSync) await setImmediate();
        }
      }
    } finally {
      this.#requests = [];
      await this.#finish(this.adapter.close());
    }
  }

  /** @param {(replies: string) => void} write */
  #flush(write) {
    if (this.#replies) write(this.#replies);
    this.#replies = "";
    this.#writtenAt = clock();
  }

  /** @param {Work<void>} work */
  async #finish(work) {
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
      this.#explainer?.end();
      if (!(error instanceof Hung)) throw error;
      this.#isSpoilt = true;
      if (this.#requests.pop() !== undefined) this.#replies += `${judged({ error: error.message })}\n`;
    }
  }

  /** Answers the first requests. @param {(replies: string) => void} write @returns {Work<void>} */
  *#answerSlice(write) {
    const started = clock();
    let now;
    do {
      const reply = yield* this.#reply(this.#requests[this.#requests.length - 1]);
      this.#requests.pop();
      if (reply) this.#replies += `${reply}\n`;
      now = clock();
      if (!this.#takesBatches || now - this.#writtenAt > HOLD_MS) this.#flush(write);
      // Each reply of a sync layer has yielded, and so has left the watchdog.
    } while (this.#requests.length && !this.adapter.isSync && now - started < SLICE_MS);
  }

  #newExplainer() {
    const { Explainer } = require("./explainer.js"); // A green run does without.
    return new Explainer(this.adapter, this.#caller);
  }

  /** @param {string} line @returns {Work<string | undefined>} */
  *#reply(line) {
    const request = decode(line);
    try {
      if (request.op === "done") return void (this.done = request);
      if (request.op === "hello") {
        this.#isSpoilt = false;
        this.#takesBatches = Boolean(request.batches);
        yield* this.adapter.close();
        return judged({ ...(yield* this.adapter.hello()), extra: undefined, batches: request.batches });
      }
      if (this.#isSpoilt) return judged({ error: "an earlier call failed" });
      if ("kept-state" in request) request.state = decode(this.#kept[request["kept-state"]]);
      else if ("kept-delta" in request) request.delta = decode(this.#kept[request["kept-delta"]]);
      const keepAs = request["keep-as"];
      // Small amounts too, since the two kinds of number do not mix.
      if (this.hasLargeAmounts && request.op === "update" && Number.isInteger(request.amount)) {
        request.amount = exactAmount(line) ?? request.amount;
      }
      const { op, handle } = request;
      if (op === "new" || op === "load") this.#explainer = request.explain && (this.#explainer ?? this.#newExplainer());
      this.#explainer?.begin(request);
      const fields = yield* this.adapter.answer(request);
      if (keepAs !== undefined) this.#kept[keepAs] = fields.state ?? fields.delta;
      return record(this.#explainer?.explain(handle, fields) ?? fields);
    } catch (error) {
      const explained = this.#explainer?.explainError();
      if (this.watchdog && isRunners(error)) throw error;
      this.#isSpoilt = this.#takesBatches; // Later requests may name a state that was never kept.
      const summary = summarize(error);
      this.onError(summary, error);
      return judged({ error: summary, fatal: error instanceof Refusal || undefined, ...explained });
    }
  }
}

exports.ADAPTER = ADAPTER;
exports.Conversation = Conversation;
