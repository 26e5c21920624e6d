import { Adapter } from "./adapter.js";

/** @type {typeof import("./index.js").serve} */
export async function serve(Type) {
  const adapter = new Adapter(Type, (_, error) => console.error(error));
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  await adapter.converse(process.stdin.setEncoding("utf8"), write);
}
