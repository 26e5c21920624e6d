"""The process of a stack's client or server: its loop, network and disk."""

import asyncio
import contextlib
import contextvars
import gc
import logging
import sys
import warnings
from collections.abc import Callable, Coroutine, Iterator
from functools import cached_property
from random import Random
from typing import Any, NoReturn

from .._errors import Refused, current_line
from . import guard, http, ordering, sqlite, streams, threads
from .disk import Disk, Image
from .loop import Loop
from .network import Frame, Network
from .patches import Patches, shared
from .process import Process
from .running import inside

SHORT_TIMERS_IN_A_CALL = 100


def _allow_leaks(patches: Patches) -> None:
    """A crash closes nothing, and a test that makes errors of warnings would fail for that."""
    patches.enter_context(warnings.catch_warnings())
    warnings.simplefilter("ignore", ResourceWarning)
    patches.callback(gc.collect)


def _hear_logged_errors(patches: Patches) -> None:
    """A library such as `websockets` catches what a handler raises, and only logs it."""

    def is_enabled_for(stack: "StackProcess", logger: logging.Logger, level: int) -> Any:
        if level >= logging.ERROR and (error := sys.exc_info()[1]):
            stack.loop.note_if_fatal(error)
        return real(logger, level)

    # Unlike a handler, this is asked even where logging is switched off.
    real = patches.route(logging.Logger, "isEnabledFor", is_enabled_for, to="stack")


installed = shared(
    _allow_leaks,
    _hear_logged_errors,
    *(part.install for part in (guard, threads, streams, http, sqlite, ordering)),
)


class StackProcess(Process):
    def __init__(
        self,
        replica: str,
        hub: str,
        seed: int,
        now: int,
        image: Image,
        on_uncaught: Callable[[BaseException], None],
    ) -> None:
        super().__init__(seed, now)
        self.replica = replica
        self.on_uncaught = on_uncaught
        self.loop = Loop(self)
        self.jobs = threads.Jobs(self)
        self.network = Network(self, hub)
        self.disk = Disk(self, image)
        self.context = contextvars.copy_context()
        self.outbox: list[Frame] = []
        self.numbered: dict[int, tuple[int, object]] = {}
        self.at_end = contextlib.ExitStack()

    @cached_property
    def delays(self) -> Random:
        """Apart from the random numbers that the stack itself draws."""
        return Random(self.seed + (2 << 32))

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with inside(self, self), self.loop.current():
            yield

    def finish(self, name: str, work: Coroutine[Any, Any, Any]) -> Any:
        """Runs a coroutine to its end within this request, so the disk answers at once."""
        task = self.context.run(self.loop.create_task, work)
        latest = self.clock.now + SHORT_TIMERS_IN_A_CALL
        self.loop.run_until_idle()
        while not task.done():
            if not self.jobs.finish_next():
                timer = self.loop.next_timer()
                if timer != self.clock.now + 1 or timer > latest:
                    raise Refused(
                        f"`{name}` waits for a timer or the network, but no time passes within "
                        "it. Leave that to a task, with `asyncio.create_task`"
                    )
                self.clock.advance_to(timer)
            self.loop.run_until_idle()
        return task.result()

    def finish_jobs(self) -> None:
        while self.jobs.finish_next():
            self.loop.run_until_idle()

    def send(self, peer: str, frame: Frame) -> None:
        if not self.disk.has_crashed():
            self.outbox.append({"to": peer, "message": frame, "stream": frame["socket"]})

    def take_outbox(self) -> list[Frame]:
        """By socket, since servers go through sets of clients in the order of their addresses."""
        sent, self.outbox = self.outbox, []
        return sorted(sent, key=lambda item: (item["to"], item["message"]["socket"]))

    async def jitter(self) -> None:
        """Requests overtake each other even while the harness delivers at once."""
        if self.delays.random() < 0.25:
            await asyncio.sleep(self.delays.randint(1, 50) / 1000)

    def refuse(self, attempt: str, advice: str) -> NoReturn:
        """Ends the run, even if the stack catches the exception."""
        error = Refused(
            f"{self.replica} {attempt}, which is not simulated ({current_line()}). {advice}"
        )
        self.loop.fatal = self.loop.fatal or error
        raise error

    def end(self) -> None:
        """Its tasks unwind unseen: nobody asks for its disk or its messages again."""
        level = logging.root.manager.disable
        with self.at_end, self.running():
            self.at_end.callback(self.disk.databases.close)
            self.at_end.callback(logging.disable, level)
            logging.disable()
            self.disk.arm(0, False)
            self.loop.end(self.jobs.finish_next)
