"""Each method that a user writes is tested, or refused."""

import asyncio
import concurrent.futures
import contextlib
import copy
import functools
import json
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from cluster import Idle
from crdtkit import CheckFailed, Profile, check
from subjects import Counter, Gossip, Likes

SMALL = {"seeds": "0", "flags": ["--ops=5", "--fail-fast"], "regressions": None}


class Plain(Counter):
    profile = Profile(spec="g-counter")
    merge_delta = merge_live = None

    def update(self, update):
        super().update(update)


def with_members(base=Plain, **members):
    return type("T", (base,), members)


@pytest.mark.parametrize(
    "cls",
    [
        with_members(load=classmethod(lambda cls, replica, state: cls(replica))),
        with_members(compact=lambda self: self.totals.clear()),
        with_members(compact=functools.partialmethod(lambda self, _: self.totals.clear(), 0)),
        with_members(merge_live=lambda self, other: None),
        with_members(
            Gossip,
            profile={**Gossip.profile, "features": ["sync"]},
            load=classmethod(lambda cls, replica, state, network: cls(replica, network)),
        ),
    ],
)
def test_a_method_switches_its_feature_on_so_its_fault_is_found(cls):
    with pytest.raises(CheckFailed) as caught:
        check(cls, **SMALL)
    assert caught.value.exit_code == 1


def test_save_switches_restarts_on_even_if_the_class_sends_it_too():
    class Forgets:
        profile = Profile(spec="g-counter", features=["sync"], sync={"link": "connection"})

        def __init__(self, replica, network):
            self.replica, self.network, self.totals, self.own = replica, network, {}, 0

        def update(self, update):
            self.own += update["amount"]  # A restart forgets it.
            self.receive(None, {self.replica: self.own})

        def read(self):
            return sum(self.totals.values())

        def save(self):
            return self.totals

        def merge(self, state):
            self.totals |= {key: max(it, self.totals.get(key, 0)) for key, it in state.items()}

        def connect(self, peer):
            self.network.send(peer, self.save())

        def disconnect(self, peer):
            pass

        def receive(self, peer, message):
            before = self.read()
            self.merge(message)
            for other in self.network.peers if self.read() != before else []:
                self.connect(other)

    with pytest.raises(CheckFailed, match="restarts") as caught:
        check(Forgets, regressions=None)
    assert caught.value.exit_code == 1


def test_a_misspelt_override_is_refused():
    with pytest.raises(TypeError, match="mereg would never run: did you mean `merge`"):
        check(with_members(mereg=lambda self, state: None), **SMALL)


async def waits(*_):
    pass


def yields(*_):
    yield


def does_nothing(*_):
    pass


def loads_a_local(self, state):
    doc = self.doc
    doc.load(state)


def loads_a_new_doc(self, state):
    SimpleNamespace(owner=self.replica).load(state)


