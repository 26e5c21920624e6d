"""Holding what `server` gives to the profile, by the rule for a class.

A method that is named for the harness runs, or is refused. Other names are left alone, so it may
be a library's server.
"""

import inspect
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from . import _editing, _profile
from ._errors import Refused
from ._helpers import used
from ._spelling import is_slip_for

OF_EDITORS = tuple(_editing.needs(_editing.FEATURES))
METHODS = ("update", "read", "broken", "compact", "close")
# Those of a class that is no stack. A library's server may well have its own `connect` or `load`.
SIMULATED = ("save", "merge", "receive", "tick")


def hold_to_profile(server: object, profile: Mapping[str, Any]) -> None:
    idle = _idle_methods(profile)
    methods = _methods_of(server)
    if "locate" not in methods and "cursor" in idle:
        methods.discard("cursor")  # It may be that of a database, or a place in a log.
    if "update" in idle:
        methods.discard("updates")
    if not profile.get("invariants") and inspect.getattr_static(server, "invariants", None):
        raise Refused("the `invariants` of what `server` gives belong in the class's `profile`")
    for name in sorted(methods):
        slips = [it for it in METHODS if _is_slip(name, it, methods)]
        if isinstance(server, Mapping):
            reason = "give an object with that method, not a dict."
        elif name in idle or slips:
            reason = f"{idle[name]}." if name in idle else f"did you mean `{slips[0]}`?"
        elif name in METHODS and isinstance(getattr(type(server), name, None), _profile.PROPERTIES):
            reason = "it needs to be a method, not a property."
        else:
            continue
        # Any of its methods may be a handler. These two are meant for the harness anyway.
        is_meant = name == "compact" or (name == "broken" and "app" in profile["features"])
        if is_meant or name not in used(type(server)):
            raise Refused(
                f"the `{name}` of what `server` gives would never run: {reason} "
                f"If it is a helper, name it `_{name}`; if a library's, do not return that object"
            )
    for name in ("read", "update", "broken", *OF_EDITORS):
        if name not in idle and name not in methods:
            hub = profile["sync"]["hub"]
            raise Refused(
                f"what `server` gives has no method `{name}`, which the hub `{hub}` needs"
            )
    is_settled = server is None or "compact" in methods or getattr(server, "compact", 0) is None
    if "compact" not in idle and not is_settled:
        raise Refused(
            "what `server` gives has no method `compact`, though the class has. "
            "If the server does not compact, give nothing, or set its `compact` to None"
        )


def refuse_wrapped(block: object, server: object) -> None:
    """Refuses a `compact` on the server's `with` block, within a tuple, or given bare."""
    around = [block, *(server if isinstance(server, tuple | list) else ())]
    is_bare = getattr(server, "__name__", None) == "compact"
    if not hasattr(server, "compact") and (is_bare or any(hasattr(it, "compact") for it in around)):
        raise Refused("a `compact` would never run: have `server` give the object that has it")


def refuse_client_result(client: object, result: object) -> None:
    """Only the server gives its methods so. An object that the client keeps is a library's."""
    is_kept = any(it is result for it in getattr(client, "__dict__", {}).values())
    if is_kept or not isinstance(result, (dict, SimpleNamespace)):
        return
    if name := min(_methods_of(result) & {*METHODS, *OF_EDITORS}, default=None):
        raise Refused(f"the `{name}` of what `client` gives would never run: put it in the class")


def _is_slip(name: str, meant: str, methods: set[str]) -> bool:
    """Beside the right name, only the same letters are one."""
    return is_slip_for(name, meant) and (meant not in methods or sorted(name) == sorted(meant))


def _methods_of(server: object) -> set[str]:
    if isinstance(server, Mapping):
        return {name for name, value in server.items() if callable(value)}
    if isinstance(server, set):  # Its `update` is not meant for the harness.
        return set()
    # Without running a property, which in a library may do anything.
    members = {name: inspect.getattr_static(server, name, None) for name in dir(server)}
    members.update(_profile.fields_of(server))
    return {
        name
        for name, member in members.items()
        if not name.startswith("_")
        and (
            callable(member)
            or isinstance(member, classmethod)
            or (name in METHODS and isinstance(member, _profile.PROPERTIES))
        )
    }


def _idle_methods(profile: Mapping[str, Any]) -> dict[str, str]:
    """For each method that would not run, the reason."""
    hub = profile["sync"]["hub"]
    idle = dict.fromkeys(SIMULATED, "a stack saves and sends through its simulated process")
    if not profile.get("invariants"):
        idle["broken"] = "the profile has no `invariants`"
    if hub != "peer":
        idle["update"] = f"under the hub `{hub}` the server gets no updates"
    if hub not in ("peer", "authority"):
        idle["read"] = idle["broken"] = f"under the hub `{hub}` the server is not read"
    if "compact" not in profile["features"]:
        idle["compact"] = "give the class one too, even an empty one"
    for name in ("stable_compact", "compact_stable"):
        idle[name] = "name it `compact`, as a stack gets no stable marks"
    for name in OF_EDITORS:
        if hub != "peer" or name not in _editing.needs(profile["features"]):
            idle[name] = "it needs the hub `peer`, and one in the class too"
    return idle
