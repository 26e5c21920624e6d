"""An asyncio loop that runs only within a request, on the replica's clock."""

import asyncio
import contextlib
import heapq
import itertools
import math
import sys
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, cast

from .._errors import Refused, is_the_runners
from . import guard, streams

if TYPE_CHECKING:
    from .stack_process import StackProcess

ROUNDS_OF_CANCELLING = 8
PASSES_OF_A_ROUND = 50
# A lost connection may end a task of a sound stack, but not with one of these.
MISTAKES = (NameError, AttributeError, TypeError, LookupError, ImportError, NotImplementedError)
MS_TO_ASK = 1000
"""How long after a task's end its error may still be awaited."""


class _Numbered:
    """Hashed by number, so that a set of them iterates alike in every run."""

    __slots__ = ()  # Its `__dict__` would hide that of a native future, and break `dir`.

    def __init__(self, *args: Any, loop: "Loop", **kwargs: Any) -> None:
        self.number = next(loop.numbers)  # type: ignore[misc]
        super().__init__(*args, loop=loop, **kwargs)  # type: ignore[call-arg]

    def __hash__(self) -> int:
        return self.number


class Future(_Numbered, asyncio.Future[Any]):
    pass


class Task(_Numbered, asyncio.Task[Any]):
    ended_at = 0
    waiters = 0
    """Calls of `gather` or the like, which ask for its error only when all tasks have ended."""

    def add_done_callback(self, callback: Any, **options: Any) -> None:
        self.waiters += _is_waiter(callback)
        super().add_done_callback(callback, **options)

    def remove_done_callback(self, callback: Any) -> int:
        if _is_waiter(callback):  # `wait` returns, and leaves the asking to its caller.
            self.waiters -= 1
            self.ended_at = cast(Loop, self.get_loop()).clock.now
        return super().remove_done_callback(callback)


def _is_waiter(callback: object) -> bool:
    return getattr(callback, "__module__", None) == "asyncio.tasks"


def _find(error: BaseException | None, kinds: tuple[type, ...]) -> BaseException | None:
    """The error if it is of these kinds, or such a one that a task group has wrapped in it."""
    if isinstance(error, kinds):
        return error
    causes = getattr(error, "exceptions", ()) if hasattr(error, "subgroup") else ()
    return next(filter(None, (_find(cause, kinds) for cause in causes)), None)


