"""Reading a class's profile, and seeing to it that each of its methods runs.

The binary judges the profile's fields and features.
"""

import functools
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MemberDescriptorType, MethodDescriptorType
from typing import Any

from . import _editing
from ._errors import Refused
from ._fields import depth, is_stray_on_object, refuse_stray_fields
from ._helpers import helpers
from ._spelling import is_slip_for, plain

DELTAS = ("delta", "causal-delta", "ordered-delta")
DELTA_SYNONYMS = [f"{verb}delta" for verb in ("apply", "receive", "handle", "on", "integrate")]
DEFAULT_ROUNDS = 10
ONLY_STACKS = "leave it out, or extend `Stack`"
# Flags of a function's code. `inspect` names them, but takes long to import.
GENERATOR, ASYNC = 0x20, 0x80 | 0x200
PROPERTIES = (property, functools.cached_property)
OF_OBJECTS = (FunctionType, MethodDescriptorType, functools.partialmethod)
ALSO_NOUNS = {"tick", "load", "cursor"}  # A property of such a name may well be data.
METHODS_OF_FEATURES = {
    "load": "save",
    "live-merge": "merge_live",
    "compact": "compact",
    "stable-compact": "compact",
    "join-deltas": "join_deltas",
    "sync": "receive",
}
# Each method that the SDK may call, and what the class needs for that to happen.
METHODS = {
    "update": "",
    "read": "",
    "close": "",
    "save": "the feature `load`",
    "merge": "the feature `load` and no `load` method, under `sync`",
    "load": "to be a class method that returns the restarted replica",
    "merge_delta": f"one of the features {', '.join(f'`{name}`' for name in DELTAS)}",
    "merge_live": "the feature `live-merge`",
    "join_deltas": "the feature `join-deltas`",
    "compact": "the feature `compact`",
    "broken": "`invariants` in the profile",
    "receive": "the feature `sync`",
    "tick": "the feature `sync`",
    "connect": "the feature `sync` with the link `connection`",
    "disconnect": "the feature `sync` with the link `connection`",
    **_editing.needs(_editing.FEATURES),
}


def profile_of(cls: type) -> dict[str, Any]:
    """What a class declares, under its name."""
    if not isinstance(cls, type):
        raise TypeError(f"expected a class, not a {type(cls).__name__}")
    profile = getattr(cls, "profile", None)
    if not isinstance(profile, Mapping):
        raise TypeError(f'{cls.__name__} needs a `profile`, such as Profile(spec="or-set")')
    if isinstance(features := profile.get("features", ()), str | Iterator | Mapping):
        raise TypeError(f"the `features` of {cls.__name__} must be a list of names")
    refuse_stray_fields(cls, profile)
    return {"name": cls.__name__, **profile, "features": list(features)}


def hello(cls: type) -> dict[str, Any]:
    """The profile, with the features that the methods of the class switch on."""
    profile = profile_of(cls)
    features = profile["features"]
    features += implied_features(cls, features)
    if "crash-points" in features:
        raise TypeError(f"{cls.__name__} has no simulated disk, for `crash-points`: {ONLY_STACKS}")
    if "sync" in features and isinstance(sync := profile.get("sync"), Mapping):
        if field := next(filter(sync.get, ("settle", "saves-within")), None):
            raise TypeError(f"{cls.__name__} has no timers, for `{field}`: {ONLY_STACKS}")
        # A stated number of rounds asks for fixed ticks, though the class reads the clock.
        rounds = sync.get("rounds")
        profile["sync"] = {**sync, "rounds": DEFAULT_ROUNDS if rounds is None else rounds}
    return with_features(profile, "clock")


def with_features(profile: dict[str, Any], *features: str) -> dict[str, Any]:
    return {**profile, "features": list(dict.fromkeys([*profile["features"], *features]))}


