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

    def load(self, state: Any) -> None:
        """After a restart, a new replica gets what it had saved."""
        self.merge(state)

    def merge(self, state: Any) -> None:
        clock, adds = state["clock"], set(map(tuple, state["adds"]))
        # An add that one side has seen but no longer holds was removed there.
        self.adds = {a for a in self.adds if a in adds or a[1] > clock.get(a[0], 0)}
        self.adds |= {a for a in adds if a[1] > self.clock.get(a[0], 0)}
        for replica, count in clock.items():
            self.clock[replica] = max(count, self.clock.get(replica, 0))
