// What would end a real process fails the schedule, and leaves the test's own process alone.

const { runInThisContext } = require("node:vm");
const { routeInStack } = require("./stack-process.js");

// Under Jest, the global is a copy.
routeInStack(runInThisContext("process"), "emit", (process, values, { real, self }) => {
  const [event, error] = values;
  if (event !== "uncaughtException" && event !== "unhandledRejection") return real.apply(self, values);
  process.fail(error);
  return true;
});

// By the time that Node tells of an error in these, it may have forgotten whose they were.
for (const [owner, name] of /** @type {const} */ ([[globalThis, "queueMicrotask"], [process, "nextTick"]])) {
  routeInStack(owner, name, (process, [callback, ...values], { real }) =>
    real(() => {
      try {
        callback(...values);
      } catch (error) {
        process.fail(error);
      }
    }),
  );
}

routeInStack(process, "exit", (process, [code = 0]) => {
  const error = new Error(`${process.replica} calls process.exit(${code})`);
  process.fail(error);
  throw error;
});

// A crash runs no clean-up code, and the listeners of dead processes would pile up.
for (const name of ["on", "once", "addListener", "prependListener"]) routeInStack(process, name, () => process);
