"""Sets that iterate alike in every run.

Python hashes most objects by address. These kinds are kept in sets by servers and by anyio.
"""

import asyncio
import contextlib
import importlib
from typing import TYPE_CHECKING

from .patches import Patches

if TYPE_CHECKING:
    from .stack_process import StackProcess


def install(patches: Patches) -> None:
    kinds = [asyncio.BaseProtocol, asyncio.StreamWriter, asyncio.Queue, asyncio.Event]
    with contextlib.suppress(ImportError):
        anyio = importlib.import_module("anyio")
        kinds += [anyio.CancelScope, anyio.Event]
    for kind in kinds:
        patches.route(kind, "__hash__", _number, to="stack")


def _number(stack: "StackProcess", value: object) -> int:
    # Holding the object keeps its address from being used again.
    return stack.numbered.setdefault(id(value), (len(stack.numbered), value))[0]
