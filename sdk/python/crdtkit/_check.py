"""The gate as a call in a test."""

import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from . import _host
from ._adapter import Adapter
from ._profile import hello, uncalled
from ._types import Crdt

# These commands name a relay, which leads nowhere once the test has ended.
COMMANDS = re.compile(r"^ +(rerun|replay): +crdtkit .*\n", re.MULTILINE)
FIRST_FAILURE = re.compile(r"^FAILURES.*\s+(.+)", re.MULTILINE)
RELAY = re.compile(r"the adapter `[^`]*_relay\.py\W* \d+`")


class CheckFailed(AssertionError):
    """The gate was not green. The message has the matrix and the story."""

    exit_code: int
    """1 if a claim failed, 2 if the gate could not run, 3 if it was inconclusive."""


def _binary() -> str:
    if chosen := os.environ.get("CRDTKIT"):
        return chosen
    for file in metadata.files("crdtkit") or ():
        if file.name in ("crdtkit", "crdtkit.exe"):
            return str(file.locate())
    raise FileNotFoundError("this installation of crdtkit has no binary; set CRDTKIT to one")


def check(
    cls: type[Crdt],
    *,
    seeds: str = "0..16",
    timeout: float = 10,
    known: str | os.PathLike[str] | None = None,
    skip: Sequence[str] = (),
    mixed_with: str | None = None,
    regressions: str | os.PathLike[str] | None = "crdtkit-regressions",
    flags: Sequence[str] = (),
) -> str:
    """Runs the gate on a class, in this thread. Returns the matrix, or raises `CheckFailed`.

    Args:
        seeds: Such as "0..100" or "7".
        timeout: The seconds that one call of the class may take.
        known: A file of accepted failures.
        skip: Checks to switch off.
        mixed_with: The command of an old release's adapter, to run in one cluster with the class.
        regressions: Traces are saved below this folder, and run first from then on.
        flags: More flags of `crdtkit run`.
    """
    __tracebackhide__ = True  # For pytest, which then shows the test and the story alone.
    if any(flag.startswith("--mixed-with") for flag in flags):
        raise ValueError("use the option `mixed_with`, since saved traces need that adapter too")
    if not isinstance(seeds, str):
        raise TypeError('`seeds` is text: "0..7" for seven seeds, or "7" for that one')
    subject = hello(cls)["name"]
    for warning in uncalled(cls):
        warnings.warn(warning, stacklevel=2)
    name = re.sub(r"[^\w-]", "-", subject)
    common = ["--color=never", *(f"--skip={check}" for check in skip)]
    if mixed_with is not None:
        name += ".mixed"  # A check of the class alone could not replay these traces.
        common.append(f"--mixed-with={mixed_with}")
    folder = None if regressions is None else Path(regressions, name).absolute()
    if known is not None:
        common.append(f"--known={os.fspath(known)}")
    errors: dict[str, BaseException] = {}

    def remember(summary: str, error: BaseException) -> None:
        errors.setdefault(summary, error)

    def gate(arguments: list[str], found: Path | None) -> str:
        __tracebackhide__ = True
        done = _host.run([_binary(), *arguments, *common], lambda: Adapter(cls, remember), timeout)
        output = COMMANDS.sub("", done.stdout)
        if done.returncode == 0:
            if done.stderr:
                warnings.warn(done.stderr, stacklevel=3)
            return output
        output += RELAY.sub(lambda _: f"the class `{subject}`", done.stderr)
        if folder and found and found.exists():
            shutil.copytree(found, folder, dirs_exist_ok=True)
            output += f"\nTraces are saved in {folder}, and run first from now on."
        if first := FIRST_FAILURE.search(output):  # A runner's summary shows one line.
            output = f"{first[1]}\n\n{output}"
        failure = CheckFailed(output)
        failure.exit_code = done.returncode
        raise failure from next((errors[summary] for summary in errors if summary in output), None)

    if folder and any(folder.glob("[!.]*.json")):
        gate(["replay", str(folder)], None)
    with tempfile.TemporaryDirectory() as scratch:
        found = Path(scratch, "traces")
        return gate(["run", "--jobs=1", f"--seeds={seeds}", f"--traces={found}", *flags], found)
