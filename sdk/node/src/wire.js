// JSON as the protocol carries it.

const { types } = require("node:util");

// The Python SDK spells bytes in the same way, so the two can share a cluster.
const BYTES = "crdtkit:base64";
const BIGINT = "crdtkit:bigint";
const TAGGED_BIGINT = /\{"crdtkit:bigint":"(-?\d+)"\}/g;
// No string can hold this, as its quotes would be escaped.
const AMOUNT = /[{,]"amount":(\d+)[,}]/;
const PRIVATE_FIELD = /\bthis\.#\w+\b(?!\s*\()/;

/** Deeper data may be a cycle. */
const MOST_LEVELS = 100;

/** Whether JSON.stringify gets it right without a replacer, which is far faster. @param {any} data */
function isJson(data, levels = MOST_LEVELS) {
  if (typeof data !== "object") return typeof data === "string" || typeof data === "boolean" || Number.isFinite(data);
  if (data === null) return true;
  const prototype = Object.getPrototypeOf(data);
  if (!levels || (prototype !== Array.prototype && prototype !== Object.prototype)) return false;
  const members = prototype === Array.prototype ? data : Object.values(data);
  for (let index = 0; index < members.length; index++) {
    if (!isJson(members[index], levels - 1)) return false;
  }
  return true;
}

/** Refuses what JSON.stringify would lose without a word. @param {unknown} value */
function plain(value) {
  if (typeof value === "bigint") return { [BIGINT]: String(value) };
  if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`${value} is not JSON`);
  if (types.isMap(value) || types.isSet(value) || types.isAnyArrayBuffer(value) || types.isPromise(value)) {
    throw new TypeError(`a ${value.constructor.name} cannot travel: use JSON data or a Uint8Array`);
  }
  if (typeof value === "object" && value && Symbol.iterator in value && "next" in value) {
    throw new TypeError("an iterator cannot travel: spread it into an array");
  }
  return value;
}

/** @param {unknown} Type @returns {boolean} */
const hasPrivateFields = (Type) => typeof Type === "function" && (PRIVATE_FIELD.test(String(Type)) || hasPrivateFields(Object.getPrototypeOf(Type)));

/** Refuses what JSON would show only in part, so that two different reads could look alike. @param {any} value */
function whole(value) {
  if (typeof value === "function" || typeof value === "symbol") throw new TypeError(`a ${typeof value} cannot be judged: use JSON data`);
  if (typeof value !== "object" || !value || Array.isArray(value) || ArrayBuffer.isView(value)) return value;
  const isOpaque = !Object.keys(value).length && Object.prototype.toString.call(value) !== "[object Object]";
  if (isOpaque || hasPrivateFields(value.constructor)) {
    throw new TypeError(`a ${value.constructor.name} hides its data, and cannot be judged: return plain data, or give it a \`toJSON\``);
  }
  return value;
}

/** For what comes back to the type, such as a state. @param {unknown} data */
function opaque(data) {
  if (isJson(data)) return JSON.stringify(data);
  return JSON.stringify(data ?? null, function (key, value) {
    const original = this[key]; // By now a Buffer's toJSON has been called.
    if (!types.isUint8Array(original)) return plain(value);
    return { [BYTES]: Buffer.from(original).toString("base64") };
  });
}

/** For what the harness looks into, such as a read. @param {unknown} data */
function judged(data) {
  if (data instanceof Set && data.constructor === Set) data = [...data];
  if (isJson(data)) return JSON.stringify(data);
  const text = JSON.stringify(data ?? null, (_, value) => {
    if (types.isSet(value)) return [...value];
    if (!types.isMap(value)) return whole(plain(value));
    const entries = Object.fromEntries(value);
    if (Object.keys(entries).length < value.size) throw new TypeError("the keys of a Map are not distinct as strings: use an array of pairs");
    return entries;
  });
  return text.replace(TAGGED_BIGINT, "$1");
}

/** @param {string} line */
function decode(line) {
  if (!line.includes('{"crdtkit:')) return JSON.parse(line);
  return JSON.parse(line, (_, value) => {
    if (value?.[BYTES] !== undefined) return new Uint8Array(Buffer.from(value[BYTES], "base64"));
    return value?.[BIGINT] === undefined ? value : BigInt(value[BIGINT]);
  });
}

/** The integer `amount` of a request, which JSON.parse would round. @param {string} line */
function exactAmount(line) {
  const digits = AMOUNT.exec(line)?.[1];
  return digits === undefined ? undefined : BigInt(digits);
}

/** An object of fields that are JSON already. @param {Record<string, string>} fields */
function record(fields) {
  let text = "";
  for (const name in fields) text += `,"${name}":${fields[name]}`;
  return `{${text.slice(1)}}`;
}

exports.decode = decode;
exports.exactAmount = exactAmount;
exports.judged = judged;
exports.opaque = opaque;
exports.record = record;
