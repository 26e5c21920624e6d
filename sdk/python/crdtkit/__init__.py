"""Gate a CRDT that is a Python class: `check` it from a test, or `serve` it as an adapter."""

from ._adapter import serve
from ._check import CheckFailed, check
from ._types import Crdt, Feature, Network, Outcome, Profile, Spec, Sync, Update

__all__ = [
    "CheckFailed",
    "Crdt",
    "Feature",
    "Network",
    "Outcome",
    "Profile",
    "Spec",
    "Sync",
    "Update",
    "check",
    "serve",
]
