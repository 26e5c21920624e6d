"""Reading a class's profile, and holding the class to it."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, get_args

from ._types import Feature, Profile

METHODS_OF_FEATURES = {
    "load": "save",
    "live-merge": "merge_live",
    "compact": "compact",
    "stable-compact": "compact",
    "join-deltas": "join_deltas",
    "sync": "receive",
}
OPTIONAL_METHODS = ("load", "merge_delta", "tick", "close")
DELTAS = ("delta", "causal-delta", "ordered-delta")
CALLED_ONLY_UNDER = {
    "load": ("load",),
    "merge_delta": DELTAS,
    "merge_live": ("live-merge",),
    "join_deltas": ("join-deltas",),
    "compact": ("compact", "stable-compact"),
}


def _require_known(noun: str, names: Iterable[str], known: Sequence[str]) -> None:
    """The protocol ignores an unknown name, but here it is a slip that would switch checks off."""
    for name in names:
        if name not in known:
            raise TypeError(f"unknown {noun} `{name}`; choose from: {', '.join(known)}")


def uncalled(cls: type) -> Iterator[str]:
    """A warning for each method that the gate will not try."""
    declared = hello(cls).get("features", ())
    for method, features in CALLED_ONLY_UNDER.items():
        if hasattr(cls, method) and not any(feature in declared for feature in features):
            yield f"{cls.__name__}.{method} is not tested without the feature `{features[0]}`"


def _needs(cls: type, profile: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each method that the class must have, and what for."""
    features = profile.get("features", ())
    yield from ((method, "every type") for method in ("update", "read"))
    if "sync" not in features:
        yield from ((method, "a type without `sync`") for method in ("save", "merge"))
    elif profile.get("sync", {}).get("link") == "connection":
        yield from ((method, "the link `connection`") for method in ("connect", "disconnect"))
    if "load" in features and not hasattr(cls, "load"):
        yield "merge", "a restart without a static `load`"
    if profile.get("invariants"):
        yield "broken", "a type with invariants"
    for feature, method in METHODS_OF_FEATURES.items():
        if feature in features:
            yield method, f"the feature `{feature}`"


def hello(cls: type) -> dict[str, Any]:
    """The reply to `hello`. The harness judges the rest of it."""
    if not isinstance(cls, type):
        raise TypeError(f"expected a class, not a {type(cls).__name__}")
    profile = getattr(cls, "profile", None)
    if not isinstance(profile, Mapping):
        raise TypeError(f'{cls.__name__} needs a `profile`, such as Profile(spec="or-set")')
    _require_known("field of a profile", profile, list(Profile.__annotations__))
    if isinstance(profile.get("features"), str):
        raise TypeError(f"the `features` of {cls.__name__} must be a list of names")
    _require_known("feature", profile.get("features", ()), get_args(Feature))
    if "sync" in profile and "sync" not in profile.get("features", ()):
        raise TypeError(f"the profile of {cls.__name__} has `sync`, but not among its `features`")
    needs = dict(_needs(cls, profile))
    for method, reason in needs.items():
        if not callable(getattr(cls, method, None)):
            raise TypeError(f"{cls.__name__} has no method `{method}`, which {reason} needs")
    for method in (*needs, *OPTIONAL_METHODS):
        if inspect.iscoroutinefunction(getattr(cls, method, None)):
            raise TypeError(f"{cls.__name__}.{method} is async, and nothing would await it")
    return {"name": cls.__name__, **profile}
