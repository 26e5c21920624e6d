"""The adapter protocol, answered by the replicas of a class."""

import contextlib
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any

from . import _profile
from ._errors import Refused, is_the_runners, summary
from ._replica import Replica
from ._types import Crdt
from ._wire import decode, judged, record


class Adapter(contextlib.ExitStack):
    """Within its `with` block, it has replicas, which it closes at the end."""

    def __init__(self, cls: type, on_error: Callable[[BaseException], None] = lambda _: None):
        super().__init__()
        self.on_error = on_error
        self.errors: dict[str, BaseException] = {}
        """The first exception of each kind that failed a request, by its summary."""
        self.replicas: dict[int, Replica] = {}
        self.hello = _profile.hello(cls)
        self.cls, self.methods = cls, _profile.require_methods(cls, self.hello)

    def __enter__(self) -> "Adapter":
        self.callback(self._drop_all)
        return self

    def answer(self, request: dict[str, Any]) -> bytes:
        __tracebackhide__ = True
        try:
            reply = self._reply(request)
        except Refused as error:
            reply = judged({"error": str(error), "fatal": True})
        except BaseException as error:
            if is_the_runners(error):
                raise
            self.errors.setdefault(text := summary(error), error)
            self.on_error(error)
            reply = judged({"error": text})
        return reply.encode() + b"\n"

    def _reply(self, request: dict[str, Any]) -> str:
        op = request.pop("op")
        if op == "hello":
            self._drop_all()
            return judged(self.hello)
        handle = request.pop("handle")
        if op in ("new", "load"):
            if old := self.replicas.pop(handle, None):
                old.close()
            self.replicas[handle] = Replica(self.cls, self.hello, self.methods, request)
        elif op == "merge" and "from" in request:
            request["from"] = self.replicas[request["from"]].target
        return record(**self.replicas[handle].answer(op, request))

    def _drop_all(self) -> None:
        with contextlib.ExitStack() as closing:
            while self.replicas:
                closing.callback(self.replicas.popitem()[1].close)


def serve(cls: type[Crdt]) -> None:
    """Acts as an adapter on stdin and stdout until the input ends.

    From now on, what the process prints goes to stderr, even from C code or a child.
    """
    adapter = Adapter(cls, traceback.print_exception)
    with open(os.dup(1), "wb") as replies:
        os.dup2(2, 1)
        sys.stdout.flush()  # What imports have printed is most often still in the buffer.
        sys.stdout = sys.stderr
        with adapter:
            for line in sys.stdin.buffer:
                replies.write(adapter.answer(decode(line)))
                replies.flush()
