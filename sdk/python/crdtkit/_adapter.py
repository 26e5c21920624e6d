"""The adapter protocol, answered by the replicas of a class."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable
from io import BufferedIOBase
from types import CodeType
from typing import TYPE_CHECKING, Any, cast

from . import _profile
from ._errors import Refused, is_the_runners, summary
from ._replica import Replica
from ._replies import Replies
from ._simulation import process
from ._simulation.running import outside
from ._stack import Stack
from ._types import Crdt
from ._wire import batches, decode, judged, record

if TYPE_CHECKING:
    from ._explainer import Explainer
    from ._stack_replica import StackReplica

SPOILT = '{"error":"an earlier call failed"}'
FUNCTION = 0x1  # A flag of its code.
served: list[str] = []
"""The name of the class that this process has served."""


class Adapter(contextlib.ExitStack):
    """Within its `with` block, globals such as the clock are routed to the running replica."""

    def __init__(self, cls: type, on_error: Callable[[BaseException], None] = lambda _: None):
        super().__init__()
        self.cls, self.on_error = cls, on_error
        self.explainer: Explainer | None = None
        """Only in the final replay of a failure."""
        self.errors: dict[str, BaseException] = {}
        """The first exception of each kind that failed a request, by its summary."""
        self.uncaught: dict[str, BaseException] = {}
        """The same for those that ended a task of a stack, which a real process outlives."""
        self.replicas: dict[int, Replica | StackReplica] = {}
        self.takes_batches = False
        self.kept: dict[int, str] = {}
        """States and deltas as JSON, so that each delivery decodes a copy of its own."""
        self.is_spoilt = False
        """Whether nothing is served until the next `hello`."""
        self.simulations = [process.installed]
        self.create: Callable[[dict[str, Any]], Replica | StackReplica]
        if isinstance(cls, type) and issubclass(cls, Stack):
            # Other classes start sooner without asyncio.
            from . import _stack_replica as stack
            from ._simulation import stack_process

            self.hello = stack.hello(cls)
            self.simulations.append(stack_process.installed)
            self.create = lambda new: stack.StackReplica(cls, self.hello, new, self._on_uncaught)
        else:
            self.hello = _profile.hello(cls)
            methods = _profile.require_methods(cls, self.hello)
            self.create = lambda new: Replica(cls, self.hello, methods, new)

    def __enter__(self) -> "Adapter":
        for installed in self.simulations:
            self.enter_context(installed())
        self.callback(self._drop_all)
        return self

    def answer(self, request: dict[str, Any]) -> str:
        __tracebackhide__ = True
        if self.explainer is None and "explain" not in request:
            return self._answer(request)
        if request["op"] in ("hello", "new", "load") and "explain" not in request:
            self.explainer = None
            return self._answer(request)
        from ._explainer import Explainer  # A green run does without.

        self.explainer = self.explainer or Explainer(self.cls)
        handle = request["handle"]
        with self.explainer.listening(request):
            reply = self._answer(request)
        return self.explainer.explain(handle, reply)

    def _answer(self, request: dict[str, Any]) -> str:
        __tracebackhide__ = True
        if self.is_spoilt and request["op"] != "hello":
            return SPOILT
        try:
            if request["op"] == "read":  # Half of all requests, and they need nothing else.
                replica = self.replicas[request["handle"]]
                return record(replica.answer("read", request, request.get("now", 0)))
            return self._reply(request)
        except Refused as error:
            reply = judged({"error": str(error), "fatal": True})
        except BaseException as error:
            if is_the_runners(error):
                raise
            self.errors.setdefault(text := summary(error), error)
            self.on_error(error)
            reply = judged({"error": text})
        self.is_spoilt = self.takes_batches  # Later requests may name a state that was never kept.
        return reply

    def _reply(self, request: dict[str, Any]) -> str:
        op = request.pop("op")
        if op == "hello":
            self._drop_all()
            self.takes_batches, self.is_spoilt = "batches" in request, False
            return judged({**self.hello, "batches": True} if self.takes_batches else self.hello)
        handle, keep_as = request.pop("handle"), request.pop("keep-as", None)
        if "kept-state" in request:
            request["state"] = decode(self.kept[request["kept-state"]])
        elif "kept-delta" in request:
            request["delta"] = decode(self.kept[request["kept-delta"]])
        if op in ("new", "load"):
            if old := self.replicas.pop(handle, None):
                if op == "load" and old.replica == request["replica"]:
                    # It may have slept past `now`, and a clock never goes back.
                    request["now"] = max(request["now"], old.process.clock.now)
                old.close()
            self.replicas[handle] = self.create(request)
        elif op == "merge" and "from" in request:
            request["from"] = self.replicas[request["from"]].target
        fields = self.replicas[handle].answer(op, request, request.pop("now", 0))
        if keep_as is not None:
            self.kept[keep_as] = fields.get("state") or fields.get("delta", "null")
        return record(fields)

    def _drop_all(self) -> None:
        with contextlib.ExitStack() as closing:
            while self.replicas:
                closing.callback(self.replicas.popitem()[1].close)

    def _on_uncaught(self, error: BaseException) -> None:
        with outside():
            is_told = isinstance(error, Refused) or is_the_runners(error)
            if not is_told and (text := summary(error)) not in self.uncaught:
                self.uncaught[text] = error
                self.on_error(error)


def _print_exception(error: BaseException) -> None:
    sys.__excepthook__(type(error), error, error.__traceback__)


@functools.cache
def _take_stdout() -> int:
    """Returns its descriptor, and sends all prints to stderr."""
    descriptor = os.dup(1)
    os.dup2(2, 1)
    sys.stdout.flush()  # What imports have printed is most often still in the buffer.
    sys.stdout = sys.stderr
    return descriptor


def _program_that_serves() -> str | None:
    """The program, if it has a call of its own still to make. That may come after the verdict."""
    frame, is_imported = sys._getframe(), False
    while frame.f_back and not (is_imported and frame.f_globals.get("__name__") == "__main__"):
        is_imported |= "importlib._bootstrap" in frame.f_code.co_filename
        frame = frame.f_back
    has_call = is_imported and _names_serve(frame.f_code)
    return f"a class of {os.path.basename(frame.f_code.co_filename)}" if has_call else None


def _names_serve(code: CodeType) -> bool:
    # The body of a class is left out, as a stack's has `host.serve`.
    inner = (it for it in code.co_consts if isinstance(it, CodeType) and it.co_flags & FUNCTION)
    return "serve" in code.co_names or any(map(_names_serve, inner))


def serve(cls: type[Crdt] | type[Stack]) -> None:
    """Acts as an adapter on stdin and stdout until the input ends.

    From now on, what the process prints goes to stderr, even from C code or a child.
    """
    rival = served[0] if served else _program_that_serves()
    adapter = None if rival else Adapter(cls, _print_exception)
    with open(_take_stdout(), "wb", closefd=False) as stream:
        if adapter is None:
            cause = f"`serve` is called for {cls.__name__} and for {rival}, and only one would"
            cause += ' be tested: call it once, under `if __name__ == "__main__"`'
            stream.write(judged({"error": cause, "fatal": True}).encode() + b"\n")
            return
        served.append(cls.__name__)
        with adapter, Replies(stream) as replies:
            for batch in batches(cast(BufferedIOBase, sys.stdin.buffer)):
                for request in batch:
                    replies.held.append(adapter.answer(request))
                    if not adapter.takes_batches:
                        replies.flush()
                replies.flush()
