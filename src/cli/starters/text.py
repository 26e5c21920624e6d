"""A crdtkit adapter: one JSON request per line in, one JSON reply per line out.

Run it with:  crdtkit run --adapter 'python3 adapter.py'
Stdout carries the protocol, so print your own messages to stderr.
"""

import json
import sys
from collections import deque
from typing import Any

HELLO = {"name": "Python text", "spec": "text", "features": ["load", "astral", "forward-runs"]}

# Time, replica, character. The first two are its id; a deleted character stays, as "".
Item = tuple[int, str, str]


class Replica:
    """A replicated growable array (RGA). Put your own type here, and its promises in HELLO."""

    def __init__(self, replica: str) -> None:
        self.replica = replica
        self.items: list[Item] = []  # in the order of the text

    def update(self, request: dict[str, Any]) -> None:
        index = request["index"]  # in code points, as Python counts too
        shown = [at for at, item in enumerate(self.items) if item[2]]
        if request["action"] == "insert":
            at = shown[index - 1] + 1 if index else 0
            now = max((item[0] for item in self.items), default=0) + 1
            self.items[at:at] = [(now + n, self.replica, c) for n, c in enumerate(request["text"])]
        else:
            for at in shown[index : index + request["count"]]:
                time, replica, _ = self.items[at]
                self.items[at] = (time, replica, "")

    def read(self) -> Any:
        return "".join(item[2] for item in self.items)

    def save(self) -> Any:
        # The same on replicas that agree, so `crdtkit explore` recognizes a state that it has met.
        return self.items

    def merge(self, state: Any) -> None:
        # Where the two sides differ, the greater id goes first. What was typed after that
        # character has a greater id still, so a run stays in one piece.
        ours, theirs = deque(self.items), deque(map(tuple, state))
        self.items = []
        while ours and theirs:
            if ours[0][:2] == theirs[0][:2]:
                self.items.append(min(ours.popleft(), theirs.popleft()))  # "" wins
            else:
                self.items.append((ours if ours[0] > theirs[0] else theirs).popleft())
        self.items += ours + theirs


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
