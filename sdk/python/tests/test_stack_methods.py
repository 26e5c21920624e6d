"""Each method of a stack, and of what its `server` gives, runs or is refused."""

import asyncio
from types import SimpleNamespace

import pytest
import websockets
from cluster import CLIENT, HUB, Idle, cluster_of

INVARIANTS = {"invariants": {"in credit": "always"}}


def stack(gives=None, hub="store", members=None, **profile):
    profile = {"spec": "custom", "sync": {"hub": hub}, **profile}
    server = staticmethod(lambda host: gives)
    return type("Subject", (Idle,), {"profile": profile, "server": server, **(members or {})})


def having(*names, method=lambda self: []):
    return type("Server", (), dict.fromkeys(names, method))()


def forwarding(name):
    return {"__getattr__": lambda self, wanted: getattr(having(name), wanted)}


def refusal(cls):
    try:
        with cluster_of(cls) as cluster:
            replies = [cluster.boot(HUB), cluster.boot(CLIENT)]
    except TypeError as error:
        return str(error)
    return next((reply["error"] for reply in replies if reply.get("fatal")), None)


def compacting(compact, **more):
    return stack(members={"compact": compact}, **more)


@pytest.mark.parametrize(
    ("cls", "reason"),
    [
        (stack(having("update")), "the server gets no updates"),
        (stack(members={"client": lambda self, host: {"close": print}}), "what `client` gives"),
        (stack(having("update"), hub=None), "under the hub `store`"),
        (stack(having("read")), "the server is not read"),
        (stack(having("compact")), "give the class one too"),
        (compacting(lambda self: None, gives={"store": having("compact")}), "no method `compact`"),
        (stack(having("compact", "compcat"), members={"compact": print}), "did you mean"),
        (compacting(lambda self: None, gives=SimpleNamespace(compact=True)), "no method `compact`"),
        (stack(having("compcat")), "did you mean `compact`"),
        (stack(SimpleNamespace(clsoe=print)), "did you mean `close`"),
        (stack(having("tick")), "`tick` of what `server` gives would never run"),
        (stack(SimpleNamespace(invariants=["in credit"])), "belong in the class's `profile`"),
        (stack(members=forwarding("mirror")), "the `mirror` of a Subject would never run"),
        (stack(type("Server", (), forwarding("compact"))()), "the `compact` of a Server would"),
        (stack({"close": print}), "not a dict"),
        (stack(having("close", method=property(print))), "not a property"),
        (stack(having("read", "update", "broken"), "peer"), "no `invariants`"),
        (stack(having("read", "update"), "authority"), "the server gets no updates"),
        (stack(None, "authority"), "no method `read`"),
        (stack(having("read"), "authority", **INVARIANTS), "no method `broken`"),
        (stack(None, "authority", {"broken": list}, **INVARIANTS), "on what `server` gives"),
        (compacting(lambda self, stable: None), "gets no stable marks"),
        (compacting(lambda self, stable: None, features=["compact"]), "gets no stable marks"),
        (compacting(lambda self, stable=None: None), "gets no stable marks"),
        (compacting(lambda self: None, features=["stable-compact"]), "gets no stable marks"),
        (
            compacting(
                lambda self: None, gives=having("compact", method=lambda self, stable: None)
            ),
            "`compact` of what `server` gives takes an argument",
        ),
        (
            stack(members={"__init__": lambda self: setattr(self, "features", ["compact"])}),
            "self.features would be passed over",
        ),
    ],
)
def test_what_would_not_run_is_refused(cls, reason):
    assert reason in refusal(cls)


def test_an_optional_argument_of_compact_may_be_declared_harmless():
    assert refusal(compacting(lambda self, vacuum=True: None, features=["compact"])) is None


@pytest.mark.parametrize("listen", [asyncio.start_server, websockets.serve])
def test_server_may_give_a_librarys_server(listen):
    class Subject(Idle):
        @staticmethod
        async def server(host):
            return await listen(print, "127.0.0.1", 80)

    assert refusal(Subject) is None


def test_a_server_may_have_a_log_of_updates_and_a_cursor_into_it():
    assert refusal(stack(having("read", "updates", "cursor"), "authority")) is None


def test_a_stack_may_say_that_it_has_no_disk():
    with cluster_of(stack(sync={"saves-within": None})) as cluster:
        assert cluster.adapter.hello["sync"]["saves-within"] is None


def test_the_close_of_a_server_runs():
    closed = []
    assert refusal(stack(having("close", method=lambda self: closed.append(True)))) is None
    assert closed == [True]


def test_an_authority_is_read_and_alone_has_invariants():
    def update(self, update):
        self.host.told(update["serial"], "rejected")
        return {"guarded": True}

    cls = stack(having("read", "broken"), "authority", {"update": update}, **INVARIANTS)
    with cluster_of(cls) as cluster:
        cluster.boot(HUB), cluster.boot(CLIENT)
        assert cluster.ask(HUB, "read") == {"value": [], "broken": []}
        assert cluster.ask(CLIENT, "read") == {"value": None}
        told = [{"serial": 7, "outcome": "rejected"}]
        assert cluster.ask(CLIENT, "update", serial=7) == {"guarded": True, "told": told}


def test_a_server_gets_no_stable_marks():
    assert "name it `compact`" in refusal(stack(SimpleNamespace(stable_compact=print)))
