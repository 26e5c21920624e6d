"""A crdtkit adapter for a sync layer: replicas send their own messages, and crdtkit is the network.

Run it with:  crdtkit run --adapter 'python3 adapter.py'
Stdout carries the protocol, so print your own messages to stderr.
"""

import json
import sys
from typing import Any

HELLO = {
    "name": "Python synced set",
    "spec": "or-set",
    "features": ["load", "sync"],
    "sync": {"link": "connection", "topologies": ["mesh", "star", "chain"], "causal": True},
}


class Replica:
    """An observed-remove set that syncs its log. Put your own system here, and its spec in HELLO.

    Each end of a new connection says what it has. The other sends the rest, and then all it learns.
    """

    def __init__(self, replica: str, disk: list[Any]) -> None:
        self.replica = replica
        self.log: list[Any] = []  # causes before their effects
        self.clock: dict[str, int] = {}  # how many changes of each replica are in the log
        self.adds: dict[str, str] = {}  # the element of each add that still counts, by its id
        self.followers: list[str] = []  # the peers that are past the handshake
        self.outbox: list[Any] = []
        self.learn(disk, replica)

    def send(self, peer: str, message: Any) -> None:
        self.outbox.append({"to": peer, "message": message})

    def learn(self, changes: list[Any], source: str) -> None:
        news = lacking(self.clock, changes)
        for change in news:
            self.log.append(change)
            self.clock[change["by"]] = change["count"]
            for add in change["drops"]:
                self.adds.pop(add, None)
            if change["action"] == "add":
                self.adds[f"{change['by']}:{change['count']}"] = change["element"]
        for peer in self.followers:
            if news and peer != source:
                self.send(peer, {"changes": news})

    def update(self, request: dict[str, Any]) -> None:
        change = {
            "by": self.replica,
            "count": self.clock.get(self.replica, 0) + 1,
            "action": request["action"],
            "element": request["element"],
            "drops": [add for add, element in self.adds.items() if element == request["element"]],
        }
        self.learn([change], self.replica)

    def read(self) -> Any:
        return sorted(set(self.adds.values()))

    def save(self) -> Any:
        """What is on disk, which is all that a restart keeps."""
        return self.log

    def connect(self, peer: str) -> None:
        self.send(peer, {"have": self.clock})

    def disconnect(self, peer: str) -> None:
        self.followers = [other for other in self.followers if other != peer]

    def receive(self, peer: str, message: Any) -> None:
        if "have" in message:
            self.followers.append(peer)
            self.send(peer, {"changes": lacking(message["have"], self.log)})
        else:
            self.learn(message["changes"], peer)

    def tick(self) -> None:
        """Advance your timers here, such as for retries. Use no other clock."""


def lacking(clock: dict[str, int], changes: list[Any]) -> list[Any]:
    return [change for change in changes if change["count"] > clock.get(change["by"], 0)]


def answer(objects: dict[int, Replica], request: dict[str, Any]) -> dict[str, Any]:
    op = request["op"]
    if op == "hello":
        return HELLO
    if op in ("new", "load"):
        # The request also lists the `members` and this one's `peers`, and names a star's `hub`.
        objects[request["handle"]] = Replica(request["replica"], request.get("state", []))
    target = objects[request["handle"]]
    if op == "read":
        return {"value": target.read()}
    if op == "save":
        return {"state": target.save()}
    if op == "update":
        target.update(request)
    elif op == "connect":
        target.connect(request["peer"])
    elif op == "disconnect":
        target.disconnect(request["peer"])
    elif op == "receive":
        target.receive(request["from"], request["message"])
    elif op == "tick":
        target.tick()
    elif op not in ("new", "load"):
        return {"error": f"unknown op {op}"}
    send, target.outbox = target.outbox, []
    return {"send": send}


if __name__ == "__main__":
    objects: dict[int, Replica] = {}
    for line in sys.stdin.buffer:  # as bytes, since the protocol is UTF-8 in any locale
        request = json.loads(line.decode())
        sys.stdout.write(json.dumps(answer(objects, request)) + "\n")
        sys.stdout.flush()