def require_methods(cls: type, profile: Mapping[str, Any]) -> set[str]:
    """Refuses a class with a method too few, or one that would not run. Returns those that do."""
    needed = dict(_needs(cls, profile))
    called = {*needed, "close"}
    if "sync" in profile["features"]:
        called.add("tick")
    if any(feature in profile["features"] for feature in DELTAS):
        called.add("merge_delta")
    if is_static(cls, "load"):
        called.add("load")
    elif has(cls, "load") and "load" in profile["features"]:
        raise TypeError(f"{cls.__name__}.load needs {METHODS['load']}")
    refuse_unused(cls, called, METHODS)
    if "merge_delta" in called and not has(cls, "merge_delta"):
        _refuse_bypassed_delta_method(cls, called)
    if "sync" in profile["features"]:
        require_static_describe(cls, called)
    elif is_static(cls, "describe"):
        refuse_unused(cls, called, {"describe": "the feature `sync`"})
    for method, reason in needed.items():
        if not has(cls, method):
            raise TypeError(f"{cls.__name__} has no method `{method}`, which {reason} needs")
    for method in sorted(called):
        code = getattr(getattr(cls, method, None), "__code__", None)
        flags = code.co_flags if isinstance(code, CodeType) else 0
        if flags & ASYNC:
            raise TypeError(f"{cls.__name__}.{method} is async, and nothing would await it")
        if flags & GENERATOR:
            raise TypeError(f"{cls.__name__}.{method} is a generator, and nothing would run it")
    return called


def refuse_unused(cls: type, called: set[str], methods: Mapping[str, str]) -> None:
    """Refuses a method that is named like one of `methods`, and that nothing would call."""
    for name in methods:
        member = getattr(cls, name, None)
        is_data = not (member is None or callable(member) or isinstance(member, PROPERTIES))
        if is_data and any(type(vars(it).get(name)) is FunctionType for it in cls.__mro__):
            raise TypeError(f"{cls.__name__}.{name} would never run: a field of that name hides it")
    for name in sorted(set(dir(cls)) - called):
        if (advice := _advice(cls, name, methods)) and not _is_helper(cls, name, called):
            raise TypeError(f"{cls.__name__}.{name} would never run: {advice}")


def _refuse_bypassed_delta_method(cls: type, called: set[str]) -> None:
    """Deltas then go to `merge`, so a method that is named for them must be on that way."""
    for name in dir(cls):
        is_slip = is_slip_for(name, "merge_delta")
        is_meant = is_slip or plain(name).removesuffix("s") in DELTA_SYNONYMS
        is_public = is_meant and not name.startswith("_") and has(cls, name)
        if not is_public or getattr(cls, name) is getattr(cls, "merge", None):
            continue
        callers = {"merge", "join_deltas"} if is_slip else called
        if name not in helpers(cls, callers) and "getattr" not in helpers(cls, {"merge"}):
            raise TypeError(
                f"{cls.__name__}.{name} would never run on a delta that arrives: "
                f"did you mean `merge_delta`? If not, name it `_{name}`"
            )


def _advice(cls: type, name: str, methods: Mapping[str, str]) -> str | None:
    """What to do about a member that is not called, if it looks like one of `methods`."""
    if name in METHODS.keys() - ALSO_NOUNS and isinstance(getattr(cls, name), PROPERTIES):
        return "it needs to be a method, not a property"
    if _is_meant_constructor(cls, name):
        return "did you mean `__init__`?"
    if name.startswith("_") or not has(cls, name):
        return None
    takes_id = name == "create" and {"replica", "replica_id", "id"} & {*_parameters(cls, name)}
    if takes_id and is_static(cls, name):
        return "only Node has it. Make a replica in `__init__`, or name this `_create`"
    if "compact" in methods and plain(name) in ("stablecompact", "compactstable"):
        return f"did you mean `compact`, with an argument? If not, set `{name} = None` in the class"
    if "tick" in methods and plain(name) == "ontick" and not has(cls, "tick"):
        return f"did you mean `tick`? If not, name it `_{name}`"
    if name in methods:
        return (
            f"it needs {methods[name]}. To leave it untested, set `{name} = None` in the class. "
            f"If it is a helper, name it `_{name}`"
        )
    for meant in filter(functools.partial(is_slip_for, name), methods):
        # Beside the right name, only the same letters are a slip, or what looks like an override.
        is_jumbled = sorted(plain(name)) == sorted(plain(meant))
        if is_jumbled or not has(cls, meant) or depth(cls, name) < depth(cls, meant):
            return f"did you mean `{meant}`? If not, name it `_{name}`, or set `{name} = None`"
    return None


