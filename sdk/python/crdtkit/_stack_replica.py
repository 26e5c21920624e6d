"""The requests to one replica of a stack, as events in its simulated process."""

import asyncio
import contextlib
import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NoReturn

from . import _editing, _profile, _stack_server
from ._errors import Refused, is_own_code
from ._replica import outcome_fields, refuse_uncalled, require_finished
from ._simulation import http
from ._simulation.stack_process import StackProcess
from ._simulation.store import Store
from ._wire import judged, opaque

FEATURES = ("sync", "load", "clock", "crash-points")
SYNC = {"link": "connection", "topologies": ["star"], "hub": "store"}
NO_STACK = "a class that is no `Stack`, since the SDK runs a stack's network, timers and disk"
METHODS = {
    **dict.fromkeys(_profile.METHODS, NO_STACK),
    **dict.fromkeys(("server", "client"), ""),
    "broken": "`invariants` in the profile, and under `authority` to be on what `server` gives",
    **_editing.needs(_editing.FEATURES),
}


def hello(cls: type) -> dict[str, Any]:
    """The profile of a stack, with all that the SDK does for it. Refuses one that cannot run."""
    profile = _profile.profile_of(cls)
    if "stable-compact" in profile["features"]:
        raise TypeError(f"the stack {cls.__name__} gets no stable marks, for `stable-compact`")
    compacts = ["compact"] * _profile.has(cls, "compact")
    profile = _profile.with_features(profile, *FEATURES, *compacts, *_editing.features_of(cls))
    profile["sync"] = sync = {**SYNC, **profile.get("sync", {})}
    if sync["hub"] is None:  # To the binary, that would be a `peer`.
        sync["hub"] = SYNC["hub"]
    if sync["link"] != "connection" or list(sync["topologies"]) != ["star"]:
        raise TypeError(f"the stack {cls.__name__} runs only on connections, in a star")
    if "rounds" in sync:
        raise TypeError(f"the stack {cls.__name__} has timers, so it takes `settle`, not `rounds`")
    _profile.refuse_unused(cls, _called(profile), METHODS)
    _profile.require_static_describe(cls, _called(profile))
    for method in sorted(getattr(cls, "__abstractmethods__", ())):
        raise TypeError(f"{cls.__name__} has no method `{method}`, which a stack needs")
    for method, reason in _editing.needs(profile["features"]).items():
        if not _profile.has(cls, method):
            raise TypeError(f"{cls.__name__} has no method `{method}`, which {reason} needs")
    if not _profile.is_static(cls, "server"):
        raise TypeError(f"{cls.__name__}.server must be a static or class method")
    return profile


def _called(profile: Mapping[str, Any]) -> set[str]:
    """The methods of the class that run. Under `authority`, invariants hold at the hub alone."""
    called = {"server", "client", "update", "read", "close", *_editing.needs(profile["features"])}
    if "compact" in profile["features"]:
        called.add("compact")
    if profile.get("invariants") and profile["sync"]["hub"] != "authority":
        called.add("broken")
    return called


def _refuse_unstarted(target: object) -> None:
    """Python warns of no coroutine that a field keeps, as if it were a task."""
    for name, value in _profile.fields_of(target).items():
        for it in value if isinstance(value, list | set | tuple) else [value]:
            is_own = inspect.iscoroutine(it) and is_own_code(it.cr_code.co_filename)
            if is_own and inspect.getcoroutinestate(it) == inspect.CORO_CREATED:
                it.close()  # Or Python would warn of it later.
                raise Refused(
                    f"{it.__qualname__} is async, and nothing awaits it: "
                    f"self.{name} needs `asyncio.create_task`"
                )


def _is_required(parameter: inspect.Parameter) -> bool:
    is_rest = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and not is_rest


