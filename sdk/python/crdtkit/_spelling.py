"""Whether a name is a slip for another."""


def is_slip_for(name: str, meant: str) -> bool:
    """Whether one letter is missing, extra or out of place. `clone` is no slip of `close`."""
    if name == meant:
        return False
    short, long = sorted((plain(name), plain(meant)), key=len)
    if len(short) == len(long):
        wrong = sum(a != b for a, b in zip(short, long, strict=True))
        return sorted(short) == sorted(long) or (wrong == 1 and len(long) > 5)
    return any(long[:at] + long[at + 1 :] == short for at in range(len(long)))


def plain(name: str) -> str:
    return name.replace("_", "").lower()
