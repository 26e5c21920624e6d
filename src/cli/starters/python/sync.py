# A sync layer sends its own messages, and crdtkit is only the network. The requests `new` and
# `load` also list the `members` and this replica's `peers`, and name a star's `hub`.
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

    def __init__(self, replica: str) -> None:
        self.replica = replica
        self.log: list[Any] = []  # causes before their effects
        self.clock: dict[str, int] = {}  # how many changes of each replica are in the log
        self.adds: dict[str, str] = {}  # the element of each add that still counts, by its id
        self.followers: list[str] = []  # the peers that are past the handshake
        self.outbox: list[Any] = []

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

    def load(self, disk: list[Any]) -> None:
        self.learn(disk, self.replica)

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
