#!/usr/bin/env python3
"""Requires each mutant to show, in the value read or by its storm, on at least half of 1,000 seeds.

usage: scripts/check-catch-rates.py CRDTKIT
"""

import json
import subprocess
import sys

SEEDS = 1000


def main(crdtkit: str) -> None:
    command = [crdtkit, "run", "--all", "--seeds", f"0..{SEEDS}", "--json", "-"]
    output = subprocess.check_output(command)
    measurements = json.loads(output)["measurements"]
    mutants = [v["name"] for v in measurements["setup"]["variants"] if not v["sound"]]
    tallies = measurements["tally"]["variants"]
    shown = {
        name: max(tallies[name]["caught_in_value"], tallies[name]["provoked"]) for name in mutants
    }
    rates = sorted((seeds, name) for name, seeds in shown.items())
    for seeds, name in rates:
        print(f"{seeds:5}/{SEEDS}  {name}")
    if rates[0][0] < SEEDS / 2:
        sys.exit(f"{rates[0][1]} shows on fewer than half of the seeds")


if __name__ == "__main__":
    main(sys.argv[1])
