import crdtkit


class MySet:
    profile = crdtkit.Profile(spec="or-set", features=["load"])

    def __init__(self, replica: str) -> None:
        self.replica = replica
        self.adds: dict[str, str] = {}  # each add's element, under a unique tag
        self.removed: set[str] = set()

    def update(self, update: crdtkit.Update) -> None:
        if update["action"] == "add":
            self.adds[f"{self.replica}:{len(self.adds)}"] = update["element"]
        else:
            self.removed |= {tag for tag in self.adds if self.adds[tag] == update["element"]}

    def read(self) -> set[str]:
        return {self.adds[tag] for tag in self.adds.keys() - self.removed}

    def save(self) -> tuple[dict[str, str], list[str]]:
        return self.adds, sorted(self.removed)

    def merge(self, state: tuple[dict[str, str], list[str]]) -> None:
        self.adds |= state[0]
        self.removed |= set(state[1])


if __name__ == "__main__":
    crdtkit.serve(MySet)
