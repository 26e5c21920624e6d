"""The requests to one replica, as calls of its object."""

from collections.abc import Awaitable, Mapping
from contextlib import ContextDecorator
from functools import partial
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from ._editing import is_undo_or_redo, undo_outcome
from ._errors import Refused
from ._profile import DELTAS, has, refuse_borrowed, refuse_hidden
from ._simulation.process import Process
from ._simulation.running import inside, running
from ._types import Network
from ._wire import judged, opaque

OUTCOME = {
    **dict.fromkeys(("delta", "mark"), opaque),
    **dict.fromkeys(("declined", "did", "effects", "guarded"), judged),
}
PLAIN_RESULTS = (type(None), dict, list, tuple, set, str, bytes, int)


class Replica:
    def __init__(
        self, cls: Any, profile: Mapping[str, Any], methods: set[str], request: dict[str, Any]
    ) -> None:
        self.cls, self.profile, self.methods = cls, profile, methods
        self.features = profile["features"]
        self.replica: str = request["replica"]
        self.process = Process(request["seed"], request["now"])
        self.needs_delta = not set(DELTAS).isdisjoint(self.features)
        self.read_too = [method for method in ("mirror", "broken") if method in methods]
        self.target: Any = None
        self.has_updated = False
        self.outbox: list[str] = []
        self.outcomes: list[dict[str, object]] = []

    def answer(self, op: str, request: dict[str, Any], now: int) -> dict[str, str]:
        self.process.clock.advance_to(now)
        try:  # As `inside` does, which would take longer than most requests.
            running.process = self.process
            fields = self._run(op, request)
        finally:
            running.process = None
        for refusal, _ in self.process.unawaited:
            raise refusal
        if self.outbox:
            fields["send"] = f"[{','.join(self.outbox)}]"
            self.outbox.clear()
        if self.outcomes:
            fields["told"], self.outcomes = judged(self.outcomes), []
        return fields

    def close(self) -> None:
        if callable(getattr(self.target, "close", None)):
            with inside(self.process):
                self._call("close")

    def _run(self, op: str, request: dict[str, Any]) -> dict[str, str]:
        match op:
            case "read":
                fields = {"value": judged(self._finished("read", self.target.read()))}
                for method in self.read_too:
                    fields[method] = judged(self._call(method))
                return fields
            case "update":
                needs_delta = self.needs_delta
                if is_undo_or_redo(self.features, request):
                    method = request["action"]
                    return outcome_fields(undo_outcome(self._call(method)), needs_delta, method)
                fields = outcome_fields(self._call("update", request), needs_delta)
                self._refuse_late_methods()
                return fields
            case "new" | "load":
                self._start(request)
            case "cursor":
                return {"cursor": opaque(self._call("cursor", request["index"]))}
            case "locate":
                return {"index": judged(self._call("locate", request["cursor"]))}
            case "save":
                return {"state": opaque(self._call("save"))}
            case "join-deltas":
                return {"delta": opaque(self._call("join_deltas", request["deltas"]))}
            case "merge" if "state" in request:
                self._call("merge", request["state"])
            case "merge" if "delta" in request:
                self._call("merge_delta" if self._has("merge_delta") else "merge", request["delta"])
            case "merge":
                self._call("merge_live", request["from"])
            case "compact":
                marks = [request.get("stable", {})] if "stable-compact" in self.features else []
                result = self._call("compact", *marks)
                refuse_uncalled(result)
                is_akin = isinstance(result, self.cls) or type(result) in self.cls.__mro__
                if is_akin and hasattr(result, "compact") and result is not self.target:
                    raise Refused("`compact` returns a new replica: it must change its own")
            case "connect" | "disconnect":
                self._call(op, request["peer"])
            case "receive":
                self._call("receive", request["from"], request["message"])
            case "tick":
                if self._has("tick"):
                    self._call("tick")
            case _:
                raise ValueError(f"unknown op `{op}`")
        return {}

    def _start(self, request: dict[str, Any]) -> None:
        def send(peer: str, message: object) -> None:
            self.outbox.append(opaque({"to": peer, "message": message}))

        def told(serial: int, outcome: str = "accepted") -> None:
            self.outcomes.append({"serial": serial, "outcome": outcome})

        rest = []
        if "sync" in self.features:
            place = request["members"], request["peers"], request.get("hub")
            rest.append(Network(*place, send, told))
        if "state" in request and "load" in self.methods:
            loaded = self.cls.load(self.replica, request["state"], *rest)
            require_finished(f"{self.cls.__name__}.load", loaded)
            if loaded is None:
                raise Refused(f"{self.cls.__name__}.load must return the restarted replica")
            # A hub may well be of another class, and so may whatever `__new__` makes.
            is_free = request.get("hub") == self.replica or self.cls.__new__ is not object.__new__
            if type(loaded) in self.cls.__mro__[1:] or not (
                is_free or isinstance(loaded, self.cls)
            ):
                raise Refused(
                    f"{self.cls.__name__}.load returns a {type(loaded).__name__}, so the class "
                    "would not be tested: make it a class method that calls `cls`"
                )
            self.target = loaded
        else:
            self.target = self.cls(self.replica, *rest)
            if "state" in request:
                self._call("merge", request["state"])
        refuse_hidden(self.target, self.methods)
        refuse_borrowed(self.cls, self.target, self.methods)

    def _refuse_late_methods(self) -> None:
        """Such as a view that is bound at the first update."""
        fields = getattr(self.target, "__dict__", {})
        if not self.has_updated and ("compact" in fields or "mirror" in fields):
            refuse_hidden(self.target, self.methods)
        self.has_updated = True

    def _has(self, method: str) -> bool:
        """A field that comes to hide a method makes its call fail."""
        member = getattr(self.target, method, None)
        return callable(member) or (member is not None and has(self.cls, method))

    def _call(self, method: str, *args: object) -> Any:
        return self._finished(method, getattr(self.target, method)(*args))

    def _finished(self, method: str, result: object) -> Any:
        if not isinstance(result, PLAIN_RESULTS):
            require_finished(f"{self.cls.__name__}.{method}", result)
        return result


