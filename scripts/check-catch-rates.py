#!/usr/bin/env python3
"""Requires each mutant to show, in the value read or by its storm, on at least half of the seeds.

The run must also be green, so no correct built-in subject may be accused at any of them.

usage: scripts/check-catch-rates.py CRDTKIT [SEEDS], where the default is 1,000 seeds
"""

import json
import subprocess
import sys


def main(crdtkit: str, count: str = "1000") -> None:
    command = [crdtkit, "run", "--all", "--seeds", f"0..{count}", "--json", "-"]
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    report = json.loads(run.stdout)
    measurements = report["measurements"]
    mutants = [v["name"] for v in measurements["setup"]["variants"] if not v["sound"]]
    tallies = measurements["tally"]["variants"]
    shown = {
        name: max(tallies[name]["caught_in_value"], tallies[name]["provoked"]) for name in mutants
    }
    rates = sorted((seeds, name) for name, seeds in shown.items())
    for seeds, name in rates:
        print(f"{seeds:5}/{count}  {name}")
    for failure in report["failures"]:
        print(f"{failure['subject']} fails {failure['claim']}: {failure['rerun']}")
    if run.returncode != 0:
        sys.exit(f"the verdict is {report['verdict']}")
    if rates[0][0] < int(count) / 2:
        sys.exit(f"{rates[0][1]} shows on fewer than half of the seeds")


if __name__ == "__main__":
    main(*sys.argv[1:])
