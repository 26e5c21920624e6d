"""`check`, as a user's test suite calls it."""

import contextlib
import os
import runpy
import shlex
import signal
import sqlite3
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any, cast

import pytest
from crdtkit import CheckFailed, Crdt, Outcome, Profile, Update, check
from subjects import Batched, Counter, Gossip, Likes, WallClockRegister

SMALL = ["--ops=5", "--faults=none"]


def failure(cls: type[Crdt], **options: Any) -> CheckFailed:
    with pytest.raises(CheckFailed) as caught:
        check(cls, **{"seeds": "0", "flags": SMALL, **options})
    return caught.value


@pytest.mark.parametrize("cls", [Counter, Batched, Likes])
def test_a_correct_type_passes_and_leaves_no_file(cls: type[Crdt]) -> None:
    assert f"{cls.__name__}  " in check(cls, seeds="0", flags=SMALL)
    assert not any(Path().iterdir())


def test_a_sync_layer_passes() -> None:
    assert "1/1 seeds settle" in check(Gossip, seeds="0")


def test_a_local_class_may_use_what_belongs_to_the_thread_of_its_test() -> None:
    database = sqlite3.connect(":memory:")
    database.execute("create table updates (action)")

    class Logged(Counter):
        def update(self, update: Update) -> Outcome:
            print("a stray print")
            database.execute("insert into updates values (?)", [update["action"]])
            return super().update(update)

    check(Logged, seeds="0", flags=SMALL)
    assert database.execute("select distinct * from updates").fetchall() == [("increment",)]


def test_a_fault_is_told_and_saved_and_runs_first_until_mended() -> None:
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Counter, "merge_delta", lambda *_: None)
        found = failure(Counter)
        assert found.exit_code == 1
        assert "1. r01 increments" in str(found) and "expected:" in str(found)
        assert str(found).splitlines()[0].endswith("instead of 1 after applying delta 1")
        assert "--adapter" not in str(found)
        assert list(Path("crdtkit-regressions/Counter").glob("*.json"))
        assert "[R]" in str(failure(Counter))
        assert "[R]" not in str(failure(Counter, regressions=None))
    check(Counter, seeds="0", flags=SMALL)


def test_a_mixed_trace_runs_first_only_beside_the_old_release() -> None:
    source = f"""
import sys, crdtkit
sys.path.append({str(Path(__file__).parent)!r})
from subjects import Counter
Counter.merge_delta = lambda *_: None
crdtkit.serve(Counter)
"""
    Path("old.py").write_text(source)
    old = shlex.join([sys.executable, "old.py"])
    assert "(old)" in str(failure(Counter, mixed_with=old, flags=[*SMALL, "--fail-fast"]))
    again = failure(Counter, mixed_with=old)
    assert again.exit_code == 1 and "[R]" in str(again)
    check(Counter, seeds="0", flags=SMALL)


def test_a_message_that_cannot_travel_names_the_line_that_sent_it() -> None:
    class SendsSet(Gossip):
        def connect(self, peer: str) -> None:
            self.network.send(peer, self.elements)

    assert "(test_check.py:" in str(failure(SendsSet, flags=["--fail-fast"]))