def require_finished(method: str, result: object) -> None:
    """Behind a decorator, only its result shows that a function is async, or a generator."""
    if isinstance(result, CoroutineType):
        result.close()  # Or Python would warn of it too.
    if isinstance(result, Awaitable | AsyncGeneratorType):
        raise Refused(f"{method} is async, and nothing would await it")
    if isinstance(result, GeneratorType):
        raise Refused(f"{method} is a generator, and nothing would run it")


def refuse_uncalled(result: Any) -> None:
    """Of `compact`, from which nothing else would show that its work was not done."""
    if hasattr(type(result), "compact"):  # It returns itself, for a chain of calls.
        return
    if callable(result) and (name := getattr(result, "__name__", None)):
        raise Refused(f"`compact` returns the function `{name}`, which would never run: call it")
    if isinstance(result, partial | ContextDecorator | map | filter):
        raise Refused("`compact` returns work that would never run: do it before returning")
    if hasattr(type(result), "add_done_callback") and not result.done():
        raise Refused("`compact` returns a future, and nothing would wait for it: call `result`")


def outcome_fields(outcome: object, needs_delta: bool, method: str = "update") -> dict[str, str]:
    if outcome is None:
        if not needs_delta:
            return {}
        outcome = {}
    if not (isinstance(outcome, Mapping) and outcome.keys() <= OUTCOME.keys()):
        plain = "None" if method == "update" else "a bool, None"
        raise TypeError(
            f"`{method}` must return {plain}, or a dict with some of: {', '.join(OUTCOME)}"
        )
    if needs_delta and "delta" not in outcome and not outcome.get("declined"):
        raise TypeError(f'under a feature for deltas, `{method}` must return {{"delta": ...}}')
    return {name: OUTCOME[name](value) for name, value in outcome.items()}
