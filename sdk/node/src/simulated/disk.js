// What outlives a crash, and the crash points: a process can be armed to die at a write.

const { decode, encode } = require("./values.js");

class Disk {
  /** Each store keeps its own prefix. A value is replaced, never changed. @type {Map<string, any>} */
  files;
  /** The files as they were at the crash. @type {Map<string, any> | undefined} */
  #frozen;
  #writesLeft = 0;
  #diesBefore = false;
  #onCrash;

  /** @param {unknown} state From `save`, if this is a restart. @param {() => void} onCrash */
  constructor(state, onCrash) {
    this.files = state ? decode(state) : new Map();
    this.#onCrash = onCrash;
  }

  /** @param {number} writes Zero disarms. */
  arm(writes, before = false) {
    this.#writesLeft = writes;
    this.#diesBefore = before;
  }

  /** One atomic, durable write. @param {Iterable<[string, unknown]>} changes `undefined` deletes a file. */
  write(changes) {
    const isFatal = this.#writesLeft > 0 && --this.#writesLeft === 0;
    if (isFatal && this.#diesBefore) this.#crash();
    for (const [name, value] of changes) {
      if (value === undefined) this.files.delete(name);
      else this.files.set(name, value);
    }
    if (isFatal && !this.#diesBefore) this.#crash();
  }

  /** The rest of each name that starts so, in order. @param {string} prefix */
  list(prefix) {
    const names = [...this.files.keys()].filter((name) => name.startsWith(prefix));
    return names.map((name) => name.slice(prefix.length)).sort();
  }

  save() {
    return JSON.stringify(encode(this.#frozen ?? this.files));
  }

  #crash() {
    this.#frozen = new Map(this.files);
    this.#onCrash();
  }
}

exports.Disk = Disk;
