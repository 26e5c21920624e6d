"""Which methods a class calls itself. It reads bytecode, since a class may have no source."""

import contextlib
from collections.abc import Collection, Iterator
from types import CodeType, FunctionType

ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
VERBS = ("LOAD", "STORE")
VARIABLES = ("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL")


def used(cls: type) -> set[str]:
    """The names that any method of the class takes from a replica."""
    return set().union(*_uses(cls).values())


def helpers(cls: type, called: Collection[str]) -> set[str]:
    """The names that the `called` methods lead to, such as the `tick` of a Lamport clock."""
    uses = _uses(cls)
    waiting = [*called, *(name for name in uses if name.startswith("__"))]
    reached: set[str] = set()
    while waiting:
        news = uses.get(waiting.pop(), set()) - reached
        reached |= news
        # A method that is looked up by its name may be any.
        waiting += uses if "getattr" in news else news
    return reached


def _uses(cls: type) -> dict[str, set[str]]:
    """For each method, the other names that it takes from a replica, or `getattr` for any."""
    uses: dict[str, set[str]] = {}
    classes = {"__class__", "super", *(base.__name__ for base in cls.__mro__)}
    for base in cls.__mro__:
        for name, member in vars(base).items():
            own = 0 if isinstance(member, staticmethod) else 1 + (name == "merge_live")
            for code in _codes(member, set()):
                names = {*_attributes(code, {*classes, *code.co_varnames[:own]})}
                uses.setdefault(name, set()).update(names - {name})
    return uses


def _codes(member: object, seen: set[int]) -> Iterator[CodeType]:
    """That of a method, and of what its decorators have wrapped."""
    if id(member) in seen or isinstance(member, type):
        return
    seen.add(id(member))
    inner: list[object] = [member.fget] if isinstance(member, property) else []
    if callable(member) or isinstance(member, classmethod):
        inner += [getattr(member, it) for it in ("__func__", "__wrapped__") if hasattr(member, it)]
    if isinstance(member, FunctionType):
        yield member.__code__
        for cell in member.__closure__ or ():
            with contextlib.suppress(ValueError):  # It is empty.
                if isinstance(cell.cell_contents, FunctionType):
                    inner.append(cell.cell_contents)
    for function in inner:
        yield from _codes(function, seen)


def _attributes(code: CodeType, replicas: set[str]) -> Iterator[str]:
    """Those that it takes from a replica: not the `load` of `json.load` or of a local `doc`.

    `replicas` names the class and its objects. A variable joins them if its statement uses one of
    them whole, as in `cls(replica)` or `copy(self)`, but not in `self.doc`.
    """
    replicas = set(replicas)
    is_named = is_made = is_called = False
    recent = ("", "", "")  # Enough for `getattr(type(self), …)`.
    for kind, value in _steps(code):
        if is_named and "getattr" in recent and kind not in ATTRIBUTES:
            yield "getattr"
        recent = (*recent[1:], value)
        follows_call, is_called = is_called, kind.startswith("CALL")
        if kind in ATTRIBUTES:
            is_of_result = follows_call or kind == "LOAD_SUPER_ATTR"
            if is_named or (is_made and is_of_result):
                yield value
            is_named, is_made = is_named and value == "__class__", is_made and not is_of_result
            continue
        is_made |= is_named
        is_named = kind.startswith(VARIABLES) and value in replicas
        if is_made and kind in ("STORE_FAST", "STORE_DEREF"):
            replicas.add(value)
        if kind.startswith(("STORE", "POP")):
            is_made = False
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _attributes(constant, replicas)


def _steps(code: CodeType) -> Iterator[tuple[str, str]]:
    """Newer Pythons join two steps, as in `STORE_FAST_LOAD_FAST`."""
    import dis

    for step in dis.get_instructions(code):
        if "FAST" in step.opname and isinstance(step.argval, tuple):
            first, *_, second = (word for word in step.opname.split("_") if word in VERBS)
            yield from zip((f"{first}_FAST", f"{second}_FAST"), step.argval, strict=True)
        elif step.opname != "EXTENDED_ARG":
            yield step.opname, str(step.argval)
