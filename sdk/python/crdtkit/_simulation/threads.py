"""Work that is handed to a thread runs inline, after a delay such as a disk has."""

import asyncio
import concurrent.futures
import contextlib
import contextvars
import functools
import importlib
import sqlite3
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._errors import is_the_runners
from .loop import Future
from .patches import Patches

if TYPE_CHECKING:
    from .stack_process import StackProcess

LONGEST_MILLISECONDS = 5
TRIES_OF_A_LOCKED_DATABASE = 500  # About the five seconds that sqlite3 waits.


class Jobs:
    """The slow work of one process, which ends in the order in which it was begun."""

    def __init__(self, stack: "StackProcess") -> None:
        self.stack = stack
        self.waiting: deque[tuple[asyncio.TimerHandle, Callable[[], Any], Future]] = deque()

    def add(self, job: Callable[[], Any], longest: int = LONGEST_MILLISECONDS) -> Future:
        loop = self.stack.loop
        when = loop.time() + self.stack.delays.randint(1, longest) / 1000
        if self.waiting:
            when = max(when, self.waiting[-1][0].when())
        future = loop.create_future()
        self.waiting.append((loop.call_at(when, self.finish_next), job, future))
        return future

    def finish_next(self) -> bool:
        """Does the oldest job now, if there is one. Like a thread, it runs even if cancelled."""
        if not self.waiting:
            return False
        timer, job, future = self.waiting.popleft()
        timer.cancel()
        self.complete(concurrent.futures.Future() if future.done() else future, job)
        return True

    async def statement(self, function: Callable[[], Any]) -> Any:
        """One call of sqlite3. A thread would wait there for another connection's lock."""
        for _ in range(TRIES_OF_A_LOCKED_DATABASE):
            try:
                return await self.add(function)
            except sqlite3.OperationalError as error:
                is_stale = getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY_SNAPSHOT"
                if str(error) != "database is locked" or is_stale:
                    raise
            if not self.waiting:  # So the lock's holder waits for something slower than the disk.
                await asyncio.sleep(0.01)
        return await self.add(function)

    def complete(self, future: Any, job: Callable[[], Any]) -> Any:
        try:
            future.set_result(job())
        except Exception as error:
            if is_the_runners(error):
                raise
            self.stack.loop.note_if_fatal(error)  # Nobody may ever ask the future.
            future.set_exception(error)
        return future


def install(patches: Patches) -> None:
    def submit(stack: "StackProcess", _: object, job: Any, /, *args: Any, **kwargs: Any) -> Any:
        return stack.jobs.complete(concurrent.futures.Future(), lambda: job(*args, **kwargs))

    patches.route(concurrent.futures.ThreadPoolExecutor, "submit", submit, to="stack")
    for install_for in (_install_for_anyio, _install_for_aiosqlite):
        with contextlib.suppress(ImportError):
            install_for(patches)


def _install_for_anyio(patches: Patches) -> None:
    anyio = importlib.import_module("anyio")
    backend = importlib.import_module("anyio._backends._asyncio").AsyncIOBackend

    async def run_sync(
        stack: "StackProcess",
        function: Any,
        args: tuple[Any, ...],
        abandon_on_cancel: bool = False,
        limiter: Any = None,
    ) -> Any:
        await backend.checkpoint()
        async with limiter or backend.current_default_thread_limiter():
            with anyio.CancelScope(shield=not abandon_on_cancel):
                job = functools.partial(contextvars.copy_context().run, function, *args)
                if isinstance(
                    getattr(function, "__self__", 0), sqlite3.Connection | sqlite3.Cursor
                ):
                    return await stack.jobs.statement(job)
                return await stack.jobs.add(job)

    patches.route(backend, "run_sync_in_worker_thread", run_sync, to="stack")


def _install_for_aiosqlite(patches: Patches) -> None:
    def init(stack: "StackProcess", connection: Any, *args: Any, **kwargs: Any) -> None:
        real_init(connection, *args, **kwargs)
        connection._tx = _Worker(stack)
        # Before version 0.22, the connection is itself the thread.
        getattr(connection, "_thread", connection).start = lambda: None
        # It would warn of having been left open, which is what a crash does.
        stack.at_end.callback(setattr, connection, "_connection", None)

    cls = importlib.import_module("aiosqlite").Connection
    real_init = patches.route(cls, "__init__", init, to="stack")


class _Worker:
    """Stands in for the queue to the thread of an aiosqlite connection."""

    def __init__(self, stack: "StackProcess") -> None:
        self.stack = stack
        self.turn = asyncio.Lock()

    def put_nowait(self, item: Any) -> None:
        if isinstance(item, tuple):
            self.stack.loop.create_task(self._work(*item))

    async def _work(self, future: Future | None, function: Callable[[], Any]) -> None:
        async with self.turn:
            try:
                result = await self.stack.jobs.statement(function)
            except Exception as error:
                if future and not future.done():
                    future.set_exception(error)
            else:
                if future and not future.done():
                    future.set_result(result)
