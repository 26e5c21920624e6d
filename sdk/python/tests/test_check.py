"""`check`, as a user's test suite calls it. scripts/check-packages.sh runs this."""

import shlex
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import pytest
from crdtkit import CheckFailed, Crdt, Outcome, Profile, Update, check
from subjects import Batched, Counter, Gossip, Likes

SMALL = ["--ops=5", "--faults=none"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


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
        assert str(found).splitlines()[0].count("Counter") == 1
        assert "relay" not in str(found)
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
    with pytest.raises(ValueError, match="mixed_with"):
        check(Counter, flags=["--mixed-with", old])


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
    assert found.exit_code == 1 and "hang" in str(found)


def test_a_profile_that_the_harness_refuses_is_no_pass() -> None:
    class Unlisted(Counter):
        profile = Profile(spec="custom")

    found = failure(Unlisted)
    assert found.exit_code == 2 and "updates" in str(found)
    assert "the class `Unlisted`" in str(found) and "relay" not in str(found)


def test_a_method_that_no_feature_calls_is_a_warning() -> None:
    class Plain(Counter):
        profile = Profile(spec="g-counter")

    with pytest.warns(UserWarning) as warned:
        check(Plain, seeds="0", flags=SMALL)
    assert "Plain.merge_live is not tested without the feature `live-merge`" in [
        str(warning.message) for warning in warned
    ]


def test_an_update_without_its_delta_is_told_to_return_one() -> None:
    silent = type("Silent", (Counter,), {"update": lambda *_: None})
    assert "`update` must return" in str(failure(silent))


def test_a_number_of_seeds_is_refused_as_ambiguous() -> None:
    with pytest.raises(TypeError, match="seven seeds"):
        check(Counter, seeds=cast(Any, 2))


def counter_with(**profile: object) -> type:
    return type("T", (Counter,), {"profile": {"spec": "g-counter", **profile}})


async def nothing(*_: object) -> None:
    pass


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Counter("r01"), "expected a class"),
        (lambda: dict, "needs a `profile`"),
        (lambda: counter_with(feature=["load"]), "unknown field of a profile `feature`.*features"),
        (lambda: counter_with(features=["detla"]), "unknown feature `detla`.*delta"),
        (lambda: counter_with(features="load"), "must be a list"),
        (lambda: type("T", (Gossip,), {"profile": {**Gossip.profile, "features": []}}), "among"),
        (lambda: type("T", (Likes,), {"broken": None}), "no method `broken`"),
        (lambda: type("T", (Counter,), {"merge_live": None}), "the feature `live-merge` needs"),
        (lambda: type("T", (Counter,), {"merge": nothing}), "T.merge is async"),
    ],
)
def test_a_class_that_cannot_keep_its_profile_is_refused(
    make: Callable[[], Any], message: str
) -> None:
    with pytest.raises(TypeError, match=message):
        check(make())
