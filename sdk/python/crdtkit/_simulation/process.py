"""What every replica has of its own: a clock and random numbers."""

from functools import cached_property
from random import Random

from . import clock, randomness, unawaited
from .patches import shared

DAY = 86_400_000

installed = shared(clock.install, randomness.install, unawaited.install)


class Process:
    """One replica, from its start to its crash."""

    def __init__(self, seed: int, now: int) -> None:
        self.seed = seed
        self.clock = clock.Clock(now, uptime=seed % DAY)
        self.uuid_globals: dict[str, object] = {}
        self.unawaited: list[tuple[BaseException, bool]] = []
        """A refusal for each dropped coroutine, and whether its own statement dropped it."""

    @cached_property
    def random(self) -> Random:
        """Behind the module `random`."""
        return Random(self.seed)

    @cached_property
    def entropy(self) -> Random:
        """Behind `os.urandom`, which `random.seed` must not touch."""
        return Random(self.seed + (1 << 32))
