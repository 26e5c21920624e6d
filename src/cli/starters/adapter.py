"""A crdtkit adapter: one JSON request per line in, one JSON reply per line out.

Run it with:  crdtkit run --adapter 'python3 adapter.py'
Stdout carries the protocol, so print your own messages to stderr.
"""

import json
import sys
from typing import Any

HELLO = {"name": "Python OR-Set", "spec": "or-set", "features": ["load"]}


class Replica:
    """An observed-remove set. Put your own type here, and its spec in HELLO."""

    def __init__(self, replica: str) -> None:
        self.replica = replica
        self.clock: dict[str, int] = {}  # how many adds of each replica were seen
        self.adds: set[tuple[str, int, str]] = set()  # replica, count, element

    def update(self, request: dict[str, Any]) -> None:
        element = request["element"]
        self.adds = {add for add in self.adds if add[2] != element}
        if request["action"] == "add":
            self.clock[self.replica] = self.clock.get(self.replica, 0) + 1
            self.adds.add((self.replica, self.clock[self.replica], element))

    def read(self) -> Any:
        return sorted({add[2] for add in self.adds})

    def save(self) -> Any:
        # Sorted, so that `crdtkit explore` recognizes a state that it has met.
        return {"clock": dict(sorted(self.clock.items())), "adds": sorted(self.adds)}

    def merge(self, state: Any) -> None:
        clock, adds = state["clock"], set(map(tuple, state["adds"]))
        # An add that one side has seen but no longer holds was removed there.
        self.adds = {a for a in self.adds if a in adds or a[1] > clock.get(a[0], 0)}
        self.adds |= {a for a in adds if a[1] > self.clock.get(a[0], 0)}
        for replica, count in clock.items():
            self.clock[replica] = max(count, self.clock.get(replica, 0))


def answer(objects: dict[int, Replica], request: dict[str, Any]) -> dict[str, Any]:
    op = request["op"]
    if op == "hello":
        return HELLO
    if op in ("new", "load"):
        objects[request["handle"]] = Replica(request["replica"])
    target = objects[request["handle"]]
    if op == "read":
        return {"value": target.read()}
    if op == "save":
        return {"state": target.save()}
    if op == "update":
        target.update(request)
    elif op in ("merge", "load"):
        target.merge(request["state"])
    elif op != "new":
        return {"error": f"unknown op {op}"}
    return {}


if __name__ == "__main__":
    objects: dict[int, Replica] = {}
    for line in sys.stdin.buffer:  # as bytes, since the protocol is UTF-8 in any locale
        request = json.loads(line.decode())
        sys.stdout.write(json.dumps(answer(objects, request)) + "\n")
        sys.stdout.flush()
