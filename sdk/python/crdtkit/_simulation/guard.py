"""Nothing escapes from a stack: what would reach the real world is refused before it happens."""

import _thread
import functools
import io
import multiprocessing.process
import os
import socket
import stat
import sys
import threading
from typing import TYPE_CHECKING, Any

from .patches import Patches
from .running import running

if TYPE_CHECKING:
    from .stack_process import StackProcess

SOCKET = "use a real socket", "Connect through asyncio, `websockets` or `httpx.AsyncClient`"
LOOKUP = "look up a name", SOCKET[1]
CHILD = "start a child process", "Run its work in the stack, or leave it out"
THREAD = "start a thread", "Use a task, `asyncio.to_thread` or an executor"
FILE = "change a real file", "Keep data in `sqlite3.connect(…)` or in `host.store`"

# Python announces these from its C code, so no reference that was taken early gets past.
AUDIT_EVENTS = {
    **dict.fromkeys(("socket.__new__", "socket.bind", "socket.connect"), SOCKET),
    **dict.fromkeys(("socket.sendto", "socket.sendmsg"), SOCKET),
    **dict.fromkeys(("socket.getaddrinfo", "socket.getnameinfo"), LOOKUP),
    **dict.fromkeys(("socket.gethostbyname", "socket.gethostbyaddr"), LOOKUP),
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.exec", "os.spawn"), CHILD),
    **dict.fromkeys(("os.fork", "os.forkpty", "os.posix_spawn", "os.startfile"), CHILD),
    **dict.fromkeys(("open", "os.truncate", "sqlite3.connect"), FILE),
    **dict.fromkeys(("os.remove", "os.rename", "os.rmdir"), FILE),
}


def install(patches: Patches) -> None:
    _listen()
    # These are not announced, or not by every version of Python.
    for name in ("send", "sendall", "recv", "recv_into"):
        patches.route(socket.socket, name, functools.partial(refuse, SOCKET), to="stack")
    child = multiprocessing.process.BaseProcess
    patches.route(child, "start", functools.partial(refuse, CHILD), to="stack")
    for owner, name in ((threading.Thread, "start"), (_thread, "start_new_thread")):
        patches.route(owner, name, functools.partial(refuse, THREAD), to="stack")
    # A file may have been opened before the stack started.
    for cls in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom, io.FileIO):
        _guard_writes(patches, cls, "write")
    _guard_writes(patches, io.FileIO, "truncate")
    for name in {"write", "writev", "pwrite", "pwritev"} & set(dir(os)):
        _guard_writes(patches, os, name)
    patches.set(sys, "dont_write_bytecode", True)  # Or a late import would change a real file.


def refuse(escape: tuple[str, str], stack: "StackProcess", *_: object, **__: object) -> None:
    attempt, advice = escape
    stack.refuse(f"tried to {attempt}", advice)


@functools.cache
def _listen() -> None:
    """Python cannot remove this hook, so it is added once."""

    def hear(event: str, args: tuple[Any, ...]) -> None:
        if event in AUDIT_EVENTS and running.stack is not None:
            escape = AUDIT_EVENTS[event]
            if escape is not FILE or not _is_harmless(event, args):
                refuse(escape, running.stack)

    sys.addaudithook(hear)


def _is_harmless(event: str, args: tuple[Any, ...]) -> bool:
    if isinstance(args[0], int):  # To wrap a descriptor changes nothing yet.
        return event == "open" or not _is_real_file(args[0])
    if event == "open" and not args[2] & (os.O_WRONLY | os.O_RDWR):
        return True
    return os.fsdecode(args[0]) in (os.devnull, ":memory:")


def _guard_writes(patches: Patches, owner: object, name: str) -> None:
    def write(stack: "StackProcess", file: Any, *args: Any) -> Any:
        if _is_real_file(file):
            refuse(FILE, stack)
        return real(file, *args)

    real = patches.route(owner, name, write, to="stack")


def _is_real_file(file: Any) -> bool:
    """Whether this file object or descriptor is on a disk, and is neither stdout nor stderr."""
    try:
        status = os.fstat(file if isinstance(file, int) else file.fileno())
        is_output = any(os.path.samestat(status, os.fstat(output)) for output in (1, 2))
    except (OSError, ValueError, AttributeError):  # It is in memory, or closed.
        return False
    return stat.S_ISREG(status.st_mode) and not is_output
