// The values that a disk holds, as JSON: anything but a plain scalar is a pair of its kind and its
// content. V8's own format would not do, as it spells one value in several ways.

/** @param {any} value @returns {unknown} */
function encode(value) {
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value;
  const kind = Buffer.isBuffer(value) ? "Buffer" : Object.prototype.toString.call(value).slice(8, -1);
  if (ArrayBuffer.isView(value)) {
    return [kind, Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("base64")];
  }
  switch (kind) {
    case "Undefined":
    case "Number":
    case "BigInt":
      return [kind, String(value)];
    case "Date":
      return [kind, value.getTime()];
    case "ArrayBuffer":
      return [kind, Buffer.from(value).toString("base64")];
    case "Array":
    case "Set":
      return [kind, Array.from(value, encode)];
    case "Map":
    case "Object":
      return [kind, (kind === "Map" ? [...value] : Object.entries(value)).map((pair) => pair.map(encode))];
    default:
      throw new TypeError(`the simulated disk cannot hold a ${kind}`);
  }
}

/** @param {any} json @returns {any} */
function decode(json) {
  if (!Array.isArray(json)) return json;
  const [kind, content] = json;
  const pairs = () => content.map((/** @type {unknown[]} */ pair) => pair.map(decode));
  const bytes = () => new Uint8Array(Buffer.from(content, "base64")).buffer;
  switch (kind) {
    case "Undefined":
      return undefined;
    case "Number":
      return Number(content);
    case "BigInt":
      return BigInt(content);
    case "Date":
      return new Date(content ?? NaN);
    case "ArrayBuffer":
      return bytes();
    case "Buffer":
      return Buffer.from(bytes());
    case "Array":
      return content.map(decode);
    case "Set":
      return new Set(content.map(decode));
    case "Map":
      return new Map(pairs());
    case "Object":
      return Object.fromEntries(pairs());
    default:
      return new /** @type {any} */ (globalThis)[kind](bytes());
  }
}

/** @template T @param {T} value @returns {T} */
const copy = (value) => decode(encode(value));

exports.copy = copy;
exports.decode = decode;
exports.encode = encode;
