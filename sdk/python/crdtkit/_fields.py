"""Refusing the parts of a profile that stand beside it, where nothing reads them."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from ._helpers import used
from ._spelling import is_slip_for

OF_SYNC = ("link", "hub", "topologies", "causal", "rounds", "settle", "saves-within")


def _is_list(value: object) -> bool:
    return isinstance(value, (list, tuple)) and bool(value)


def _is_collection(value: object) -> bool:
    return isinstance(value, Collection) and bool(value)


# For each field, whether a value looks meant for it. A class may have its own use for the name.
SHAPES: dict[str, Callable[[Any], bool]] = {
    "features": _is_collection,
    "invariants": lambda it: _is_collection(it) or callable(it),
    "sync": _is_collection,
    "spec": lambda it: isinstance(it, str),
    **dict.fromkeys(("actions", "updates", "initial", "topologies"), _is_list),
    "schema": lambda it: isinstance(it, Mapping) and ("fields" in it or "entries" in it),
    "link": lambda it: isinstance(it, str) and it in ("connection", "datagram"),
    "hub": lambda it: isinstance(it, str) and it in ("peer", "relay", "store", "authority"),
    "causal": lambda it: it is True,
    **dict.fromkeys(("rounds", "settle", "saves-within"), lambda it: type(it) is int),
}


def refuse_stray_fields(cls: type, profile: Mapping[str, Any]) -> None:
    if isinstance(vars(cls).get("__annotations__", {}).get("profile"), Mapping):
        raise TypeError(f"`profile:` in {cls.__name__} would be passed over: did you mean `=`?")
    for name in dir(cls):
        if name.startswith("_"):
            continue
        if _is_stray(cls, name, profile):
            raise TypeError(f"{cls.__name__}.{name} would be passed over: it belongs in `profile`")
        twin = getattr(cls, name, None) if is_slip_for(name, "profile") else None
        if isinstance(twin, Mapping) and SHAPES.keys() & twin and not _is_within(twin, profile):
            raise TypeError(f"{cls.__name__}.{name} would be passed over: did you mean `profile`?")


def depth(cls: type, name: str) -> int:
    """How many bases up the member is defined."""
    return next((at for at, it in enumerate(cls.__mro__) if name in vars(it)), len(cls.__mro__))


def _is_stray(cls: type, name: str, profile: Mapping[str, Any]) -> bool:
    slips = (it for it in ("features", "invariants") if is_slip_for(name, it))
    field = next(slips, name.replace("_", "-"))
    if field not in SHAPES:
        return False
    if isinstance(value := getattr(cls, name, None), property):
        return name in ("features", "invariants") and name not in used(cls)
    if not SHAPES[field](value):
        return False
    # It may have gone into the profile of a base class, which this one replaces.
    owner = next((base for base in cls.__mro__ if name in vars(base)), cls)
    profiles = [profile, getattr(owner, "profile", None)]
    stated = [_stated(it, field) for it in profiles if isinstance(it, Mapping)]
    if any(_is_within(value, it) for it in stated):
        return False
    if name in ("features", "invariants", "sync") and not callable(value):
        return True
    if callable(value) and name != field:
        return False
    # The profile may have been built from it, unless it came later.
    is_built_from = stated[0] is not None and depth(cls, "profile") <= depth(cls, name)
    is_transformed = is_built_from and name == field and not isinstance(value, str)
    is_wider = _is_list(value) and _is_list(stated[0]) and _is_within(stated[0], value)
    return (is_wider or not is_transformed) and name not in used(cls)


def is_stray_on_object(cls: Any, name: str, value: object) -> bool:
    """Whether the constructor has set what belongs in the profile."""
    if name not in SHAPES and name != "profile":
        return False
    is_literal = type(value) in (dict, list, tuple, set, frozenset, str) and bool(value)
    stated = cls.profile if name == "profile" else _stated(cls.profile, name)
    has_shape = is_literal and SHAPES.get(name, _is_collection)(value)
    return has_shape and not _is_within(value, stated) and name not in used(cls)


def _stated(profile: Mapping[str, Any], field: str) -> object:
    part = profile.get("sync") if field in OF_SYNC else profile
    return part.get(field) if isinstance(part, Mapping) else None


def _is_within(value: Any, stated: Any) -> bool:
    """A class may build its profile from its fields, and add to them."""
    if isinstance(value, Mapping) and isinstance(stated, Mapping):
        return all(key in stated and stated[key] == item for key, item in value.items())
    if isinstance(value, Collection) and not isinstance(value, str):
        return isinstance(stated, Collection) and all(item in list(stated) for item in value)
    return bool(value == stated)
