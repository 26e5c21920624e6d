// The global `WebSocket`. In a stack it is that of `ws`, which has the API of browsers too.

require("./random.js"); // `ws` keeps `randomBytes` as it loads.
const { WebSocket } = require("ws");
const { routeInStack } = require("./stack-process.js");

class BrowserWebSocket extends WebSocket {
  /** @param {any[]} values */
  constructor(...values) {
    super(values[0], values[1], values[2]);
    this.on("error", () => {}); // In a browser, an error that nobody listens for is not thrown.
  }
}

/** @type {any} */ (globalThis).WebSocket ??= BrowserWebSocket;
routeInStack(globalThis, "WebSocket", (_, values, { real, target }) => {
  // The prototype of Node's own class would not work on this object.
  return real === BrowserWebSocket ? Reflect.construct(real, values, target ?? real) : new BrowserWebSocket(...values);
});