def _is_meant_constructor(cls: type, name: str) -> bool:
    if not (name.endswith("_") and name != "__init__" and is_slip_for(name, "__init__")):
        return False
    code = getattr(getattr(cls, name), "__code__", None)
    # A real `__int__` takes nothing, and calls no constructor.
    return bool(code and (name != "__int__" or code.co_argcount > 1 or "__init__" in code.co_names))


def _parameters(cls: type, method: str) -> tuple[str, ...]:
    code = getattr(getattr(cls, method), "__code__", None)
    return code.co_varnames[: code.co_argcount] if code else ()


def _is_helper(cls: Any, name: str, called: set[str]) -> bool:
    """Some methods are meant for the harness even where the class calls them too."""
    if name == "broken" and "app" in cls.profile.get("features", ()):
        return False
    if name == "merge_delta" and not (has(cls, "receive") or has(cls, "client")):
        return False
    if name == "load" and not has(cls, "client") and _takes_a_state(cls):
        return False
    # An operation may be looked up by its name.
    listed = cls.profile.get("updates") or ()
    actions = [it.get("action") for it in listed if isinstance(it, Mapping)]
    return name in actions or name in helpers(cls, called)


def _takes_a_state(cls: type) -> bool:
    """Whether `load` has the parameters of the static one, and lacks only its decorator."""
    parameters = _parameters(cls, "load")
    return parameters[:1] != ("self",) or parameters[1:2] == ("replica",)


def require_static_describe(cls: type, called: set[str]) -> None:
    called = called | ({"describe"} if is_static(cls, "describe") else set())
    refuse_unused(cls, called, {"describe": "to be a static method that takes a message"})


def refuse_hidden(replica: object, called: set[str]) -> None:
    """Refuses what the constructor has set, if it switched no feature on, or hides a method."""
    cls = type(replica)
    for name, value in fields_of(replica).items():
        if name in METHODS and name not in called:
            if callable(value) and name not in helpers(cls, called):
                raise Refused(f"{cls.__name__}.{name} would never run: define it in the class")
        elif callable(value) and name not in called and not name.startswith("_"):
            meant = next((it for it in METHODS if is_slip_for(name, it) and not has(cls, it)), None)
            if meant and name not in helpers(cls, called):
                raise Refused(f"self.{name} would never run: did you mean `{meant}`?")
        elif name in called:
            if has(cls, name) and (not callable(value) or _hides_override(replica, name, value)):
                raise Refused(f"{cls.__name__}.{name} would never run: self.{name} hides it")
        elif is_stray_on_object(cls, name, value):
            raise Refused(f"self.{name} would be passed over: only the class's `profile` is read")


def refuse_borrowed(cls: type, replica: object, called: set[str]) -> None:
    """Features come from the class, and not from what `__getattr__` or `__new__` adds."""
    if (type(replica) is cls and not has(cls, "__getattr__")) or _can_call(replica, "no_such_name"):
        return
    for name in ("compact", "merge_live", "join_deltas", "undo", "locate", "mirror"):
        is_unseen = name not in called and not hasattr(cls, name) and _can_call(replica, name)
        if is_unseen and name not in helpers(cls, called) | helpers(type(replica), called):
            raise Refused(
                f"the `{name}` of a {cls.__name__} would never run, as its class has none: "
                f"define one there that calls it, or set `{name} = None` there"
            )


