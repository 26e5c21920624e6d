"""usage: adapter.py SPEC FAULT"""

import json
import sys
from typing import Any

from subjects import SUBJECTS, Subject

spec, fault = sys.argv[1:]
objects: dict[int, Subject] = {}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    op = request["op"]
    if op == "hello":
        return {"name": fault, "spec": spec, "features": SUBJECTS[spec].features}
    if op in ("new", "load"):
        objects[request["handle"]] = SUBJECTS[spec](request["replica"], fault)
    target = objects[request["handle"]]
    if op == "read":
        return {"value": target.read()}
    if op == "save":
        return {"state": target.save()}
    if op == "update":
        return {"delta": target.update(request)}
    if op == "merge":
        target.merge(request["state"] if "state" in request else request["delta"])
    elif op == "load":
        target.load(request["state"])
    elif op == "compact":
        target.compact()
    return {}


for line in sys.stdin.buffer:
    try:
        reply = answer(json.loads(line.decode()))
    except ValueError as error:
        reply = {"error": str(error)}
    sys.stdout.write(json.dumps(reply) + "\n")
    sys.stdout.flush()
