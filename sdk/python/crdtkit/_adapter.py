"""The adapter protocol, answered by calling a class."""

import json
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ._profile import DELTAS, hello
from ._types import Crdt, Network
from ._wire import decode, judged, opaque, record

OUTCOME = {"delta": opaque, "mark": opaque, "declined": judged, "did": judged, "effects": judged}
PLUMBING = (Path(__file__).parent, Path(json.__file__).parent)


class Adapter:
    """The objects of one conversation with the harness."""

    def __init__(self, cls: Any, on_error: Callable[[str, BaseException], None]) -> None:
        self.cls = cls
        self.hello = hello(cls)
        self.features = self.hello.get("features", ())
        self.has_deltas = any(feature in self.features for feature in DELTAS)
        self.on_error = on_error
        self.objects: dict[int, Any] = {}
        self.outboxes: dict[int, list[str]] = {}

    def answer(self, line: bytes) -> bytes:
        try:
            reply = self._reply(decode(line))
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in a Rust extension is no Exception.
            summary = _summary(error)
            self.on_error(summary, error)
            reply = judged({"error": summary})
        return reply.encode() + b"\n"

    def close(self) -> None:
        for handle in list(self.objects):
            self._drop(handle)

    def _reply(self, request: dict[str, Any]) -> str:
        op = request.pop("op")
        if op == "hello":
            return judged(self.hello)
        handle = request.pop("handle")
        if op in ("new", "load"):
            self._open(handle, request)
            fields = {}
        else:
            fields = self._call(self.objects[handle], op, request)
        if outbox := self.outboxes[handle]:
            fields["send"] = f"[{','.join(outbox)}]"
            outbox.clear()
        return record(**fields)

    def _drop(self, handle: int) -> None:
        if hasattr(old := self.objects.pop(handle, None), "close"):
            old.close()

    def _open(self, handle: int, request: dict[str, Any]) -> None:
        self._drop(handle)
        outbox = self.outboxes[handle] = []

        def send(peer: str, message: object) -> None:
            outbox.append(opaque({"to": peer, "message": message}))

        replica, rest = request["replica"], []
        if "sync" in self.features:
            rest.append(Network(request["members"], request["peers"], request.get("hub"), send))
        if "state" in request and hasattr(self.cls, "load"):
            self.objects[handle] = self.cls.load(replica, request["state"], *rest)
            if self.objects[handle] is None:
                raise TypeError("`load` must be a class method that returns the replica")
        else:
            self.objects[handle] = self.cls(replica, *rest)
            if "state" in request:
                self.objects[handle].merge(request["state"])

    def _call(self, target: Any, op: str, request: dict[str, Any]) -> dict[str, str]:
        match op:
            case "update":
                return _outcome(target.update(request), self.has_deltas)
            case "read" if self.hello.get("invariants"):
                return {"value": judged(target.read()), "broken": judged(target.broken())}
            case "read":
                return {"value": judged(target.read())}
            case "save":
                return {"state": opaque(target.save())}
            case "join-deltas":
                return {"delta": opaque(target.join_deltas(request["deltas"]))}
            case "merge" if "state" in request:
                target.merge(request["state"])
            case "merge" if "delta" in request:
                getattr(target, "merge_delta", target.merge)(request["delta"])
            case "merge":
                target.merge_live(self.objects[request["from"]])
            case "compact" if "stable-compact" in self.features:
                target.compact(request.get("stable", {}))
            case "compact":
                target.compact()
            case "connect" | "disconnect":
                getattr(target, op)(request["peer"])
            case "receive":
                target.receive(request["from"], request["message"])
            case "tick":
                if hasattr(target, "tick"):
                    target.tick()
            case _:
                raise ValueError(f"unknown op `{op}`")
        return {}


def _outcome(outcome: object, needs_delta: bool) -> dict[str, str]:
    if outcome is None:
        outcome = {}
    if not (isinstance(outcome, Mapping) and outcome.keys() <= OUTCOME.keys()):
        raise TypeError(f"`update` must return None, or a dict with some of: {', '.join(OUTCOME)}")
    if needs_delta and "delta" not in outcome and not outcome.get("declined"):
        raise TypeError('under a feature for deltas, `update` must return {"delta": ...}')
    return {name: OUTCOME[name](value) for name, value in outcome.items()}


def _summary(error: BaseException) -> str:
    """The error, with its innermost line outside this package and the encoder that it calls."""
    summary = f"{type(error).__name__}: {error}"
    for place in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(place.filename)
        if file.parent not in PLUMBING:
            return f"{summary} ({file.name}:{place.lineno})"
    return summary


def serve(cls: type[Crdt]) -> None:
    """Acts as an adapter on stdin and stdout until the input ends.

    From now on, what the process prints goes to stderr, even from C code or a child.
    """
    adapter = Adapter(cls, lambda _, error: traceback.print_exception(error))
    with open(os.dup(1), "wb") as replies:
        os.dup2(2, 1)
        sys.stdout.flush()  # What imports have printed is most often still in the buffer.
        sys.stdout = sys.stderr
        for line in sys.stdin.buffer:
            replies.write(adapter.answer(line))
            replies.flush()
    adapter.close()
