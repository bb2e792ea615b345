"""One thing that someone waits for."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Job(NamedTuple):
    name: str
    run: Callable
    prepare: Callable | None = None
    """Not timed. What it gives back is passed to `run`."""
    bulk: bool = False
    """Its work is a whole collection, session or log, so it should grow with that and no faster."""

    def median_ms(self, rounds):
        """A bulk job runs once; any other after a round that warms it up."""
        taken = [self._once() for _ in range(1 if self.bulk else rounds + 1)]
        return statistics.median(taken[1:] or taken)

    def _once(self):
        arguments = [self.prepare()] if self.prepare else []
        started = time.perf_counter()
        self.run(*arguments)
        return (time.perf_counter() - started) * 1000