@pytest.mark.parametrize(
    ("cls", "message"),
    [
        (Counter("r01"), "expected a class"),
        (dict, "needs a `profile`"),
        (with_members(profile={"spec": "g-counter", "features": "load"}), "must be a list"),
        (with_members(Gossip, tick=None, on_tick=lambda _: None), "did you mean `tick`"),
        (with_members(profile={**Plain.profile, "features": iter(["load"])}), "a list of names"),
        (with_members(profile={**Plain.profile, "features": {"load": False}}), "a list of names"),
        (with_members(features=["load"]), "T.features would be passed over"),
        (with_members(profile={"spec": "g-set", "features": []}, features=["x"]), "T.features"),
        (with_members(schema={"fields": {}}), "T.schema would be passed over"),
        (with_members(invariants=does_nothing), "T.invariants would be passed over"),
        (with_members(profle={"spec": "or-set"}), "did you mean `profile`"),
        (with_members(create=classmethod(lambda cls, replica: cls(replica))), "only Node has it"),
        (with_members(feature=["load"]), "T.feature would be passed over"),
        (with_members(stable_compact=does_nothing), "did you mean `compact`"),
        (with_members(spec="or-set"), "T.spec would be passed over"),
        (with_members(updates=[{"action": "reset"}]), "T.updates would be passed over"),
        (with_members(Idle, sync={"hub": "peer"}), "T.sync would be passed over"),
        (with_members(Likes, broken=None), "no method `broken`"),
        (with_members(Counter, merge_live=None), "the feature `live-merge` needs"),
        (with_members(merge=waits), "T.merge is async"),
        (with_members(compact=yields), "T.compact is a generator"),
        (with_members(Counter, mergeDelta=does_nothing), "did you mean `merge_delta`"),
        (with_members(laod=classmethod(does_nothing)), "did you mean `load`"),
        (with_members(join_delta=does_nothing), "did you mean `join_deltas`"),
        (with_members(Compact=does_nothing), "did you mean `compact`"),
        (with_members(load=does_nothing), "T.load would never run: it needs to be a class method"),
        (with_members(load=does_nothing, merge=lambda it, state: it.doc.load(state)), "T.load"),
        (with_members(load=does_nothing, merge=loads_a_local), "T.load would never run"),
        (with_members(load=does_nothing, merge=loads_a_new_doc), "T.load would never run"),
        (with_members(load=does_nothing, _open=lambda self: self.load()), "T.load would never"),
        (
            with_members(load=lambda replica, state: 0, merge=lambda self, it: self.load(it)),
            "T.load would never run",
        ),
        (with_members(describe=staticmethod(does_nothing)), "describe .* the feature `sync`"),
        (with_members(compact=property(does_nothing)), "T.compact .* not a property"),
        (
            with_members(with_members(compact=lambda _: 0), compat=does_nothing),
            "did you mean `compact`",
        ),
        (with_members(__annotations__={"profile": Counter.profile}), "did you mean `=`"),
        (with_members(FEATURES=["load"]), "T.FEATURES would be passed over"),
        (with_members(Gossip, link="datagram"), "T.link would be passed over"),
        (with_members(Likes, updates=[{"action": "drop"}]), "T.updates would be passed over"),
        (with_members(profle={"features": ["load"]}), "did you mean `profile`"),
        (with_members(Gossip, profile={**Gossip.profile, "sync": {"settle": 9}}), "`Stack`"),
        (with_members(broken=property(does_nothing)), "T.broken .* not a property"),
        (with_members(Counter, load=does_nothing), "T.load needs to be a class method"),
        (with_members(merge_delta=does_nothing), "needs one of the features `delta`"),
        (with_members(merge_delta=does_nothing, merge=lambda it, state: it.merge_delta()), "delta"),
        (with_members(broken=does_nothing), "needs `invariants`"),
        (with_members(receive=does_nothing), "needs the feature `sync`"),
        (with_members(Gossip, merge=does_nothing), "T.merge would never run"),
        (with_members(Gossip, profile={**Gossip.profile, "sync": {"link": "datagram"}}), "link"),
        (with_members(Idle, save=does_nothing), "T.save would never run"),
        (with_members(Idle, server=does_nothing), "must be a static or class method"),
        (with_members(Idle.__base__, profile=Idle.profile), "no method `client`"),
    ],
)
def test_a_class_is_refused_before_it_runs(cls, message):
    with pytest.raises(TypeError, match=message):
        check(cls)


def decorated(function):
    return functools.wraps(function)(lambda *args: function(*args))


def adding(method, base=Plain, value=does_nothing):
    def construct(self, *args):
        base.__init__(self, *args)
        vars(self)[method] = value

    return with_members(base, __init__=construct)


def in_a_task(deed):
    async def task(host):
        deed(host)

    def client(self, host):
        self.task = asyncio.ensure_future(task(host))

    return client


class Compacts(contextlib.AbstractAsyncContextManager):
    async def __aenter__(self):
        pass

    async def __aexit__(self, *_):
        pass

    def compact(self):
        pass


class Daily:
    def compact(self):
        pass

    def each_day(self):
        self.compact()


def forgets_to_await(self):
    waits(self)


async def gives_a_coroutine(host):
    return waits(host)


def serving(method):
    return with_members(Idle, server=staticmethod(lambda _: SimpleNamespace(**{method: list})))


