#!/usr/bin/env python3
"""Checks that an adapter gives the same replies in a fresh process, with its schedules reversed.

Usage: scripts/check-repeats.py CRDTKIT ADAPTER [FLAGS OF RUN...]
"""

import itertools
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

Exchange = tuple[str, str]


def record(crdtkit: str, adapter: str, flags: list[str]) -> list[Exchange]:
    """The requests and replies of the run's longest conversation."""
    with tempfile.TemporaryDirectory() as folder:
        logged = shlex.join(["sh", "-c", f"tee {folder}/$$.in | {adapter} | tee {folder}/$$.out"])
        command = [crdtkit, "run", "--seeds=0", "--jobs=1", f"--traces={folder}/traces", *flags]
        run = subprocess.run([*command, "--adapter", logged], capture_output=True, check=False)
        if run.returncode not in (0, 1, 3):
            raise SystemExit(f"the run exited {run.returncode}: {run.stderr.decode()}")
        log = max(Path(folder).glob("*.in"), key=lambda log: log.stat().st_size)
        requests, replies = log.read_text(), log.with_suffix(".out").read_text()
        return list(zip(requests.split("\n")[:-1], replies.split("\n")[:-1], strict=False))


def split(exchanges: list[Exchange]) -> list[list[Exchange]]:
    """The `hello`, and then the schedules.

    Each begins with `new` for the handles 0 and 1. A lone one is a sabotage that wipes the server.
    """
    requests = [json.loads(request) for request, _ in exchanges]
    made = [request["handle"] if request["op"] == "new" else None for request in requests]
    starts = [at for at in range(len(made)) if made[at : at + 2] == [0, 1]]
    return [exchanges[start:end] for start, end in itertools.pairwise([0, *starts, len(made)])]


def main(crdtkit: str, adapter: str, *flags: str) -> None:
    hello, *schedules = split(record(crdtkit, adapter, list(flags)))
    if len(schedules) < 2:
        raise SystemExit(f"the run of `{adapter}` had too few schedules to reverse")
    exchanges = [exchange for schedule in [hello, *schedules[::-1]] for exchange in schedule]
    requests = "".join(f"{request}\n" for request, _ in exchanges)
    replies = subprocess.check_output(adapter, shell=True, input=requests, text=True)
    for (request, first), second in zip(exchanges, replies.split("\n")[:-1], strict=True):
        if first != second:
            raise SystemExit(
                f"`{adapter}` answered {request}\nfirst with {first}\nthen with {second}"
            )
    print(
        f"repeats: `{adapter}` gave the same {len(exchanges)} replies in {len(schedules)} schedules"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
