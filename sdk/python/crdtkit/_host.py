"""Answering the binary from the thread of a test.

A class that is local to a test, or patched by it, exists in no other process. So the binary sends
its requests to its parent.
"""

import contextlib
import ctypes
import functools
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from ._adapter import Adapter
from ._simulation.running import outside
from ._wire import decode

POLL_SECONDS = 0.05
GRACE_SECONDS = 0.5  # The binary must be the first to give up on a call.
GAVE_UP = b'{"error":"an earlier call did not end"}\n'


class Hung(KeyboardInterrupt):
    """Raised in a call that the binary has given up on. Few types would catch its base class."""


class Watchdog:
    """Breaks an endless loop, so that the binary can go on to shrink the schedule."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.calls = 0
        self.in_call = False

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        done, caller = threading.Event(), ctypes.c_ulong(threading.get_ident())

        def watch() -> None:
            # It counts its own waits, since the test may have frozen the clock.
            call, waited = 0, 0.0
            while not done.wait(POLL_SECONDS):
                call, waited = self.calls, waited + POLL_SECONDS if call == self.calls else 0
                if self.in_call and waited > self.seconds:
                    waited -= GRACE_SECONDS  # It is raised again if the class swallows it.
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(caller, ctypes.py_object(Hung))

        thread = threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def call(self, adapter: Adapter, request: dict[str, Any]) -> bytes | None:
        """The reply, or None if the call was broken off."""
        self.calls += 1
        try:
            try:
                self.in_call = True
                return adapter.answer(request)
            finally:
                self.in_call = False
        except Hung:
            return None


@contextlib.contextmanager
def _noting_signals(raised: list[BaseException]) -> Iterator[None]:
    """Notes what signal handlers raise, as a runner's time limit does.

    Such an exception comes up inside the class, which may catch it or turn it into another.
    """

    def noting(handler: Callable[..., object], number: int, frame: FrameType | None) -> None:
        try:
            with outside():
                handler(number, frame)
        except BaseException as error:
            raised.append(error)
            raise

    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in signal.valid_signals():
                if callable(handler := signal.getsignal(number)):
                    signal.signal(number, functools.partial(noting, handler))
                    stack.callback(signal.signal, number, handler)
        yield


def run(command: list[str], adapter: Adapter, timeout: float) -> dict[str, Any]:
    """Runs a command of crdtkit on an adapter in this thread. Returns its last line, `done`."""
    __tracebackhide__ = True
    watchdog = Watchdog(timeout + GRACE_SECONDS)
    interruptions: list[BaseException] = []
    with contextlib.ExitStack() as stack:
        stack.enter_context(adapter)
        stderr = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))
        binary = subprocess.Popen(
            [*command, "--adapter=-", f"--timeout={round(timeout * 1000)}ms"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
        assert binary.stdin and binary.stdout
        stack.enter_context(contextlib.suppress(BrokenPipeError))
        stack.enter_context(binary)
        # On an exception it must end before its input does, or it would tell that as a crash.
        stack.callback(binary.kill)
        stack.enter_context(watchdog.watching())
        stack.enter_context(_noting_signals(interruptions))
        gave_up = False
        for line in binary.stdout:
            request: dict[str, Any] = decode(line)
            if request["op"] == "done":
                binary.stdin.close()
                binary.wait()
                return request
            reply = (
                None if gave_up and request["op"] != "hello" else watchdog.call(adapter, request)
            )
            if interruptions:
                raise interruptions[0]
            gave_up = reply is None
            with contextlib.suppress(BrokenPipeError):  # Its last line may still be on the way.
                binary.stdin.write(reply or GAVE_UP)
                binary.stdin.flush()
        code = binary.wait()
        stderr.seek(0)
        text = stderr.read().strip() or f"crdtkit ended with the status {code}, and gave no verdict"
        return {"exit": 2, "headline": "", "text": text}