@pytest.mark.parametrize(
    ("cls", "message"),
    [
        (with_members(update=lambda it, _: setattr(it, "mirror", list)), "T.mirror would never"),
        (with_members(compact=decorated(waits)), "T.compact is async"),
        (with_members(compact=forgets_to_await), "waits is async, and nothing awaits it"),
        (with_members(Idle, client=lambda self, _: forgets_to_await(self)), "nothing awaits it"),
        (with_members(Idle, client=lambda it, _: setattr(it, "jobs", [waits()])), "jobs needs"),
        (with_members(Idle, server=staticmethod(gives_a_coroutine)), "`server` gives is async"),
        (with_members(compact=lambda self: bool(waits(self))), "nothing awaits it"),
        (with_members(Idle, client=lambda self, _: bool(waits(self))), "nothing awaits it"),
        (with_members(compact=lambda self: self.read), "`compact` returns the function `read`"),
        (with_members(compact=lambda self: functools.partial(self.read)), "returns work that"),
        (with_members(compact=lambda self: map(print, self.totals)), "returns work that"),
        (with_members(compact=contextlib.contextmanager(yields)), "returns work that"),
        (with_members(compact=lambda _: concurrent.futures.Future()), "returns a future"),
        (with_members(__getattr__=lambda _, name: getattr(Daily(), name)), "its class has none"),
        (
            with_members(__getattr__=lambda _, name: getattr(SimpleNamespace(undo=print), name)),
            "the `undo` of a T would never run",
        ),
        (adding("features", Plain, {"scalars"}), "self.features would be passed over"),
        (with_members(compact=decorated(yields)), "T.compact is a generator"),
        (with_members(compact=lambda self: copy.copy(self)), "`compact` returns a new replica"),
        (with_members(load=staticmethod(lambda replica, _: Plain(replica))), "returns a Plain"),
        (adding("close", with_members(close=does_nothing), 0), "self.close hides it"),
        (with_members(Idle, client=in_a_task(lambda host: host.tell(1))), "`host` has no `tell`"),
        (with_members(Idle, client=in_a_task(lambda host: host.told())), "takes a `serial`"),
        (with_members(Idle, client=in_a_task(lambda host: host.serve(0))), "is for the server"),
        (with_members(Idle, server=staticmethod(lambda _: [Compacts()])), "object that has it"),
        (with_members(Idle, server=staticmethod(lambda _: Compacts())), "object that has it"),
        (with_members(Idle, server=staticmethod(lambda _: Daily())), "give the class one too"),
        (adding("compact"), "T.compact would never run"),
        (adding("broken"), "T.broken would never run"),
        (adding("compact", Idle), "T.compact would never run"),
        (serving("read"), "`read` of what `server` gives would never run"),
        (serving("compact"), "`compact` of what `server` gives would never run"),
        (with_members(Idle, server=staticmethod(lambda _: {"compact": list})), "not a dict"),
    ],
)
def test_what_shows_only_in_a_run_ends_it_with_no_trace(cls, message):
    with pytest.raises(CheckFailed, match=message) as caught:
        check(cls, seeds="0", flags=["--ops=5"])
    assert caught.value.exit_code == 2 and not any(Path().iterdir())


def test_a_subclass_may_replace_a_profile_that_was_built_from_a_field():
    base = with_members(features=["load"], profile={"spec": "g-counter", "features": ["load"]})
    check(with_members(base, profile=Plain.profile), seeds="0", flags=["--ops=2", "--faults=none"])


def test_flags_may_come_from_an_iterator():
    with pytest.raises(CheckFailed, match="--no-such-flag"):
        check(Plain, flags=iter(["--no-such-flag"]))