class Loop:
    """The part of `asyncio.AbstractEventLoop` that works without the real world."""

    def __init__(self, stack: "StackProcess") -> None:
        self.stack = stack
        self.clock = stack.clock
        self.numbers = itertools.count()
        self.ready: deque[asyncio.Handle] = deque()
        self.timers: list[tuple[int, int, asyncio.TimerHandle]] = []
        self.tasks: dict[Task, None] = {}
        self.failed_tasks: list[Task] = []
        self.fatal: BaseException | None = None
        """What ends the request, even if a task has caught it."""
        self.exception_handler: Callable[[Any, dict[str, Any]], object] | None = None
        self.has_broken_off = False
        """Whether a task has ended early, and so may have left a coroutine unstarted."""
        self.closed = False

    # What the process calls.

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        """Makes this the running loop. An async test has one of its own, which steps aside."""
        outer, hooks = asyncio._get_running_loop(), sys.get_asyncgen_hooks()
        task = outer and asyncio.current_task(outer)
        if outer and task:
            asyncio._leave_task(outer, task)
        asyncio._set_running_loop(self)  # type: ignore[arg-type]
        sys.set_asyncgen_hooks(None, self._finalize)
        try:
            yield
        finally:
            sys.set_asyncgen_hooks(*hooks)
            asyncio._set_running_loop(outer)
            if outer and task:
                asyncio._enter_task(outer, task)

    def run_until_idle(self) -> None:
        while self._run_pass():
            if self.fatal:
                break
        for task in self.failed_tasks:
            is_overdue = not task.waiters and self.clock.now >= task.ended_at + MS_TO_ASK
            if is_overdue and task._log_traceback:
                self.fatal = self.fatal or _find(task._exception, MISTAKES)
        if self.fatal:
            raise self.fatal

    def fail_with(self, task: "asyncio.Task[Any]") -> None:
        """For a task without which a real process would exit."""
        if not task.cancelled():
            self.fatal = self.fatal or task.exception()

    def next_timer(self) -> int | None:
        while self.timers and self.timers[0][2].cancelled():
            heapq.heappop(self.timers)
        return self.timers[0][0] if self.timers else None

    def end(self, finish_job: Callable[[], bool]) -> None:
        """Unwinds all tasks now. The garbage collector would do it within some other replica."""
        for task in self.failed_tasks:
            if task._log_traceback:  # Nobody has asked for its exception.
                self.default_exception_handler({"exception": task.exception()})
        self.exception_handler = lambda *_: None
        for _ in range(ROUNDS_OF_CANCELLING):
            if not self.tasks:
                break
            for task in list(self.tasks):
                task.cancel()
            for _ in range(PASSES_OF_A_ROUND):
                if not (self._run_pass() or finish_job()):
                    break
        for task in self.tasks:
            with contextlib.suppress(Exception, Refused, asyncio.CancelledError):
                task.get_coro().close()
        self.closed = True
        for held in (self.ready, self.timers, self.tasks, self.failed_tasks):
            held.clear()

    def _run_pass(self) -> bool:
        ready, timers = self.ready, self.timers
        while timers and timers[0][0] <= self.clock.now:
            ready.append(heapq.heappop(timers)[2])
        count = len(ready)
        for _ in range(count):
            if not (handle := ready.popleft()).cancelled():
                handle._run()
        return count > 0

    def _finalize(self, generator: Any) -> None:
        if not self.closed:
            self.call_soon(lambda: self.create_task(generator.aclose()))

    def _task_ended(self, task: Task) -> None:
        self.tasks.pop(task, None)
        task.ended_at = self.clock.now
        self.has_broken_off |= task.cancelled() or task._exception is not None
        if (error := task._exception) is not None:  # `exception()` would count as handling it.
            self.failed_tasks.append(task)
            self.note_if_fatal(error)

    def note_if_fatal(self, error: BaseException) -> None:
        fatal = error if is_the_runners(error) else _find(error, (Refused, AssertionError))
        self.fatal = self.fatal or fatal

    # What asyncio calls.

    def time(self) -> float:
        return (self.clock.now - self.clock.boot) / 1000

    def call_soon(self, callback: Any, *args: Any, context: Any = None) -> asyncio.Handle:
        handle = asyncio.Handle(callback, args, self, context)  # type: ignore[arg-type]
        self.ready.append(handle)
        return handle

    call_soon_threadsafe = call_soon

    def call_later(self, delay: float, callback: Any, *args: Any, context: Any = None) -> Any:
        return self.call_at(self.time() + delay, callback, *args, context=context)

    def call_at(self, when: float, callback: Any, *args: Any, context: Any = None) -> Any:
        handle = asyncio.TimerHandle(when, callback, args, self, context)  # type: ignore[arg-type]
        if (delay := when - self.time()) < 1e9:  # Some wait for ever, or as good as that.
            # Up to a whole millisecond, without taking the error of a float for a part of one.
            wait = max(1, math.ceil(delay * 1000 - 1e-3)) if delay > 0 else 0
            heapq.heappush(self.timers, (self.clock.now + wait, next(self.numbers), handle))
        return handle

    def create_future(self) -> Future:
        return Future(loop=self)

    def create_task(self, coroutine: Any, **options: Any) -> Task:
        task = Task(coroutine, loop=self, **{k: v for k, v in options.items() if v is not None})
        self.tasks[task] = None
        task.add_done_callback(self._task_ended)
        return task

    def run_in_executor(self, _: object, function: Callable[..., Any], *args: Any) -> Future:
        return self.stack.jobs.add(lambda: function(*args))

    async def create_connection(
        self, factory: Any, host: Any = None, port: Any = 0, **_: Any
    ) -> Any:
        return await streams.connect(self.stack, factory, host, port)

    async def create_server(
        self, factory: Any, host: Any = None, port: Any = 0, **more: Any
    ) -> Any:
        return streams.Server(self.stack, factory, int(port or 0), more.get("start_serving", True))

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        if "exception" in context:
            self.note_if_fatal(context["exception"])
        if self.exception_handler:
            self.exception_handler(self, context)
        else:
            self.default_exception_handler(context)

    def default_exception_handler(self, context: dict[str, Any]) -> None:
        error = context.get("exception") or RuntimeError(context["message"])
        # Only a callback's, as that of a future comes when the garbage collector pleases.
        if "handle" in context and isinstance(error, MISTAKES):
            self.fatal = self.fatal or error
        self.stack.on_uncaught(error)

    def get_exception_handler(self) -> Any:
        return self.exception_handler

    def set_exception_handler(self, handler: Any) -> None:
        self.exception_handler = handler

    def is_running(self) -> bool:
        return not self.closed

    def is_closed(self) -> bool:
        return self.closed

    def get_debug(self) -> bool:
        return False

    def _ignore(self, *_: object) -> None:
        pass

    _timer_handle_cancelled = get_task_factory = set_debug = set_default_executor = _ignore
    add_signal_handler = remove_signal_handler = _ignore

    def __getattr__(self, name: str) -> Any:
        """The rest of a loop's methods need real sockets, pipes or processes."""
        if name.startswith("_") or not hasattr(asyncio.AbstractEventLoop, name):
            raise AttributeError(name)
        advice = guard.CHILD[1] if name.startswith("subprocess") else guard.SOCKET[1]
        return lambda *_, **__: self.stack.refuse(f"called `loop.{name}`", advice)
