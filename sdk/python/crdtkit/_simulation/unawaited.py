"""Noticing a call of an async function that lacks its `await`, so that its body never runs."""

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

    def note(coroutine: Any) -> None:
        # Only where a statement drops it. A crash may well leave one unstarted.
        process, frame = running.process, sys._getframe().f_back
        is_own = frame and is_own_code(frame.f_code.co_filename)
        if process and frame and is_own and frame.f_code.co_code[frame.f_lasti] == DISCARD:
            cause = f"{coroutine.__qualname__} is async, and nothing awaits it ({current_line()})"
            process.refusal = process.refusal or Refused(cause)
        else:
            real(coroutine)

    patches.set(warnings, "_warn_unawaited_coroutine", note)