def test_a_refused_class_leaves_no_earlier_pass_behind():
    options = {"seeds": "0", "flags": ["--ops=5", "--faults=none", "--json=report.json"]}
    check(Plain, **options)
    with pytest.raises(TypeError, match="no method `merge`"):
        check(with_members(merge=None), **options)
    assert json.loads(Path("report.json").read_text())["verdict"] == "inconclusive"
    check(Plain, **options)
    with pytest.raises(CheckFailed, match="not a seed"):
        check(Plain, **{**options, "seeds": "0-4"})
    assert json.loads(Path("report.json").read_text())["verdict"] == "inconclusive"
    check(Plain, **options)
    with pytest.raises(CheckFailed, match="--html"):
        check(Plain, flags=["--html=", "--junit", "--json", "report.json"])
    assert json.loads(Path("report.json").read_text())["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"keepgoing": True}, "did you mean `keep_going`"),
        ({"flags": "--json=report.json"}, "a list of strings"),
        ({"flags": ["--json=report.json", "--help"]}, "crdtkit run --help"),
    ],
)
def test_a_refused_call_leaves_no_earlier_pass_behind(slip, message):
    options = {"seeds": "0", "flags": ["--ops=5", "--faults=none", "--json=report.json"]}
    check(Plain, **options)
    with pytest.raises(TypeError, match=message):
        check(Plain, **{**options, **slip})
    assert json.loads(Path("report.json").read_text())["verdict"] == "inconclusive"


def test_an_option_without_its_name_leaves_no_earlier_pass_behind():
    flags = ["--ops=5", "--faults=none", "--json=report.json"]
    check(Plain, seeds="0", flags=flags)
    with pytest.raises(TypeError, match="options by name"):
        check(Plain, "0", flags=flags)
    assert json.loads(Path("report.json").read_text())["verdict"] == "inconclusive"


@pytest.mark.parametrize("flag", ["--check", "--known"])
def test_a_file_that_is_also_an_input_is_not_withdrawn(flag):
    flags = ["--ops=5", "--faults=none", "--json=report.json"]
    check(Plain, seeds="0", flags=flags)
    with pytest.raises(CheckFailed, match="would overwrite"):
        check(Plain, seeds="0", flags=[*flags, f"{flag}=report.json"])
    assert json.loads(Path("report.json").read_text())["verdict"] == "pass"


class Slip(Counter):
    merge_delta = None

    def update(self, update):
        outcome = super().update(update)
        self.merge_deltas(outcome["delta"])
        return outcome

    def merge_deltas(self, delta):
        Counter.merge_delta(self, delta)


def test_a_method_that_is_named_for_deltas_must_be_on_their_way():
    synonym = with_members(Counter, merge_delta=None, apply_delta=lambda *_: None)
    by_name = with_members(synonym, update=lambda self, it: getattr(self, it["action"])(it))
    for cls in (Slip, synonym, by_name):
        with pytest.raises(TypeError, match="did you mean `merge_delta`"):
            check(cls, **SMALL)

    def merge(self, data):
        self.merge_deltas(data) if isinstance(data, list) else Counter.merge(self, data)

    cls = with_members(Slip, merge=merge)
    check(cls, seeds="0", flags=["--ops=5", "--faults=none"])


def test_a_field_that_is_set_late_does_not_switch_a_method_off():
    def receive(self, peer, message):
        self.tick = 1
        Gossip.receive(self, peer, message)

    with pytest.raises(CheckFailed, match="not callable"):
        check(with_members(Gossip, receive=receive, tick=does_nothing), **SMALL)


def test_a_misspelt_constructor_is_refused():
    for name in ("__int__", "_init_"):
        with pytest.raises(TypeError, match="did you mean `__init__`"):
            check(with_members(**{name: lambda self, replica: None}), **SMALL)
    cls = with_members(__int__=lambda self: self.read())
    check(cls, seeds="0", flags=["--ops=5", "--faults=none"])


def test_a_helper_that_joins_deltas_may_be_named_so():
    class Joining(Plain):
        profile = Profile(spec="g-counter", features=["delta"])

        def update(self, update):
            super().update(update)
            return {"delta": self.save()}

        def join_deltas(self, deltas):
            return self.merge_deltas(deltas)

        def merge_deltas(self, deltas):
            joined = Plain("r99")
            for delta in deltas:
                joined.merge(delta)
            return joined.save()

    check(Joining, seeds="0", flags=["--ops=5", "--faults=none"])


def test_helpers_and_a_decorator_that_awaits_are_left_alone():
    class Lamport(Plain):
        def tick(self):
            pass

        clone = closed = ready = merged = broker = does_nothing

        def update(self, update):
            self.tick()
            super().update(update)

        compact = functools.wraps(waits)(lambda self: next(waits().__await__(), None))

    check(Lamport, seeds="0", flags=["--ops=5", "--faults=none"])


