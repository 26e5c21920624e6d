import { createRequire } from "node:module";

/** The path of the crdtkit binary, which comes in a package of its own for each platform. */
export function binary() {
  if (process.env.CRDTKIT) return process.env.CRDTKIT;
  const name = `@crdtkit/${process.platform}-${process.arch}`;
  const file = process.platform === "win32" ? "crdtkit.exe" : "crdtkit";
  try {
    return createRequire(import.meta.url).resolve(`${name}/${file}`);
  } catch (cause) {
    throw new Error(`crdtkit has no binary here: install ${name} beside it, or set CRDTKIT to one`, { cause });
  }
}
