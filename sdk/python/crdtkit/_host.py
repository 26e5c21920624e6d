"""Answering the harness from the thread of a test.

A class that is local to a test, or patched by it, exists in no other process. So the harness starts
only a relay, which connects back over loopback and proves itself with a secret.
"""

import contextlib
import ctypes
import os
import secrets
import selectors
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ._adapter import Adapter

POLL_SECONDS = 0.02


class Hung(KeyboardInterrupt):
    """Raised in a call that the harness has given up on. Few types would catch its base class."""


class Watchdog:
    """Breaks an endless loop, so that the harness can go on to shrink the schedule."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.deadline: float | None = None

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        done, caller = threading.Event(), ctypes.c_ulong(threading.get_ident())

        def watch() -> None:
            while not done.wait(POLL_SECONDS):
                if (deadline := self.deadline) and time.monotonic() > deadline:
                    self.deadline = None
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(caller, ctypes.py_object(Hung))

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def call(self, answer: Callable[[bytes], bytes], line: bytes) -> bytes:
        self.deadline = time.monotonic() + self.seconds
        try:
            return answer(line)
        finally:
            self.deadline = None


@dataclass
class Conversation:
    relay: socket.socket
    adapter: Adapter
    secret: bytes | None
    """What the first line must be, until it has come."""
    unfinished: bytearray = field(default_factory=bytearray)

    def proceed(self, watchdog: Watchdog) -> bool:
        """Answers what has arrived, and says whether there may be more."""
        with contextlib.suppress(ConnectionError, Hung):  # Either way the relay has been killed.
            data = self.relay.recv(1 << 16)
            *ends, start = data.split(b"\n")
            for end in ends:
                line = bytes(self.unfinished) + end
                self.unfinished.clear()
                if self.secret is None:
                    self.relay.sendall(watchdog.call(self.adapter.answer, line))
                elif secrets.compare_digest(line, self.secret):
                    self.secret = None
                else:
                    return False
            self.unfinished += start
            return bool(data)
        return False

    def close(self) -> None:
        self.relay.close()
        self.adapter.close()


def run(
    command: list[str], new_adapter: Callable[[], Adapter], timeout: float
) -> subprocess.CompletedProcess[str]:
    """Runs a command of crdtkit on adapters that live in this thread."""
    secret = secrets.token_hex()
    watchdog = Watchdog(timeout + 1)  # The harness must be the first to give up.
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        selector = stack.enter_context(selectors.DefaultSelector())
        selector.register(server, selectors.EVENT_READ)
        relay = [sys.executable, "-I", "-S", str(Path(__file__).with_name("_relay.py"))]
        quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
        adapter = quote([*relay, str(server.getsockname()[1])])
        stdout = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))
        stderr = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))
        harness = subprocess.Popen(
            [*command, "--adapter", adapter, f"--timeout={round(timeout * 1000)}ms"],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            env={**os.environ, "CRDTKIT_SECRET": secret},
        )
        stack.enter_context(harness)
        stack.callback(harness.kill)
        stack.enter_context(watchdog.watching())
        while harness.poll() is None:
            for key, _ in selector.select(POLL_SECONDS):
                if key.fileobj is server:
                    link, _ = server.accept()
                    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                    conversation = Conversation(link, new_adapter(), secret.encode())
                    stack.callback(conversation.close)
                    selector.register(link, selectors.EVENT_READ, conversation)
                elif not key.data.proceed(watchdog):
                    selector.unregister(key.fileobj)
                    key.data.close()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(
            command, harness.returncode, stdout.read(), stderr.read()
        )
