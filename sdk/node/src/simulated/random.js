// The random numbers of a process, which come from the harness's `seed`.

const crypto = require("node:crypto");
const { syncBuiltinESMExports } = require("node:module");
const { route } = require("./process.js");

/** @import { Process } from "./process.js" */

/** The other purposes are lengths in bytes. */
const [FRACTIONS, LATENCIES] = [-1, -2];

/** Chris Doty-Humphrey's generator sfc32. @param {number} a @param {number} b */
function sfc32(a, b) {
  let [c, count] = [0x9e3779b9, 1];
  const next = () => {
    const result = (a + b + count++) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return result >>> 0;
  };
  for (let round = 0; round < 15; round++) next();
  return next;
}

/**
 * Each purpose has its own stream of 32-bit numbers. Libraries refill pools of random bytes at times
 * that depend on earlier schedules, and that must not shift what anything else draws.
 * @param {Process} process
 * @param {number} purpose
 */
function stream({ randomStreams, seed }, purpose) {
  let next = randomStreams.get(purpose);
  if (!next) randomStreams.set(purpose, (next = sfc32(seed, purpose)));
  return next;
}

/** @param {Process} process */
function fraction(process, purpose = FRACTIONS) {
  const next = stream(process, purpose);
  return ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
}

/** @param {Process} process @param {any} target A buffer or a view. Offset and size count its elements. */
function fill(process, target, offset = 0, size = target.byteLength / (target.BYTES_PER_ELEMENT ?? 1) - offset) {
  const width = target.BYTES_PER_ELEMENT ?? 1;
  const bytes = new Uint8Array(target.buffer ?? target, (target.byteOffset ?? 0) + offset * width, size * width);
  const next = stream(process, bytes.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = next();
  return target;
}

/** @param {Process} process */
function uuid(process) {
  const bytes = fill(process, Buffer.alloc(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** @param {string} name One that may be given a callback. @param {(process: Process, ...values: any[]) => unknown} draw */
function routeWithCallback(name, draw) {
  route(crypto, name, (process, values) => {
    const callback = typeof values.at(-1) === "function" ? values.pop() : undefined;
    const result = draw(process, ...values);
    return callback ? queueMicrotask(() => callback(null, result)) : result;
  });
}

route(Math, "random", (process) => fraction(process));
route(crypto, "randomUUID", uuid);
route(crypto.webcrypto, "randomUUID", uuid);
route(crypto.webcrypto, "getRandomValues", (process, [target]) => fill(process, target));
routeWithCallback("randomBytes", (process, size) => fill(process, Buffer.alloc(size)));
routeWithCallback("randomFill", fill);
routeWithCallback("randomFillSync", fill);
routeWithCallback("randomInt", (process, first, second) => {
  const [min, max] = second === undefined ? [0, first] : [first, second];
  return min + Math.floor(fraction(process) * (max - min));
});
syncBuiltinESMExports();

exports.fraction = fraction;
exports.LATENCIES = LATENCIES;
