"""The reports that a `check` is asked for: no old pass stays, and no failure is lost."""

import itertools
import os
import subprocess

REPORTS = ("--json", "--junit", "--html")
failed: dict[str, type] = {}
"""For each report of a failure in this process, the class that failed."""


def withdraw(binary: str, flags: list[str], cls: type) -> None:
    """Whatever goes wrong from here, no earlier pass is left. A run with no `hello` sees to it."""
    for path in _paths(flags):
        # A class that is defined anew, as in a notebook, has the same name.
        if os.path.exists(path) and repr(other := failed.get(path, cls)) != repr(cls):
            raise TypeError(
                f"{path} holds the failure of {other.__name__}: give each class a report of its own"
            )
        failed.pop(path, None)
    # The file of `--check` must not be withdrawn.
    words = [f"{flag}={path}" for flag, path in _named(flags, (*REPORTS, "--check"))]
    if words:
        subprocess.run([binary, "run", "--adapter=-", *words], input=b"", capture_output=True)


def hold(flags: list[str], cls: type) -> None:
    """Keeps other classes from replacing the reports of this one's failure."""
    failed.update(dict.fromkeys(filter(os.path.isfile, _paths(flags)), cls))


def _paths(flags: list[str]) -> list[str]:
    return [os.path.realpath(path) for _, path in _named(flags, REPORTS)]


def _named(flags: list[str], options: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each of these options that has a file, as `--json=FILE` or `--json FILE`."""
    words = [word for flag in flags for word in flag.split("=", 1 if flag[:2] == "--" else 0)]
    pairs = itertools.pairwise(words)
    return [(flag, path) for flag, path in pairs if flag in options and path[:2] != "--"]
