// The sockets of a stack's process. One link of the harness carries many, in turn and at once.
//
// A message has the id of its socket, and some of: the `port` that a client dials, `data` in base64,
// and `end`, which is "closed" or "refused".

const { Socket } = require("./socket.js");
const { Timer } = require("./timers.js");

/** @import { Server } from "node:http" */
/** @import { StackProcess } from "./stack-process.js" */
/** @typedef {{ socket: Socket, chunks: Buffer[], port?: number, end?: string, isFrame?: boolean }} Packet */

/** Dialing in vain takes a while, or a client that tries again at once would never rest. */
const REFUSAL_MS = 20;

class Network {
  /** The HTTP servers that listen, by port. @type {Map<number, Server>} */
  listeners = new Map();
  /** That of `host.serve`, which answers on every port that no other has. @type {Server | undefined} */
  served;
  /** The open sockets on each link that is up. @type {Map<string, Map<number, Socket>>} */
  #links = new Map();
  /** @type {Packet[]} */
  #sent = [];
  #lastId = 0;

  /** @param {StackProcess} process @param {string} hub */
  constructor(process, hub) {
    this.process = process;
    this.hub = hub;
    this.isServer = process.replica === hub;
  }

  /** The hub can be reached, or a client can reach it. Nothing is dialed yet. @param {string} peer */
  connect(peer) {
    this.#links.set(peer, new Map());
  }

  /** @param {string} peer */
  disconnect(peer) {
    const sockets = [...(this.#links.get(peer)?.values() ?? [])];
    this.#links.delete(peer);
    for (const socket of sockets) socket.break("ECONNRESET");
  }

  disconnectAll() {
    for (const peer of [...this.#links.keys()]) this.disconnect(peer);
  }

  /** Opens a socket to the hub, whatever host the client has named. @param {number} port */
  dial(port) {
    const socket = new Socket(this, this.hub, ++this.#lastId, port);
    const link = this.#links.get(this.hub);
    if (link) link.set(socket.id, socket);
    else new Timer(this.process, () => socket.break("ECONNREFUSED"), REFUSAL_MS);
    return socket;
  }

  /** @param {string} peer @param {{ socket: number, port?: number, data?: string, end?: string }} message */
  receive(peer, { socket: id, port, data, end }) {
    const link = this.#links.get(peer);
    if (port !== undefined && link) this.#accept(link, new Socket(this, peer, id), port);
    const socket = link?.get(id);
    if (!socket) return; // This end has closed it.
    if (end) link?.delete(id);
    if (end === "refused") return socket.break("ECONNREFUSED");
    if (data) socket.arrive(Buffer.from(data, "base64"));
    if (end) socket.push(null);
  }

  /** @param {Map<number, Socket>} link @param {Socket} socket @param {number} port */
  #accept(link, socket, port) {
    link.set(socket.id, socket);
    // In production a proxy often stands between, so a lone server answers on every port.
    const server = this.listeners.size === 1 ? [...this.listeners.values()][0] : (this.listeners.get(port) ?? this.served);
    if (server) server.emit("connection", socket);
    else this.send({ socket, chunks: [], end: "refused" });
  }

  /** @param {Packet} packet */
  send(packet) {
    const { socket, chunks, end } = packet;
    const link = this.#links.get(socket.peer);
    if (link?.get(socket.id) !== socket || this.process.isDead) return;
    if (end) link.delete(socket.id);
    // The parts of an HTTP message that are written at one time travel together.
    const last = this.#sent.at(-1);
    if (last?.socket !== socket || packet.isFrame || (last.isFrame && chunks.length)) this.#sent.push(packet);
    else Object.assign(last, { chunks: [...last.chunks, ...chunks], end });
  }

  /** The `send` of a reply. */
  takeSent() {
    return this.#sent.splice(0).map(({ socket, chunks, port, end }) => {
      const data = Buffer.concat(chunks).toString("base64") || undefined;
      return { to: socket.peer, message: { socket: socket.id, port, data, end }, stream: socket.id };
    });
  }
}

exports.Network = Network;
