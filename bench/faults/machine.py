"""The Hypothesis peer: a state machine that holds three replicas to crdtkit's specifications.

usage: machine.py SPEC FAULT SEED

It calls the subject in its own process, and hands over states with no JSON in between. If it finds
a fault it prints `steps: N` and exits 1.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from subjects import SUBJECTS, Json

spec, fault, seed_text = sys.argv[1:]
subject = SUBJECTS[spec]
NAMES = ["r01", "r02", "r03"]


class Event(NamedTuple):
    number: int
    replica: str
    update: dict[str, Any]
    past: frozenset[int]


def or_set(events: list[Event]) -> Json:
    removed = {
        (number, event.update["element"])
        for event in events
        if event.update["action"] == "remove"
        for number in event.past
    }
    adds = {(it.number, it.update["element"]) for it in events if it.update["action"] == "add"}
    return sorted({element for _, element in adds - removed})


def pn_counter(events: list[Event]) -> Json:
    signs = {"increment": 1, "decrement": -1}
    return sum(signs[event.update["action"]] * event.update["amount"] for event in events)


def lww_register(events: list[Event]) -> Json:
    last = max(events, key=lambda event: (event.update["timestamp"], event.replica), default=None)
    return last and last.update["value"]


def mv_register(events: list[Event]) -> Json:
    followed = set[int]().union(*(event.past for event in events))
    return sorted(event.update["value"] for event in events if event.number not in followed)


def updates(actions: list[str], **fields: st.SearchStrategy[Any]) -> st.SearchStrategy[Any]:
    return st.fixed_dictionaries({"action": st.sampled_from(actions), **fields})


oracle, update_strategy = {
    "or-set": (or_set, updates(["add", "remove"], element=st.sampled_from("abc"))),
    "pn-counter": (pn_counter, updates(["increment", "decrement"], amount=st.integers(1, 1000))),
    "lww-register": (lww_register, updates(["write"], tick=st.integers(1, 3))),
    "mv-register": (mv_register, updates(["write"])),
}[spec]
replicas = st.sampled_from(NAMES)


def only_with(feature: str, decorator: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A rule that the subject lacks is no rule, so no draw is wasted on it."""
    return decorator if feature in subject.features else lambda method: method


class Gossip(RuleBasedStateMachine):
    def __init__(self) -> None:
        super().__init__()
        self.objects = {name: subject(name, fault) for name in NAMES}
        self.seen = dict.fromkeys(NAMES, frozenset[int]())
        self.clocks = dict.fromkeys(NAMES, 0)
        self.events: list[Event] = []
        # States and deltas that may arrive late, often or never, each with the updates in it.
        self.messages: list[tuple[Json, frozenset[int]]] = []

    def has_gap(self, replica: str) -> bool:
        seen = self.seen[replica]
        return any(not self.events[number].past <= seen for number in seen)

    @rule(replica=replicas, update=update_strategy)
    def update(self, replica: str, update: dict[str, Any]) -> None:
        if self.has_gap(replica):
            return
        number = len(self.events)
        self.clocks[replica] += update.get("tick", 0)
        update = {**update, "value": f"v{number}", "timestamp": self.clocks[replica]}
        self.events.append(Event(number, replica, update, self.seen[replica]))
        self.seen[replica] |= {number}
        delta = self.objects[replica].update(update)
        if delta is not None:
            self.messages.append((delta, frozenset([number])))

    @rule(replica=replicas)
    def send(self, replica: str) -> None:
        self.messages.append((self.objects[replica].save(), self.seen[replica]))

    @precondition(lambda self: self.messages)
    @rule(replica=replicas, pick=st.integers(0, 99))
    def deliver(self, replica: str, pick: int) -> None:
        state, holds = self.messages[pick % len(self.messages)]
        self.objects[replica].merge(state)
        self.seen[replica] |= holds

    @rule(replica=replicas, source=replicas)
    def merge(self, replica: str, source: str) -> None:
        self.objects[replica].merge(self.objects[source].save())
        self.seen[replica] |= self.seen[source]

    @rule(replica=replicas)
    def restart(self, replica: str) -> None:
        state = self.objects[replica].save()
        self.objects[replica] = subject(replica, fault)
        self.objects[replica].load(state)

    @only_with("compact", rule(replica=replicas))
    def compact(self, replica: str) -> None:
        self.objects[replica].compact()

    @invariant()
    def reads_as_specified(self) -> None:
        for replica, seen in self.seen.items():
            if not self.has_gap(replica):
                expected = oracle([self.events[number] for number in seen])
                assert self.objects[replica].read() == expected


# It does only what is timed: no database, no second bug and no explanation.
SETTINGS = settings(
    max_examples=1_000_000,
    database=None,
    deadline=None,
    phases=[Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)

try:
    run_state_machine_as_test(seed(int(seed_text))(Gossip), settings=SETTINGS)
except (AssertionError, ValueError, SystemExit) as error:
    notes = getattr(error, "__notes__", [])
    steps = [note for note in notes if "state." in note and "replica=" in note]
    print(*steps, f"steps: {len(steps)}", sep="\n")
    sys.exit(1)
