// Sound stacks that between them use each part of a simulated process.

import { Stack } from "crdtkit/stack";
import { WebSocketServer } from "ws";

/** @import { Host, StackProfile, Update } from "crdtkit/stack" */

/** Over a WebSocket, with `localStorage` on the clients and the store on the server. */
export class SocketSet extends Stack {
  /** @type {StackProfile} */
  static profile = { spec: "g-set", sync: { settle: 3000 } };
  /** @type {Set<string>} */
  elements = new Set(JSON.parse(localStorage.getItem("elements") ?? "[]"));

  /** @param {Host} host @param {string[]} elements @returns {Promise<unknown> | void} */
  static keep(host, elements) {
    return host.store.batch(Object.fromEntries(elements.map((element) => [element, true])));
  }

  /** @param {Host} host */
  static server(host) {
    const server = new WebSocketServer({ port: 1234 });
    server.on("connection", (socket) =>
      socket.on("message", async (data) => {
        await this.keep(host, JSON.parse(String(data)));
        const all = [...JSON.parse(String(data)), ...(await host.store.entries()).map(([element]) => element)];
        for (const client of server.clients) client.send(JSON.stringify(all));
      }),
    );
  }

  client() {
    const socket = (this.socket = new WebSocket("ws://127.0.0.1:1234"));
    socket.onopen = () => socket.send(JSON.stringify([...this.elements]));
    socket.onmessage = ({ data }) => JSON.parse(data).forEach(this.elements.add, this.elements);
    socket.onclose = () => setTimeout(() => this.client(), 1000);
  }

  /** @param {Update} update */
  update({ element }) {
    localStorage.setItem("elements", JSON.stringify([...this.elements.add(element)]));
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify([element]));
  }

  read() {
    return this.elements;
  }
}

export class NeverStores extends SocketSet {
  static keep() {}
}
