"""JSON as the protocol carries it."""

import base64
import json
from collections.abc import Set
from typing import Any

# The Node SDK spells bytes in the same way, so the two can share a cluster.
BYTES = "crdtkit:base64"


def _tag(value: object) -> object:
    if isinstance(value, bytes | bytearray | memoryview):
        return {BYTES: base64.b64encode(value).decode()}
    raise TypeError(f"a {type(value).__name__} cannot travel: use JSON data or bytes")


def _show(value: object) -> object:
    if isinstance(value, Set):
        # The order of a set of strings differs from one process to the next.
        return sorted(value, key=repr)
    raise TypeError(f"a {type(value).__name__} cannot be judged: use JSON data or a set")


def _untag(fields: dict[str, Any]) -> object:
    return base64.b64decode(fields[BYTES]) if BYTES in fields else fields


# For what comes back to the type, such as a state.
opaque = json.JSONEncoder(default=_tag, allow_nan=False, separators=(",", ":")).encode
# For what the harness looks into, such as a read.
judged = json.JSONEncoder(default=_show, allow_nan=False, separators=(",", ":")).encode


def decode(line: bytes) -> Any:
    return json.loads(line.decode(), object_hook=_untag if BYTES.encode() in line else None)


def record(**fields: str) -> str:
    """An object of fields that are JSON already."""
    return "{" + ",".join(f'"{name}":{text}' for name, text in fields.items()) + "}"