def test_a_known_failure_passes(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(Likes, "broken", lambda it: ["totals are positive"] * ("r05" in it.totals))
    found = failure(Likes, known="known.json", flags=[*SMALL, "--accept"])
    assert "totals are positive" in str(found)
    check(Likes, seeds="0", known="known.json", flags=SMALL)
    check(Likes, seeds="0", skip=["invariant"], flags=SMALL)


def test_an_exception_is_in_the_story_and_is_the_cause() -> None:
    class Panics(Counter):
        def merge(self, state: bytes) -> None:
            raise SystemExit("out of cheese")

    found = failure(Panics)
    assert "SystemExit: out of cheese (test_check.py:" in str(found)
    assert isinstance(found.__cause__, SystemExit)


def test_an_endless_loop_fails_with_a_story() -> None:
    class Loops(Counter):
        def merge_delta(self, delta: Any) -> None:
            while True:
                pass

    found = failure(Loops, timeout=0.5)
    assert found.exit_code == 1 and "hang" in str(found) and "`merge`" in str(found)


def test_a_profile_that_the_harness_refuses_is_no_pass() -> None:
    class Unlisted(Counter):
        profile = Profile(spec="custom", features=["delta"])

    found = failure(Unlisted)
    assert found.exit_code == 2 and "updates" in str(found)


def test_an_update_without_its_delta_is_told_to_return_one() -> None:
    silent = type("Silent", (Counter,), {"update": lambda *_: None})
    assert "`update` must return" in str(failure(silent))


def test_a_number_of_seeds_is_refused_as_ambiguous() -> None:
    with pytest.raises(TypeError, match="seven seeds"):
        check(Counter, seeds=cast(Any, 2))


@pytest.mark.parametrize(
    ("profile", "meant"), [({"feature": ["load"]}, "features"), ({"features": ["detla"]}, "delta")]
)
def test_a_slip_in_the_profile_is_refused_with_its_right_spelling(profile, meant):
    profile = {**Counter.profile, **profile}
    found = failure(type("T", (Counter,), {"profile": profile, "merge_delta": None}))
    assert found.exit_code == 2 and f"`{meant}`" in str(found)


def test_an_edited_trace_is_kept_and_a_saved_failure_can_be_accepted(monkeypatch):
    monkeypatch.setattr(Likes, "broken", lambda it: ["totals are positive"] * ("r05" in it.totals))
    failure(Likes)
    traces = {
        trace: f"{trace.read_text()}\n\n" for trace in Path("crdtkit-regressions").rglob("*.json")
    }
    for trace, text in traces.items():
        trace.write_text(text)
    failure(Likes, flags=[*SMALL, "--json=report.json"])
    assert "totals are positive" in Path("report.json").read_text()
    failure(Likes, known="known.json", flags=[*SMALL, "--accept"])
    check(Likes, seeds="0", known="known.json", flags=SMALL)
    assert traces and traces == {trace: trace.read_text() for trace in traces}


def test_two_classes_of_one_name_keep_their_traces_apart():
    def faulty():
        class Set(Counter):
            def merge_delta(self, delta):
                pass

        return Set

    class Set(Counter):
        profile = Profile(spec="g-counter")
        merge_delta = None

        def update(self, update):
            super().update(update)

    assert failure(faulty()).exit_code == 1
    with pytest.warns(match="is left to its owner"):
        check(Set, seeds="0", flags=SMALL)
    assert "[R]" in str(failure(faulty()))


def test_a_trace_is_found_from_another_folder_and_through_a_helper(monkeypatch):
    class Set(Counter):
        def merge_delta(self, delta):
            pass

    Path("tests").mkdir()
    Path("tests/test_set.py").write_text("error = failure(Set)")
    monkeypatch.chdir("tests")
    assert "[R]" not in str(failure(Set))
    monkeypatch.chdir("..")
    ran = runpy.run_path("tests/test_set.py", {"failure": failure, "Set": Set})
    assert "[R]" in str(ran["error"])


@pytest.mark.parametrize(
    ("options", "files"), [("", []), ("", ["pyproject.toml"]), ("regressions='kept'", [])]
)
def test_a_trace_outlives_the_scratch_folder_that_a_test_has_moved_to(
    tmp_path, tmp_path_factory, monkeypatch, options, files
):
    monkeypatch.setattr(Counter, "merge_delta", lambda *_: None)
    test = tmp_path / "test_it.py"
    test.write_text(f"gate(Counter, {options})")
    (tmp_path.parent / "kept").mkdir()
    helper = tmp_path_factory.mktemp("library") / "helper.py"
    helper.write_text("def gate(cls, **options): check(cls, **options)")
    gate = runpy.run_path(helper, {"check": check})["gate"]
    for is_replayed in (False, True):
        monkeypatch.chdir(tmp_path_factory.mktemp("scratch"))
        for file in files:
            Path(file).touch()
        with pytest.raises(CheckFailed) as raised:
            runpy.run_path(test, {"gate": gate, "Counter": Counter})
        assert ("[R]" in str(raised.value)) == is_replayed
        assert os.listdir() == files
    assert list(tmp_path.parent.rglob("*.json"))


def test_a_trace_in_a_subfolder_runs_first_too(monkeypatch):
    monkeypatch.setattr(Counter, "merge_delta", lambda *_: None)
    failure(Counter)
    for trace in list(Path("crdtkit-regressions/Counter").glob("*.json")):
        os.renames(trace, trace.parent / "kept" / trace.name)
    assert "[R]" in str(failure(Counter))


@pytest.mark.parametrize(
    "error",
    [
        pytest.skip.Exception("later"),
        pytest.exit.Exception("enough"),
        unittest.SkipTest("later"),
        KeyboardInterrupt(),
    ],
)
def test_the_runners_own_exception_passes_through_and_leaves_no_trace(error):
    class Interrupted(Counter):
        def merge(self, state):
            raise error

    with pytest.raises(type(error)):
        check(Interrupted, seeds="0", flags=SMALL)
    assert not any(Path().iterdir())


@pytest.mark.parametrize("error", [pytest.fail.Exception("Timeout"), TimeoutError(), SystemExit(1)])
def test_a_limit_that_comes_by_signal_passes_through_a_class_that_catches_all(error):
    def on_signal(*_):
        raise error

    class Catches(Counter):
        def merge(self, state):
            with contextlib.suppress(BaseException):
                signal.raise_signal(signal.SIGTERM)

    before = signal.signal(signal.SIGTERM, on_signal)
    try:
        with pytest.raises(type(error)):
            check(Catches, seeds="0", flags=SMALL)
    finally:
        assert signal.signal(signal.SIGTERM, before) is on_signal
    assert not any(Path().iterdir())


@pytest.mark.parametrize("method", ["signal", "thread"])
def test_the_limit_of_pytest_timeout_is_no_crash_of_the_class(method):
    source = f"""
import sys, time, crdtkit
sys.path.append({str(Path(__file__).parent)!r})
from subjects import Counter

def test_slow(monkeypatch):
    monkeypatch.setattr(Counter, "merge", lambda *_: time.sleep(60))
    crdtkit.check(Counter, timeout=60)
"""
    Path("test_slow.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "--timeout=1", f"--timeout-method={method}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "Timeout" in done.stdout and "CheckFailed" not in done.stdout
    assert not Path("crdtkit-regressions").exists()


def test_a_register_on_the_wall_clock_fails_and_one_on_a_hybrid_clock_passes():
    class Hybrid(WallClockRegister):
        def stamp(self):
            return max(super().stamp(), self.latest[0] + 1)

    found = failure(WallClockRegister, flags=["--ops=10", "--fail-fast"], seeds="0..4")
    assert found.exit_code == 1 and "clock" in str(found)
    check(Hybrid, seeds="0..2", flags=["--ops=10"])


def test_a_write_that_is_called_saved_before_it_is_sent_is_found():
    class Hasty(Gossip):
        profile = Profile(
            spec="g-set",
            features=["sync"],
            sync={"link": "connection", "topologies": ["star"], "hub": "store"},
        )

        def update(self, update):
            super().update(update)
            self.network.told(update["serial"])

    with pytest.raises(CheckFailed) as caught:
        check(Hasty, seeds="0")
    assert caught.value.exit_code == 1