class StackReplica:
    """It is also the `Host` that the stack gets."""

    def __init__(
        self,
        cls: Any,
        profile: Mapping[str, Any],
        request: dict[str, Any],
        on_uncaught: Callable[[BaseException], None],
    ) -> None:
        self.cls, self.profile = cls, profile
        self.replica: str = request["replica"]
        self.is_hub = self.replica == request["hub"]
        has_invariants = bool(profile.get("invariants"))
        self.has_broken = has_invariants if self.is_hub else "broken" in _called(profile)
        self.process = StackProcess(
            self.replica,
            request["hub"],
            request["seed"],
            request["now"],
            request.get("state", {}),
            on_uncaught,
        )
        self.store = Store(self.process)
        self.has_served = False
        self.target: Any = None
        self.outcomes: list[dict[str, object]] = []

    def __getattr__(self, name: str) -> NoReturn:
        """In a task, an `AttributeError` would end only that."""
        if name.startswith("_"):
            raise AttributeError(name)
        raise Refused(f"`host` has no `{name}`: choose from replica, store, serve and told")

    def serve(self, app: Any) -> Awaitable[None]:
        if not self.is_hub:
            raise Refused("`host.serve` is for the server, and a client called it")
        if self.has_served:
            raise Refused("`host.serve` is called twice, and only one app would be reached")
        self.has_served = True
        return http.serve(self.process, app)

    def told(
        self, serial: int | None = None, outcome: str = "accepted", *more: object, **named: object
    ) -> None:
        if serial is None or more or named:
            raise Refused("`host.told` takes a `serial`, and optionally an `outcome`")
        if not self.process.disk.has_crashed():
            self.outcomes.append({"serial": serial, "outcome": outcome})

    def answer(self, op: str, request: dict[str, Any], now: int) -> dict[str, str]:
        process = self.process
        process.clock.advance_to(now)
        if op == "save":
            fields = {"state": opaque(process.disk.image())}
        elif op == "arm":
            process.disk.arm(request["writes"], request.get("before", False))
            fields = {}
        else:
            with process.running():
                try:
                    fields = self._run(op, request)
                    process.loop.run_until_idle()
                except Exception:
                    if process.loop.fatal:  # The stack may have wrapped a refusal.
                        raise process.loop.fatal from None
                    raise
        for refusal, is_certain in process.unawaited:
            if is_certain or not process.loop.has_broken_off:
                raise refusal
        if process.disk.has_crashed():
            if op != "save":
                fields["crashed"] = "true"
        elif (wake := process.loop.next_timer()) is not None:
            fields["wake"] = str(wake)
        if process.outbox:
            fields["send"] = opaque(process.take_outbox())
        if self.outcomes:
            fields["told"], self.outcomes = judged(self.outcomes), []
        return fields

    def close(self) -> None:
        try:
            if self._has("close") and not self.process.loop.fatal:
                with self.process.running():
                    self._call("close")
        finally:
            self.process.end()

    def _run(self, op: str, request: dict[str, Any]) -> dict[str, str]:
        network = self.process.network
        match op:
            case "new" | "load":
                self.process.finish("server" if self.is_hub else "client", self._start())
                self.process.finish_jobs()
                _refuse_unstarted(self.target)
            case "update" if _editing.is_undo_or_redo(self.profile["features"], request):
                outcome = _editing.undo_outcome(self._call(request["action"]))
                return outcome_fields(outcome, needs_delta=False, method=request["action"])
            case "update":
                return outcome_fields(self._call("update", request), needs_delta=False)
            case "read":
                fields = {"value": self._call("read", then=judged)}
                is_editor = not self.is_hub or self.profile["sync"]["hub"] == "peer"
                if is_editor and "mirror" in self.profile["features"]:
                    fields["mirror"] = self._call("mirror", then=judged)
                if self.has_broken:
                    fields["broken"] = self._call("broken", then=judged)
                return fields
            case "cursor":
                return {"cursor": self._call("cursor", request["index"], then=opaque)}
            case "locate":
                return {"index": self._call("locate", request["cursor"], then=judged)}
            case "compact":
                if not self.is_hub or self._has("compact"):
                    self._call("compact", then=refuse_uncalled)
            case "connect":
                network.connect(request["peer"])
            case "disconnect":
                network.disconnect(request["peer"])
            case "receive":
                self.process.context.run(network.receive, request["from"], request["message"])
            case "tick":
                pass  # The loop runs what is due.
            case _:
                raise ValueError(f"unknown op `{op}`")
        return {}

    def _has(self, method: str) -> bool:
        return callable(getattr(self.target, method, None))

    def _call(self, name: str, *args: object, then: Callable[[Any], Any] = lambda it: it) -> Any:
        if not callable(method := getattr(self.target, name, None)):
            owner = "what `server` gives" if self.is_hub else self.cls.__name__
            raise Refused(f"{owner} has no method `{name}`, which the profile needs")

        async def call() -> Any:
            result = method(*args)
            if inspect.isawaitable(result):
                result = await result
            require_finished(f"`{name}`", result)
            return then(result)

        return self.process.finish(name, call())

    async def _start(self) -> None:
        if not self.is_hub:
            self.target = self.cls()
        result = given = self.cls.server(self) if self.is_hub else self.target.client(self)
        if inspect.isasyncgen(given):
            result = self._hold(contextlib.asynccontextmanager(lambda: given)())
        elif inspect.isgenerator(given):
            raise Refused("a `server` or `client` that yields must be async")
        elif isinstance(result, contextlib.AbstractAsyncContextManager):
            result = self._hold(result)
        if inspect.isawaitable(result):
            result = await result
        if inspect.iscoroutine(result):
            require_finished(f"what `{'server' if self.is_hub else 'client'}` gives", result)
        if self.is_hub:
            self.target = result
            _stack_server.refuse_wrapped(given, result)
            _stack_server.hold_to_profile(result, self.profile)
        else:
            _stack_server.refuse_client_result(self.target, result)
            _profile.refuse_hidden(self.target, _called(self.profile))
        _profile.refuse_borrowed(type(self.target), self.target, _called(self.profile))
        self._refuse_marks()

    def _refuse_marks(self) -> None:
        if not self._has("compact"):
            return
        parameters = inspect.signature(self.target.compact).parameters.values()
        is_declared = "compact" in self.cls.profile.get("features", ())
        if any(not is_declared or _is_required(parameter) for parameter in parameters):
            owner = "what `server` gives" if self.is_hub else self.cls.__name__
            raise Refused(
                f"the `compact` of {owner} takes an argument, but a stack gets no stable marks. "
                "If it is optional, and not for those, declare the feature `compact`"
            )

    def _hold(self, block: contextlib.AbstractAsyncContextManager[Any]) -> Awaitable[Any]:
        """Enters a block in a task that stays in it, as a program's `main` would."""
        loop = self.process.loop
        started = loop.create_future()

        async def main() -> None:
            async with block as value:
                started.set_result(value)
                await asyncio.Event().wait()

        loop.create_task(main()).add_done_callback(loop.fail_with)
        return started
