HELLO = {"name": "Python text", "spec": "text", "features": ["load", "astral"]}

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

    def load(self, state: Any) -> None:
        """After a restart, a new replica gets what it had saved."""
        self.merge(state)

    def merge(self, state: Any) -> None:
        # Where the two sides differ, the greater id goes first. What was typed after that
        # character has a greater id still, so a run stays in one piece.
        ours, theirs = self.items[::-1], [tuple(item) for item in reversed(state)]
        self.items = []
        while ours and theirs:
            if ours[-1][:2] == theirs[-1][:2]:
                self.items.append(min(ours.pop(), theirs.pop()))  # "" wins
            else:
                self.items.append((ours if ours[-1] > theirs[-1] else theirs).pop())
        self.items += reversed(ours + theirs)
