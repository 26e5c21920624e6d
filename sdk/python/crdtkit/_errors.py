"""Whose exception it is: the class's, the SDK's or the test runner's."""

import os
import sys
from types import FrameType

PACKAGE = os.path.dirname(__file__) + os.sep
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
RUNNERS = ("_pytest", "bdb", "unittest.case.SkipTest")


class Refused(BaseException):
    """The class cannot be tested as it is written. That ends the run with exit 2, and no story.

    It is no `Exception`, so that a loop of retries does not swallow it.
    """


def is_the_runners(error: BaseException) -> bool:
    """Whether this is the test runner's time limit, skip or exit, and so no fault of the class."""
    kind = type(error)
    if any(f"{base.__module__}.{base.__name__}".startswith(RUNNERS) for base in kind.__mro__):
        return True
    if causes := getattr(error, "exceptions", ()):
        return not isinstance(error, Exception) and any(map(is_the_runners, causes))
    is_ordinary = isinstance(error, Exception | Refused | SystemExit | GeneratorExit)
    # A cancelled task and a panic in a Rust extension are no `Exception` either.
    return not is_ordinary and kind.__name__ not in ("CancelledError", "PanicException")


def summary(error: BaseException) -> str:
    """The error, with its innermost line outside this package and the standard library."""
    while len(causes := getattr(error, "exceptions", [])) == 1:  # A task group wraps its errors.
        error = causes[0]
    text = f"{type(error).__name__}: {error}"
    place, level = "", error.__traceback__
    while level:
        if not _is_plumbing(file := level.tb_frame.f_code.co_filename):
            place = f" ({os.path.basename(file)}:{level.tb_lineno})"
        level = level.tb_next
    return text + place


def current_line() -> str:
    """The innermost line of the user's own code that is running, and of a library below it."""
    lines: list[str] = []
    frame: FrameType | None = sys._getframe()
    while frame:
        file = frame.f_code.co_filename
        if frame.f_code.co_name == "answer" and file.startswith(PACKAGE):
            break
        if not _is_plumbing(file):
            is_own = is_own_code(file)
            if is_own or not lines:
                lines.append(f"{file}:{frame.f_lineno}")
            if is_own:
                break
        frame = frame.f_back
    return ", called from ".join(lines) or "a line that is not known"


def is_own_code(file: str) -> bool:
    return not _is_plumbing(file) and "site-packages" not in file


def _is_plumbing(file: str) -> bool:
    is_standard = file.startswith(STANDARD_LIBRARY) and "site-packages" not in file
    return is_standard or file.startswith((PACKAGE, "<frozen"))
