"""Whether a name is a slip for another."""

KEYS = "qwertyuiopasdfghjkl zxcvbnm"  # Ten to a row.


def is_slip_for(name: str, meant: str) -> bool:
    """Whether one letter is missing, extra, wrong or out of place.

    In a short name the wrong one must be near, so that `clone` is no slip for `close`.
    """
    if name == meant or _is_another_word(name, meant):
        return False
    short, long = sorted((plain(name), plain(meant)), key=len)
    if len(short) == len(long):
        wrong = [(a, b) for a, b in zip(short, long, strict=True) if a != b]
        is_near = len(wrong) == 1 and (len(long) > 5 or _are_near(*wrong[0]))
        return is_near or sorted(short) == sorted(long)
    return any(long[:at] + long[at + 1 :] == short for at in range(len(long)))


def _is_another_word(name: str, verb: str) -> bool:
    """As `closed` and `ready` are."""
    return name in ("ready", "broker", "aclose") or (verb.endswith("e") and name == f"{verb}d")


def _are_near(a: str, b: str) -> bool:
    """Two vowels, or neighbours on a keyboard."""
    return {a, b} <= {*"aeiou"} or abs(KEYS.find(a) - KEYS.find(b)) in (1, 9, 10)


def plain(name: str) -> str:
    return name.replace("_", "").lower()