def _can_call(replica: object, name: str) -> bool:
    try:
        return callable(getattr(replica, name))
    except Exception:  # A `__getattr__` that looks in a dict may raise `KeyError`.
        return False


def fields_of(it: object) -> Mapping[str, Any]:
    """Those in its `__dict__`, its slots, or its named tuple."""
    cls: type = type(it)
    fields: Mapping[str, Any] = getattr(it, "__dict__", {})
    if not (names := _slots(cls)):
        return fields
    return {**fields, **{name: getattr(it, name) for name in names if hasattr(it, name)}}


@functools.lru_cache(64)
def _slots(cls: type) -> tuple[str, ...]:
    """Asked for each new replica. A base such as `ABC` has `__slots__` too, though empty."""
    if not hasattr(cls, "__slots__"):
        return ()
    slots = (name for name in dir(cls) if type(getattr(cls, name, 0)) is MemberDescriptorType)
    return (*slots, *(getattr(cls, "_fields", ()) if issubclass(cls, tuple) else ()))


def _hides_override(replica: object, name: str, value: object) -> bool:
    """Whether only a base's constructor has set it, to a method of another object."""
    cls = type(replica)
    constructors = (vars(it).get("__init__") for it in cls.__mro__[: depth(cls, name) + 1])
    is_replaced = any(
        name in it.__code__.co_names for it in constructors if type(it) is FunctionType
    )
    return getattr(value, "__self__", replica) is not replica and not is_replaced


def has(cls: type, method: str) -> bool:
    return callable(getattr(cls, method, None))


def is_static(cls: type, method: str) -> bool:
    written = (vars(base)[method] for base in cls.__mro__ if method in vars(base))
    return has(cls, method) and not isinstance(next(written, None), OF_OBJECTS)


def implied_features(cls: type, declared: list[str]) -> list[str]:
    saves_for_restarts = "sync" in declared and has(cls, "save")
    implied = {
        "load": is_static(cls, "load") or saves_for_restarts,
        "live-merge": has(cls, "merge_live"),
        "join-deltas": has(cls, "join_deltas"),
        **dict.fromkeys(_editing.features_of(cls), True),
    }
    if has(cls, "compact") and not {"compact", "stable-compact"} & set(declared):
        implied["stable-compact" if _takes_marks(cls) else "compact"] = True
    return [feature for feature, is_on in implied.items() if is_on and feature not in declared]


def _takes_marks(cls: Any) -> bool:
    """Whether `compact` needs an argument. An optional one may be the marks, or anything else."""
    import inspect

    try:
        signature = inspect.signature(cls.compact)
        bound = signature.bind(*([] if is_static(cls, "compact") else [cls]))
    except TypeError:
        return True
    except ValueError:  # Native code may have no signature.
        return False
    if len(signature.parameters) > len(bound.arguments):
        raise TypeError(
            f"{cls.__name__}.compact has an optional argument: declare the feature "
            "`stable-compact` if it takes the stable marks, or else `compact`"
        )
    return False


def _needs(cls: type, profile: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each method that the class must have, and what for."""
    features = profile["features"]
    yield from ((method, "every type") for method in ("update", "read"))
    if "sync" not in features:
        yield from ((method, "a type without `sync`") for method in ("save", "merge"))
    elif profile.get("sync", {}).get("link") == "connection":
        yield from ((method, "the link `connection`") for method in ("connect", "disconnect"))
    if "load" in features and not has(cls, "load"):
        yield "merge", "a restart without a static `load`"
    if profile.get("invariants"):
        yield "broken", "a type with invariants"
    for feature, method in METHODS_OF_FEATURES.items():
        if feature in features:
            yield method, f"the feature `{feature}`"
    yield from _editing.needs(features).items()
