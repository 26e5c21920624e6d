"""The gate as a call in a test."""

import csv
import glob
import json
import os
import re
import subprocess
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

from . import _host
from ._adapter import Adapter
from ._stack import Stack
from ._types import Crdt

REPORTS = ("--json", "--junit", "--html")
INPUTS = ("--check", "--known")  # Their files must not be withdrawn.
TEST_FILE = re.compile(r"(test_.*|.*_test|tests)\.py")
UNCAUGHT_SHOWN = 5
NO_LIMIT_SECONDS = 1_000_000


class CheckFailed(AssertionError):
    """The gate was not green. The message has what went wrong, and its story."""

    exit_code: int
    """1 if a claim failed, 2 if the gate could not run, 3 if it was inconclusive."""


def _binary() -> str:
    if chosen := os.environ.get("CRDTKIT"):
        return chosen
    # `importlib.metadata` would take as long to load as it takes to find most faults.
    site = os.path.dirname(os.path.dirname(__file__))
    for record in glob.glob("crdtkit-*.dist-info/RECORD", root_dir=site):
        with open(os.path.join(site, record), encoding="utf-8", newline="") as rows:
            for file, *_ in csv.reader(rows):
                folder, name = os.path.split(file)
                if name in ("crdtkit", "crdtkit.exe"):
                    # `pip install --target` moves it beside the package, and records its old path.
                    moved = os.path.join(site, os.path.basename(folder), name)
                    return moved if os.path.isfile(moved) else os.path.join(site, file)
    raise FileNotFoundError("this installation of crdtkit has no binary; set CRDTKIT to one")


def check(
    cls: type[Crdt] | type[Stack],
    *unnamed: NoReturn,
    seeds: str = "0..16",
    timeout: float = 10,
    keep_going: bool = False,
    known: str | os.PathLike[str] | None = None,
    skip: Sequence[str] = (),
    mixed_with: str | None = None,
    regressions: str | os.PathLike[str] | None = "crdtkit-regressions",
    flags: Sequence[str | os.PathLike[str]] = (),
    **unknown: NoReturn,
) -> str:
    """Runs the gate on a class, in this thread. Returns the matrix, or raises `CheckFailed`.

    All replicas share this process, so it cannot see that they depend on that, as on a counter in
    a module. `serve` can.

    Args:
        seeds: Such as "0..100" or "7".
        timeout: The seconds that one call of the class may take.
        keep_going: Goes on after the first failure, to fill the whole matrix.
        known: A file of accepted failures.
        skip: Checks to switch off.
        mixed_with: The command of an old release's adapter, to run in one cluster with the class.
        regressions: Traces are saved below this folder, and run first from then on.
        flags: More flags of `crdtkit run`.
    """
    __tracebackhide__ = True  # For pytest, which then shows the test and the story alone.
    words = flags.split() if isinstance(flags, str) else [str(flag) for flag in flags]
    _withdraw_reports(words)
    if isinstance(flags, str):
        raise TypeError("`flags` is a list of strings")
    if {"--help", "-h"} & {*words}:
        raise TypeError("for the list of flags, run `crdtkit run --help`")
    _refuse_unknown(unnamed, unknown)
    _require_options(seeds, timeout, skip, regressions)
    adapter = Adapter(cls)
    command = [_binary(), "run", "--color=never", f"--seeds={seeds}"]
    command += [f"--skip={check}" for check in skip]
    if not (keep_going or {"--fail-fast", "--accept"} & {*words}):
        command.append("--fail-fast")
    if known is not None:
        command.append(f"--known={os.fspath(known)}")
    if mixed_with is not None:
        command.append(f"--mixed-with={mixed_with}")
    if regressions is not None:
        command.append(f"--regressions={os.fspath(regressions)}")
        command.append(f"--owner={_owner(cls)}")
        command += [f"--test-file={file}" for file in _callers() if os.path.isfile(file)]
    if file := os.environ.get("CRDTKIT_CODE"):
        command.append(f"--code={file}")
    hint = "" if file or any(word.startswith("--code") for word in words) else _code_hint()
    return _verdict(_host.run([*command, *words], adapter, timeout), adapter, hint)


def _withdraw_reports(flags: list[str]) -> None:
    """Whatever goes wrong from here, no earlier pass is left. A run with no `hello` sees to it."""
    pairs = zip(flags, [*flags[1:], ""], strict=False)
    given = (it.split("=", 1) if "=" in it else (it, after) for it, after in pairs)
    files = {flag: file for flag, file in given if file[:1] not in ("", "-")}
    if files.keys() & REPORTS:
        words = [f"{flag}={files[flag]}" for flag in (*REPORTS, *INPUTS) if flag in files]
        subprocess.run([_binary(), "run", "--adapter=-", *words], input=b"", capture_output=True)


