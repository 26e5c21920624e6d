// What would end a real process fails the schedule, and leaves the test's own process alone.

const { runInThisContext } = require("node:vm");
const { routeInStack } = require("./stack-process.js");

const UNCAUGHT = ["uncaughtException", "unhandledRejection"];

// Under Jest, the global is a copy.
routeInStack(runInThisContext("process"), "emit", (process, values, { real, self }) => {
  const [event, error] = values;
  if (!UNCAUGHT.includes(event)) return real.apply(self, values);
  process.uncaught(error, event);
  return true;
});

// By the time that Node tells of an error in these, it may have forgotten whose they were.
for (const [owner, name] of /** @type {const} */ ([[globalThis, "queueMicrotask"], [process, "nextTick"]])) {
  routeInStack(owner, name, (process, [callback, ...values], { real }) =>
    real(() => {
      try {
        callback(...values);
      } catch (error) {
        process.uncaught(error);
      }
    }),
  );
}

routeInStack(process, "exit", (process, [code = 0]) => {
  const error = new Error(`${process.replica} calls process.exit(${code})`);
  process.fail(error);
  throw error;
});

// A process has its own listeners. Only those for errors are called, as a crash runs no clean-up code.
for (const name of ["on", "once", "addListener", "prependListener", "off", "removeListener"]) {
  routeInStack(process, name, ({ events }, values, { self }) => {
    Reflect.apply(Reflect.get(events, name), events, values);
    return self;
  });
}
