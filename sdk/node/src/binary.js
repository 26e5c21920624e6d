const { existsSync } = require("node:fs");
const { join } = require("node:path");

/** The path of the crdtkit binary. The package has one for each platform that it was built for. */
function binary() {
  if (process.env.CRDTKIT) return process.env.CRDTKIT;
  const platform = `${process.platform}-${process.arch}`;
  const path = join(__dirname, "..", "bin", platform, process.platform === "win32" ? "crdtkit.exe" : "crdtkit");
  if (existsSync(path)) return path;
  throw new Error(`this package of crdtkit has no binary for ${platform}: build it with one, or set CRDTKIT to one`);
}

exports.binary = binary;
