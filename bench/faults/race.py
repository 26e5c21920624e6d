#!/usr/bin/env python3
"""CPU time to a shrunk counterexample: crdtkit beside Hypothesis and fast-check. Needs Unix.

Run it with a Python that has requirements.txt, after `npm ci` in this folder.
"""

import argparse
import json
import os
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PEER_LIMIT_SECONDS = 30

FAULTS = {
    "saves-no-tombstones": "or-set",
    "skips-repeated-add": "or-set",
    "restart-reuses-tags": "or-set",
    "compacts-tombstones": "or-set",
    "delta-names-one-tag": "or-set",
    "drops-early-removes": "or-set",
    "keeps-8-tombstones": "or-set",
    "error-on-stale-add": "or-set",
    "exit-on-early-remove": "or-set",
    "newer-by-increments": "pn-counter",
    "saves-12-bits": "pn-counter",
    "tie-keeps-local": "lww-register",
    "local-write-wins": "lww-register",
    "keeps-2-siblings": "mv-register",
    "compares-as-text": "mv-register",
}

# Each peer's interpreter, its test, and crdtkit's adapter to the same subjects.
PEERS = {
    "Hypothesis": (sys.executable, "machine.py", "adapter.py"),
    "fast-check": ("node", "model.js", "adapter.js"),
}


class Catch(NamedTuple):
    seconds: float
    steps: int


def timed(command: list[str], limit: int | None = None) -> tuple[int, str, float]:
    """The exit code, the output, and the CPU time of the process and all that it started."""

    def restrict() -> None:
        if limit:
            resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        child = subprocess.Popen(command, cwd=folder, stdout=output, preexec_fn=restrict)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        return child.returncode, output.read(), usage.ru_utime + usage.ru_stime


def ours(crdtkit: str, peer: str, fault: str, run: int) -> Catch | None:
    interpreter, _, adapter = PEERS[peer]
    command = shlex.join([interpreter, str(HERE / adapter), FAULTS[fault], fault])
    flags = f"run --fail-fast --seeds {16 * run}..{16 * run + 16} --json -".split()
    code, output, seconds = timed([crdtkit, *flags, "--adapter", command])
    if code == 0:
        return None
    [failure] = json.loads(output)["failures"]
    return Catch(seconds, len(failure["story"]["beats"]))


def theirs(peer: str, fault: str, run: int) -> Catch | None:
    interpreter, test, _ = PEERS[peer]
    command = [interpreter, str(HERE / test), FAULTS[fault], fault, str(run)]
    code, output, seconds = timed(command, PEER_LIMIT_SECONDS)
    if code in (0, -signal.SIGKILL, -signal.SIGXCPU):
        return None
    return Catch(seconds, int(output.rpartition("steps: ")[2]))


def cell(runs: list[Catch | None]) -> str:
    catches = [catch for catch in runs if catch]
    if not catches:
        return "none"
    seconds = geometric_mean(catch.seconds for catch in catches)
    text = f"{1000 * seconds:,.0f} ms, {median(catch.steps for catch in catches):g} steps"
    return text if len(catches) == len(runs) else f"{text} ({len(catches)} of {len(runs)} runs)"


def race(crdtkit: str, peer: str, faults: list[str], runs: int) -> bool:
    """Prints a table, and returns whether crdtkit found all that the peer found."""
    print(f"\n| Fault | crdtkit | {peer} | Ratio |\n|---|---|---|---|")
    ratios, missed = [], []
    for fault in faults:
        pairs = [(ours(crdtkit, peer, fault, run), theirs(peer, fault, run)) for run in range(runs)]
        both = [other.seconds / own.seconds for own, other in pairs if own and other]
        ratios += [geometric_mean(both)] if both else []
        missed += [fault for own, other in pairs if other and not own]
        cells = [cell(list(side)) for side in zip(*pairs, strict=True)]
        ratio = f"{ratios[-1]:.1f}" if both else ""
        print(f"| `{fault}` | {cells[0]} | {cells[1]} | {ratio} |", flush=True)
    if ratios:
        print(f"\ngeometric mean over {len(ratios)} faults: {geometric_mean(ratios):.1f}")
    print(f"found only by {peer}: {', '.join(missed) or 'none'}")
    return not missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crdtkit", type=os.path.abspath)
    parser.add_argument("--fault", action="append", choices=FAULTS, help="only this one")
    parser.add_argument("--runs", type=int, default=3, help="of each side, with other seeds")
    options = parser.parse_args()
    faults = options.fault or list(FAULTS)
    complete = [race(options.crdtkit, peer, faults, options.runs) for peer in PEERS]
    sys.exit(not all(complete))
