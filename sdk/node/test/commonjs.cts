// TypeScript's `node16` finds the package and its types from CommonJS. This is only compiled.

import { check, Stack, type Host, type Update } from "crdtkit/stack";
import { serve } from "crdtkit";

class Notes extends Stack {
  static profile = { spec: "g-set", sync: { hub: "relay", "saves-within": null } };
  static server(host: Host) {
    host.serve(() => new Response());
  }
  client() {}
  update(_: Update) {}
  read() {}
}

void check(Notes, { seeds: "0" });
// @ts-expect-error: a class needs a profile.
void serve(class {});
