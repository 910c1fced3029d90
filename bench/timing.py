"""Hands one contender's call to pytest-benchmark, with a warm-up before and a check after."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from statistics import median
from time import perf_counter
from typing import Any

FEWEST_ROUNDS = 3
# The JSON holds every round's time.
MOST_ROUNDS = 2000
SHORT_ROUND = 0.02


def _nothing() -> None:
    pass


@dataclass
class Entrant:
    """One contender's side of a row. Only `call` is timed."""

    call: Callable[[], Any]
    check: Callable[[Any], None]  # Gets what the last round's call returned.
    before: Callable[[], Any] = _nothing  # Precedes every round.
    poison: Callable[[], Any] = _nothing  # Spoils the outputs, before the last round.
    calls: int = 1  # In one round.

    def rehearse(self) -> float:
        """Run a round that is not recorded, and return its seconds, set-up included."""
        start = perf_counter()
        self.before()
        self.call()
        return perf_counter() - start


def time_and_check(benchmark: Any, entrant: Entrant, seconds: float, fewest_rounds: int) -> None:
    """Fill about `seconds` with rounds. Only the pedantic mode has a set-up, and it needs their number."""
    entrant.rehearse()  # Builds the programs and allocates.
    paces = [entrant.rehearse()]
    # Short rounds feel cold caches and the last contender's spinning threads, so they warm up for longer.
    while sum(paces) < seconds / 5 or (len(paces) < 3 and paces[-1] < SHORT_ROUND):
        paces.append(entrant.rehearse())
    rounds = max(fewest_rounds, min(math.ceil(seconds / median(paces)), MOST_ROUNDS))
    begun, last = count(1), 1 if benchmark.disabled else rounds

    def setup() -> None:
        if next(begun) == last:
            entrant.poison()
        entrant.before()

    entrant.check(benchmark.pedantic(entrant.call, setup=setup, rounds=rounds))


@contextmanager
def unsaved_if_stopped(benchmark: Any) -> Iterator[None]:
    """After a wrong result or Ctrl-C, pytest-benchmark saves all times but this one."""
    try:
        yield
    except BaseException:
        benchmark.has_error = True
        raise
