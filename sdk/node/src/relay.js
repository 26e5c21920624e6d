// The adapter that `check` gives the harness: it joins its stdin and stdout to the test.

import { connect } from "node:net";

const test = connect({ host: "127.0.0.1", port: Number(process.argv[2]), noDelay: true });
test.write(`${process.env.CRDTKIT_SECRET}\n`);
process.stdin.pipe(test).pipe(process.stdout);
