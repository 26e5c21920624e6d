"""pycrdt, the Python binding of Yrs. Usage: python pycrdt_adapter.py map|nested

`map` numbers its clients as ../node/yjs.js does, so `crdtkit diff` can compare the two.
"""

import json
import sys
from base64 import b64decode, b64encode
from typing import Any

from pycrdt import Doc, Map

Json = dict[str, Any]

# Deltas must be causal: unlike Yjs, pycrdt leaves an update that waits for an earlier one out of
# the saved state (repro/pending_not_saved.py).
HELLO: dict[str, Json] = {
    "map": {
        "name": "pycrdt Map",
        "spec": "register-map",
        "features": ["load", "causal-delta", "scalars"],
    },
    "nested": {
        "name": "pycrdt nested Maps",
        "spec": "custom",
        "features": ["load", "causal-delta"],
        "updates": [
            {"action": action, "key": key}
            for action in ("put", "delete", "put-map", "put-inside", "delete-inside")
            for key in ("a", "b")
        ],
    },
}
NO_CHANGE = Doc[Any]().get_update()


class Replica:
    """A document with one root map."""

    def __init__(self, replica: str) -> None:
        self.doc: Doc[Any] = Doc(client_id=int(replica[1:]))
        self.root: Map[Any] = self.doc.get("root", type=Map)

    def update(self, request: Json) -> bytes:
        """Makes the update and returns its delta."""
        deltas = [NO_CHANGE]
        subscription = self.doc.observe(lambda event: deltas.append(event.update))
        with self.doc.transaction():
            self.edit(request)
        self.doc.unobserve(subscription)
        return deltas[-1]

    def edit(self, request: Json) -> None:
        action, key = request["action"], request["key"]
        target: Any = self.root
        if action.endswith("-inside"):
            action, key, target = action.removesuffix("-inside"), "x", target.get(key)
            if not isinstance(target, Map):
                return
        if action == "put":
            target[key] = request["value"] if "value" in request else request["serial"]
        elif action == "put-map":
            target[key] = Map()
        elif key in target:
            del target[key]


def answer(hello: Json, objects: dict[int, Replica], request: Json) -> Json:
    op = request["op"]
    if op == "hello":
        return hello
    if op in ("new", "load"):
        objects[request["handle"]] = Replica(request["replica"])
    target = objects[request["handle"]]
    match op:
        case "new":
            return {}
        case "update":
            return {"delta": b64encode(target.update(request)).decode()}
        case "read":
            return {"value": target.root.to_py()}
        case "save":
            return {"state": b64encode(target.doc.get_update()).decode()}
        case "merge" | "load":
            target.doc.apply_update(b64decode(request.get("state") or request["delta"]))
            return {}
    return {"error": f"unknown op {op}"}


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1] not in HELLO:
        sys.exit(__doc__)
    objects: dict[int, Replica] = {}
    for line in sys.stdin.buffer:  # as bytes, since the protocol is UTF-8 in any locale
        request = json.loads(line.decode())
        print(json.dumps(answer(HELLO[sys.argv[1]], objects, request)), flush=True)


if __name__ == "__main__":
    main()