def ticks_a_copy(self):
    other = copy.copy(self)
    other.tick()


def ticks_a_new_one(cls, replica):
    made = cls(replica)
    made.tick()


@pytest.mark.parametrize(
    "members",
    [
        {"close": ticks_a_copy},
        {"close": lambda self: self._use("r01"), "_use": classmethod(ticks_a_new_one)},
        {"close": lambda self: self.__class__(self.replica).tick()},
        {"close": lambda self: [self.tick() for _ in range(2)]},
        {"close": lambda self, name="_use": getattr(self, name)(), "_use": ticks_a_copy},
        {"close": (lambda inner: lambda *args: inner(*args))(ticks_a_copy)},
        {"merge_live": lambda self, other: (other.tick(), self.merge(other.save()))},
    ],
)
def test_a_helper_may_be_reached_in_many_ways(members):
    cls = with_members(tick=does_nothing, **members)
    check(cls, seeds="0", flags=["--ops=2", "--faults=none"])


def assigns_a_slip(self, replica):
    Plain.__init__(self, replica)
    self.compcat = does_nothing


class Delegates(Plain):
    def __init__(self, replica):
        super().__init__(replica)
        self.merge = Plain(replica).merge


class Copies(Plain):
    def compact(self):
        return Copies(self.replica)


class Slotted(Plain):
    __slots__ = ("compact",)

    def __init__(self, replica):
        super().__init__(replica)
        self.compact = self.totals.clear


class SetsSpec(Plain):
    def __init__(self, replica):
        super().__init__(replica)
        self.spec = "pn-counter"


class Widens(Plain):
    profile = Profile(spec="pn-counter", actions=["increment"])
    actions = ("increment", "decrement")


class Served(NamedTuple):
    read: object


class LooksUp(Plain):
    def read(self):
        return getattr(Plain.read(self), "real", None)

    def laod(self):
        pass

    def copy(self):
        self.laod()


@pytest.mark.parametrize(
    ("cls", "message"),
    [
        (with_members(Copies), "returns a new replica"),
        (SetsSpec, "self.spec would be passed over"),
        (Widens, "belongs in `profile`"),
        (with_members(Gossip, saves_within=500), "belongs in `profile`"),
        (with_members(create=classmethod(lambda cls, replica_id: None)), "only Node has it"),
        (with_members(Copies, compact=True), "a field of that name hides it"),
        (with_members(undo=property(does_nothing)), "not a property"),
        (Slotted, "compact would never run"),
        (with_members(Idle, server=staticmethod(lambda _: Served(list))), "`read` of what"),
        (LooksUp, "did you mean `load`"),
        (with_members(load=staticmethod(lambda replica, state: Likes(replica))), "returns a Likes"),
        (with_members(Delegates, merge=lambda self, state: None), "self.merge hides it"),
        (with_members(marge=does_nothing), "did you mean `merge`"),
        (with_members(merfe=does_nothing), "did you mean `merge`"),
        (with_members(__init__=assigns_a_slip), "did you mean `compact`"),
        (with_members(Gossip, rounds=1), "belongs in `profile`"),
        (with_members(features=property(does_nothing)), "belongs in `profile`"),
    ],
)
def test_more_that_would_leave_a_written_member_idle_is_refused(cls, message):
    with pytest.raises((TypeError, CheckFailed), match=message):
        check(cls, **SMALL)


def test_a_flag_may_be_a_path():
    check(Plain, seeds="0", flags=["--ops=5", "--faults=none", "--json", Path("report.json")])
    assert json.loads(Path("report.json").read_text())["verdict"] == "pass"


def test_a_delta_method_may_be_an_alias_or_be_looked_up():
    def apply_delta(self, data):
        (Counter.merge_delta if isinstance(data, list) else Counter.merge)(self, data)

    def merge(self, data):
        getattr(type(self), "_".join(["apply", "delta"]))(self, data)

    for way in (apply_delta, merge):
        cls = with_members(Counter, merge_delta=None, apply_delta=apply_delta, merge=way)
        check(cls, seeds="0", flags=["--ops=5", "--faults=none"])
