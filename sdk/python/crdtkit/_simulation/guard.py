"""Nothing escapes from a stack: what would reach the real world is refused before it happens."""

import _thread
import functools
import multiprocessing.process
import os
import socket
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
    **dict.fromkeys(("open", "os.remove", "os.rename", "os.truncate", "sqlite3.connect"), FILE),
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
    if isinstance(args[0], int) or (event == "open" and not args[2] & (os.O_WRONLY | os.O_RDWR)):
        return True
    path = os.fsdecode(args[0])
    return path in (os.devnull, ":memory:") or "__pycache__" in path  # An import writes there.
