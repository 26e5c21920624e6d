// WebSocket frames (RFC 6455, section 5.2), of which each is one message to the harness.

/** @type {Record<number, string>} */
const CONTROL = { 8: "close WebSocket", 9: "ping", 10: "pong" };
const TEXT = 1;
const SHOWN_CHARACTERS = 40;

/** @param {number} opcode @param {Buffer} payload */
function labelOf(opcode, payload) {
  if (opcode !== TEXT) return CONTROL[opcode] ?? `frame of ${payload.length} bytes`;
  const characters = [...payload.toString("utf8", 0, SHOWN_CHARACTERS * 4)];
  return characters.slice(0, SHOWN_CHARACTERS).join("") + (characters.length > SHOWN_CHARACTERS ? "…" : "");
}

/**
 * Hands over each whole frame, and returns what is left. A client's mask becomes zeros, since `ws`
 * takes it from a pool that earlier schedules have filled.
 * @param {Buffer} data It is changed.
 * @param {(frame: Buffer, label: string) => void} onFrame
 */
function splitFrames(data, onFrame) {
  while (data.length >= 2) {
    const short = data[1] & 0x7f;
    const maskStart = short < 126 ? 2 : short === 126 ? 4 : 10;
    const start = maskStart + (data[1] & 0x80 ? 4 : 0);
    if (data.length < start) break;
    const end = start + (short < 126 ? short : short === 126 ? data.readUInt16BE(2) : Number(data.readBigUInt64BE(2)));
    if (data.length < end) break;
    if (start > maskStart) {
      for (let index = start; index < end; index++) data[index] ^= data[maskStart + ((index - start) & 3)];
      data.fill(0, maskStart, start);
    }
    onFrame(data.subarray(0, end), labelOf(data[0] & 0x0f, data.subarray(start, end)));
    data = data.subarray(end);
  }
  return data;
}

exports.splitFrames = splitFrames;
