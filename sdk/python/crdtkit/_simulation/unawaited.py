"""Noticing a call of an async function that lacks its `await`, so that its body never runs."""

import gc
import opcode
import sys
import warnings
from typing import Any

from .._errors import Refused, current_line, is_own_code
from .patches import Patches
from .running import running

DISCARD = opcode.opmap["POP_TOP"]


def install(patches: Patches) -> None:
    real = vars(warnings)["_warn_unawaited_coroutine"]  # CPython looks it up each time.
    is_collecting = False

    def on_collection(phase: str, _: object) -> None:
        nonlocal is_collecting
        is_collecting = phase == "start"

    def note(coroutine: Any) -> Any:
        process, frame = running.process, sys._getframe().f_back
        if not process or not frame or is_collecting:  # Garbage may be of any replica.
            return real(coroutine)
        is_discarded = frame.f_code.co_code[frame.f_lasti] == DISCARD
        is_certain = is_discarded and is_own_code(frame.f_code.co_filename)
        if not (is_certain or is_own_code(coroutine.cr_code.co_filename)):
            return real(coroutine)
        cause = f"{coroutine.__qualname__} is async, and nothing awaits it ({current_line()})"
        process.unawaited.append((Refused(cause), is_certain))
        return None

    gc.callbacks.append(on_collection)
    patches.callback(gc.callbacks.remove, on_collection)
    patches.set(warnings, "_warn_unawaited_coroutine", note)
