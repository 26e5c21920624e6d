"""Whose exception it is: the class's, the SDK's or the test runner's."""

import sys
import sysconfig
import traceback
from pathlib import Path

PACKAGE = Path(__file__).parent
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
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
    places = traceback.extract_tb(error.__traceback__)
    lines = [place for place in places if not _is_plumbing(place.filename)]
    return f"{text} ({Path(lines[-1].filename).name}:{lines[-1].lineno})" if lines else text


def current_line() -> str:
    """The innermost line of the user's own code that is running, and of a library below it."""
    lines: list[str] = []
    for frame, number in traceback.walk_stack(sys._getframe()):
        file = frame.f_code.co_filename
        if frame.f_code.co_name == "answer" and PACKAGE in Path(file).parents:
            break
        if not _is_plumbing(file):
            is_own = "site-packages" not in file
            if is_own or not lines:
                lines.append(f"{file}:{number}")
            if is_own:
                break
    return ", called from ".join(lines) or "a line that is not known"


def _is_plumbing(file: str) -> bool:
    folders = Path(file).parents
    is_standard = STANDARD_LIBRARY in folders and "site-packages" not in file
    return PACKAGE in folders or is_standard or file.startswith("<frozen")
