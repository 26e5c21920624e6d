"""`serve`, line by line."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

NEW = {"op": "new", "replica": "r01", "seed": 0, "now": 0}
BYTES = {"crdtkit:base64": "AP8="}


def converse(source: str, *requests: dict[str, Any]) -> tuple[list[Any], str]:
    """The replies of the class `T` in this source, and its stderr."""
    program = f"import os, sys, crdtkit\nfrom subjects import *\n{source}\ncrdtkit.serve(T)"
    lines = (json.dumps({"handle": 0, **request}, ensure_ascii=False) for request in requests)
    done = subprocess.run(
        [sys.executable, "-c", program],
        input="".join(f"{line}\n" for line in lines).encode(),
        cwd=Path(__file__).parent,
        env={**os.environ, "PYTHONIOENCODING": "ascii", "PYTHONUNBUFFERED": ""},
        capture_output=True,
        check=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr.decode()


def test_stray_output_goes_to_stderr() -> None:
    source = """
print("a banner")
class T(Counter):
    def read(self):
        print("a print")
        os.write(1, b"from C")
        return {"é", "☃"}
"""
    replies, stderr = converse(source, NEW, {"op": "read"})
    assert replies == [{}, {"value": ["é", "☃"]}]
    assert all(text in stderr for text in ("a banner", "a print", "from C"))


def test_bytes_travel_anywhere_in_marks_and_deltas() -> None:
    source = r"""
class T(Counter):
    profile = {"spec": "g-set", "features": ["delta", "join-deltas", "stable-compact"]}
    def update(self, update):
        return {"delta": update, "mark": [b"\x00\xff"]}
    def join_deltas(self, deltas):
        return b"".join(deltas)[2:]
    def compact(self, stable):
        self.read = lambda: list(stable["r01"][0])
"""
    replies, _ = converse(
        source,
        NEW,
        {"op": "update", "action": "add", "element": "☃"},
        {"op": "join-deltas", "deltas": [BYTES, BYTES]},
        {"op": "compact", "stable": {"r01": [BYTES]}},
        {"op": "read"},
    )
    update = {"delta": {"action": "add", "element": "☃"}, "mark": [BYTES]}
    assert replies == [{}, update, {"delta": BYTES}, {}, {"value": [0, 255]}]


def test_a_message_is_copied_when_sent_and_rides_on_the_next_reply() -> None:
    source = """
class T(Gossip):
    def __init__(self, replica, network):
        super().__init__(replica, network)
        message = [network.members, network.hub]
        network.send(network.peers[0], message)
        message.clear()
    def tick(self):
        self.network.send("r02", "tick")
"""
    place = {"members": ["r01", "r02"], "peers": ["r02"], "hub": "r01"}
    replies, _ = converse(source, NEW | place, {"op": "read"}, {"op": "tick"})
    assert replies == [
        {"send": [{"to": "r02", "message": [["r01", "r02"], "r01"]}]},
        {"value": []},
        {"send": [{"to": "r02", "message": "tick"}]},
    ]


def test_what_json_would_lose_is_an_error_and_serving_goes_on() -> None:
    source = """
class T(Counter):
    update = lambda *_: b"a bare delta"
    save = lambda _: {1}
    read = lambda _: float("nan")
    close = lambda _: print("closed")
"""
    requests = [{"op": op} for op in ("update", "save", "read", "dance")]
    replies, stderr = converse(source, NEW, *requests, NEW)
    causes = ["`update` must return", "a set cannot travel", "not JSON", "unknown op `dance`"]
    assert all(cause in reply["error"] for cause, reply in zip(causes, replies[1:5], strict=True))
    assert replies[5] == {}
    assert "Traceback" in stderr and stderr.count("closed") == 2


def test_reads_that_are_equal_in_python_stay_apart() -> None:
    source = """
class T(Counter):
    reads = [{"1"}, {1}, {True}, {1.0}, {"1"}, set()]
    def read(self): return self.reads.pop(0)
"""
    replies, _ = converse(source, NEW, *[{"op": "read"}] * 6)
    assert repr([it["value"] for it in replies[1:]]) == "[['1'], [1], [True], [1.0], ['1'], []]"


def test_a_second_class_is_refused() -> None:
    [reply], _ = converse("crdtkit.serve(Gossip)\nT = Counter")
    assert reply["fatal"] and "for Counter and for Gossip" in reply["error"]


def test_a_call_in_an_imported_file_is_refused_before_the_programs_own(tmp_path) -> None:
    (tmp_path / "one.py").write_text("import crdtkit, subjects\ncrdtkit.serve(subjects.Gossip)")
    source = f"import sys\nsys.path.append({str(tmp_path)!r})\nimport one\nsys.exit()"
    [reply], _ = converse(source)
    assert reply["fatal"] and "for Gossip and for a class of" in reply["error"]
