// Which of its members a class uses itself, as far as its source shows.

/** Only those that start a line or follow a space or a statement, since `//` may also stand in a string. */
const COMMENTS = /^[ \t]*(\/\/.*|\/\*[^]*?\*\/)|(?<=[ ;])\/\/.*| \/\* .*?\*\//gm;
/** It calls nothing. */
const SELF_BINDING = /this\.(\w+)\s*=\s*this\.\1\.bind\(this\)/g;

/** @param {Function[]} classes */
const namesOf = (classes) => classes.map(({ name }) => name).filter((name) => /^\w+$/.test(name));

/**
 * What the source calls the class and its objects. A local `doc` that holds a library's document is none.
 * @param {Function[]} classes
 * @param {string} source
 */
function replicaNames(classes, source) {
  const names = namesOf(classes);
  const type = `(?:${["this", ...names].join("|")})`;
  const replica = `(?:new\\s+${type}(?:\\.constructor)?|${type}\\.(?:create|load)|this)(?![\\w.?[])`;
  const variables = source.matchAll(new RegExp(`(\\w+)\\s*=\\s*(?:await\\s+)?${replica}`, "g"));
  const parameters = source.matchAll(/\bmergeLive[\s=]*(?:async\s*)?\(\s*(\w+)/g);
  return ["this", "super", ...names, ...[...variables, ...parameters].map(([, name]) => name)];
}

/** @param {string} code @param {string[]} owners Patterns. @param {string} name */
function mentions(code, owners, name) {
  const use = new RegExp(`(?<![.#\\w])(${owners.join("|")})\\??\\.${name.replace(/\W/g, "\\$&")}\\b(?!\\s*=[^=])`);
  return use.test(code.replace(COMMENTS, "").replace(SELF_BINDING, ""));
}

/** @param {string} code @param {unknown} member */
const without = (code, member) => (typeof member === "function" ? code.replaceAll(String(member), "") : code);

class Usage {
  /** @type {string | undefined} */
  #reached;

  /**
   * @param {Function[]} classes
   * @param {[string, Function][]} functions Its methods, the static ones too.
   * @param {string[]} called The names of those that the harness calls.
   */
  constructor(classes, functions, called) {
    this.classes = classes;
    this.functions = functions.filter(([name]) => name !== "constructor");
    this.called = called;
    this.source = [...new Set([...classes, ...functions.map(([, it]) => it)])].join("\n");
    this.owners = [...replicaNames(classes, this.source), "this\\.constructor"];
  }

  /** Whether any method reads this field. @param {string} name @param {unknown} value */
  reads(name, value) {
    return mentions(without(this.source, value), this.owners, name);
  }

  /** Whether a method that the harness calls leads to this one. @param {string} name @param {unknown} method */
  reaches(name, method) {
    return mentions(without((this.#reached ??= this.#reach()), method), this.owners, name);
  }

  /** For a static method beside one of its name, where `this.name` may be either. @param {string} name @param {Function} method @param {Function[]} statics */
  callsStatic(name, method, statics) {
    const owners = ["this\\.constructor", ...namesOf(this.classes)];
    return mentions(without(this.source, method), owners, name) || mentions(without(statics.join("\n"), method), ["this"], name);
  }

  /** The source without the methods that nothing leads to. */
  #reach() {
    let idle = this.functions;
    let code = idle.reduce((code, [, method]) => without(code, method), this.source);
    // A method that is looked up by its name may be any.
    const isReached = (/** @type {string} */ name) => this.called.includes(name) || code.includes("this[") || mentions(code, this.owners, name);
    for (;;) {
      const news = idle.filter(([name]) => isReached(name));
      if (!news.length) return code;
      idle = idle.filter((it) => !news.includes(it));
      code += `\n${news.map(([, method]) => method).join("\n")}`;
    }
  }
}

exports.Usage = Usage;
