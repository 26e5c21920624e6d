#!/usr/bin/env python3
"""Checks that an adapter gives the same replies in a fresh process, with its schedules reversed.

Usage: scripts/check-repeats.py CRDTKIT ADAPTER [FLAGS OF RUN...]
"""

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
        if run.returncode not in (0, 1):
            raise SystemExit(f"the run exited {run.returncode}: {run.stderr.decode()}")
        log = max(Path(folder).glob("*.in"), key=lambda log: log.stat().st_size)
        requests, replies = log.read_text(), log.with_suffix(".out").read_text()
        return list(zip(requests.split("\n")[:-1], replies.split("\n")[:-1], strict=False))


def split(exchanges: list[Exchange]) -> list[list[Exchange]]:
    """The `hello`, and then the schedules, each of which first makes an object under handle 0."""
    schedules: list[list[Exchange]] = [[]]
    for exchange in exchanges:
        request = json.loads(exchange[0])
        if request["op"] == "new" and request["handle"] == 0:
            schedules.append([])
        schedules[-1].append(exchange)
    return schedules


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