def _refuse_unknown(unnamed: Sequence[object], options: Iterable[str]) -> None:
    """Python would refuse them before the call, and so leave an earlier report in place."""
    if unnamed:
        raise TypeError('`check` takes one class, and then options by name, such as seeds="0..4"')
    for name in options:
        import difflib

        [nearest] = difflib.get_close_matches(name, check.__kwdefaults__ or (), 1, cutoff=0)
        raise TypeError(f"unknown option `{name}`; did you mean `{nearest}`?")


def _require_options(seeds: object, timeout: object, skip: object, regressions: object) -> None:
    if not isinstance(seeds, str):
        raise TypeError('`seeds` is text: "0..7" for seven seeds, or "7" for that one')
    if isinstance(skip, str):
        raise TypeError("`skip` is a list of strings")
    if not isinstance(timeout, int | float):
        raise TypeError("`timeout` is a number of seconds")
    if not isinstance(regressions, str | os.PathLike | None):
        raise TypeError("`regressions` is a path, or None to switch it off")


def replay(
    cls: type[Crdt] | type[Stack], trace: str | os.PathLike[str] | Mapping[str, object]
) -> None:
    """Runs one trace on a class, in this thread and with no time limit, so that breakpoints work.

    It takes the path of a trace file or what that holds, and raises `CheckFailed` while the fault
    is there.
    """
    import tempfile  # `check` starts sooner without it.

    __tracebackhide__ = True
    adapter = Adapter(cls)
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(trace, Mapping):
            text, trace = json.dumps(trace), os.path.join(folder, "trace.json")
            with open(trace, "w", encoding="utf-8") as written:
                written.write(text)
        file = os.path.abspath(trace)
        command = [_binary(), "replay", file, f"--hello-timeout={NO_LIMIT_SECONDS}s"]
        _verdict(_host.run(command, adapter, NO_LIMIT_SECONDS), adapter)


def _callers() -> list[str]:
    """The files of the running code, the test's first. It may call `check` through a helper."""
    frames = [sys._getframe(2)]
    while caller := frames[-1].f_back:
        frames.append(caller)
    files = dict.fromkeys(frame.f_code.co_filename for frame in frames)
    launchers = os.path.dirname(sys.executable)  # Such as `pytest`.
    own = [file for file in files if os.path.dirname(file) != launchers]
    return sorted(own, key=lambda file: not TEST_FILE.fullmatch(os.path.basename(file)))


def _code_hint() -> str:
    test, here = os.path.abspath(sys._getframe(2).f_code.co_filename), os.path.join(os.getcwd(), "")
    folder = os.path.dirname(test.removeprefix(here)) if test.startswith(here) else ""
    file = os.path.join(folder, "test_repro.py")
    return f"For these steps as a test of their own, run this one again with CRDTKIT_CODE={file}\n"


def _verdict(done: dict[str, Any], adapter: Adapter, hint: str = "") -> str:
    """The text of a green run. Any other raises."""
    __tracebackhide__ = True
    text: str = done["text"]
    if done["exit"] == 0:
        for warning in done["report"].get("warnings", ()):  # Few would look at the text.
            warnings.warn(warning, stacklevel=3)
        for error in list(adapter.uncaught)[:UNCAUGHT_SHOWN]:
            warnings.warn(f"in some schedules, nothing caught {error}", stacklevel=3)
        return text
    if uncaught := list(adapter.uncaught)[:UNCAUGHT_SHOWN]:
        text += "\nIn some schedules, nothing caught:\n" + "".join(f"  {it}\n" for it in uncaught)
    if "report" in done and any(it["story"] for it in done["report"]["failures"]):
        text += hint
    if not text.startswith(done["headline"]):  # A runner's summary shows one line.
        text = f"{done['headline']}\n\n{text}"
    failure = CheckFailed(text.rstrip())
    failure.exit_code = done["exit"]
    raise failure from next((adapter.errors[it] for it in adapter.errors if it in text), None)


def _owner(cls: type) -> str:
    """Tells two classes of one name apart."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if file and os.path.isfile(file):
        return f"{os.path.abspath(file)}:{cls.__qualname__}"
    return f"{cls.__module__}.{cls.__qualname__}"
