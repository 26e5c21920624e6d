"""Four small CRDTs, each with faults that a name switches on. subjects.js is the same code."""

from typing import Any

Json = Any


class Subject:
    spec: str
    features: tuple[str, ...] = ("load", "delta")

    def __init__(self, replica: str, fault: str) -> None:
        self.replica, self.fault = replica, fault

    def update(self, update: dict[str, Any]) -> Json:
        """Returns the delta, which has the shape of a state."""
        raise NotImplementedError

    def read(self) -> Json:
        raise NotImplementedError

    def save(self) -> Json:
        raise NotImplementedError

    def merge(self, state: Json) -> None:
        raise NotImplementedError

    def load(self, state: Json) -> None:
        self.merge(state)

    def compact(self) -> None:
        pass


class OrSet(Subject):
    spec = "or-set"
    features = ("load", "delta", "compact")

    def __init__(self, replica: str, fault: str) -> None:
        super().__init__(replica, fault)
        self.count = 0
        self.live: dict[str, str] = {}
        self.dead: dict[str, bool] = {}  # in the order of their deaths

    def update(self, update: dict[str, Any]) -> Json:
        element = update["element"]
        tags = [tag for tag, held in self.live.items() if held == element]
        if update["action"] == "remove":
            self.merge({"live": {}, "dead": tags})
            if self.fault == "delta-names-one-tag":
                tags = tags[-1:]
            return {"live": {}, "dead": tags}
        if tags and self.fault == "skips-repeated-add":
            return {"live": {}, "dead": []}
        self.count += 1
        tag = f"{self.replica}:{self.count}"
        self.live[tag] = element
        return {"live": {tag: element}, "dead": []}

    def read(self) -> Json:
        return sorted(set(self.live.values()))

    def save(self) -> Json:
        dead = [] if self.fault == "saves-no-tombstones" else list(self.dead)
        return {"live": dict(self.live), "dead": dead, "count": self.count}

    def merge(self, state: Json) -> None:
        for tag, element in state["live"].items():
            if tag not in self.dead:
                self.live[tag] = element
            elif self.fault == "error-on-stale-add":
                raise ValueError(f"{tag} was removed")
        for tag in state["dead"]:
            is_early = tag not in self.live and tag not in self.dead and "count" not in state
            if is_early and self.fault == "drops-early-removes":
                continue
            if is_early and self.fault == "exit-on-early-remove":
                raise SystemExit(f"{tag} is unknown")
            self.live.pop(tag, None)
            self.dead[tag] = True

    def load(self, state: Json) -> None:
        self.merge(state)
        self.count = state["count"]
        if self.fault == "restart-reuses-tags":
            own = [tag for tag in self.live if tag.startswith(f"{self.replica}:")]
            self.count = max((int(tag.partition(":")[2]) for tag in own), default=0)

    def compact(self) -> None:
        if self.fault == "compacts-tombstones":
            self.dead = {}
        if self.fault == "keeps-8-tombstones":
            self.dead = dict.fromkeys(list(self.dead)[-8:], True)


class PnCounter(Subject):
    spec = "pn-counter"

    def __init__(self, replica: str, fault: str) -> None:
        super().__init__(replica, fault)
        self.totals: dict[str, list[int]] = {}

    def update(self, update: dict[str, Any]) -> Json:
        totals = list(self.totals.get(self.replica, [0, 0]))
        totals[update["action"] == "decrement"] += update["amount"]
        self.totals[self.replica] = totals
        return {self.replica: totals}

    def read(self) -> Json:
        return sum(up - down for up, down in self.totals.values())

    def save(self) -> Json:
        if self.fault == "saves-12-bits":
            return {who: [up % 4096, down % 4096] for who, (up, down) in self.totals.items()}
        return dict(self.totals)

    def merge(self, state: Json) -> None:
        for who, (up, down) in state.items():
            ours = self.totals.get(who, [0, 0])
            if self.fault == "newer-by-increments" and up >= ours[0]:
                self.totals[who] = [up, down]
            else:
                self.totals[who] = [max(up, ours[0]), max(down, ours[1])]


class LwwRegister(Subject):
    spec = "lww-register"

    def __init__(self, replica: str, fault: str) -> None:
        super().__init__(replica, fault)
        self.write: list[Any] = [0, "", None]  # timestamp, replica, value

    def update(self, update: dict[str, Any]) -> Json:
        write = [update["timestamp"], self.replica, update["value"]]
        if self.fault == "local-write-wins":
            self.write = write
        self.merge(write)
        return write

    def read(self) -> Json:
        return self.write[2]

    def save(self) -> Json:
        return self.write

    def merge(self, state: Json) -> None:
        compared = 1 if self.fault == "tie-keeps-local" else 2
        if state[:compared] > self.write[:compared]:
            self.write = state


class MvRegister(Subject):
    spec = "mv-register"
    features = ("load",)

    def __init__(self, replica: str, fault: str) -> None:
        super().__init__(replica, fault)
        self.clock: dict[str, int] = {}
        self.writes: list[list[Any]] = []  # replica, count, value

    def update(self, update: dict[str, Any]) -> Json:
        self.clock[self.replica] = self.clock.get(self.replica, 0) + 1
        self.writes = [[self.replica, self.clock[self.replica], update["value"]]]

    def read(self) -> Json:
        return sorted(write[2] for write in self.writes)

    def save(self) -> Json:
        return {"clock": dict(self.clock), "writes": self.writes}

    def merge(self, state: Json) -> None:
        clock, theirs = state["clock"], state["writes"]
        kept = [write for write in self.writes if write in theirs or self.is_new(write, clock)]
        self.writes = kept + [write for write in theirs if self.is_new(write, self.clock)]
        if self.fault == "keeps-2-siblings":
            self.writes = self.writes[:2]
        for who, count in clock.items():
            self.clock[who] = max(count, self.clock.get(who, 0))

    def is_new(self, write: list[Any], clock: dict[str, int]) -> bool:
        count, seen = write[1], clock.get(write[0], 0)
        return str(count) > str(seen) if self.fault == "compares-as-text" else bool(count > seen)


SUBJECTS: dict[str, type[Subject]] = {
    subject.spec: subject for subject in (OrSet, PnCounter, LwwRegister, MvRegister)
}
