"""Times contenders in turns, so that a machine whose speed drifts treats them alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median
from time import perf_counter
from typing import Any

TURNS = 8
FEWEST_ROUNDS = 3
# A longer round does not feel what the last contender left in the caches, nor its spinning threads.
SHORT_ROUND = 0.02


def _nothing() -> None:
    pass


@dataclass
class Entrant:
    """One contender's side of a row. Only `call` is timed."""

    call: Callable[[], Any]
    check: Callable[[Any], None]  # Gets what the last round's call returned.
    before: Callable[[], None] = _nothing
    after: Callable[[], None] = _nothing
    poison: Callable[[], None] = _nothing  # Spoils the outputs, before the last round.
    calls: int = 1  # In one round.

    times: list[float] = field(default_factory=list, init=False)
    error: Exception | None = field(default=None, init=False)
    _spent: float = field(default=0.0, init=False)
    _last_round: float = field(default=0.0, init=False)

    def run_round(self) -> tuple[float, Any]:
        begun = perf_counter()
        self.before()
        try:
            start = perf_counter()
            value = self.call()
            seconds = perf_counter() - start
        finally:
            self.after()
        self._last_round = perf_counter() - begun
        return seconds, value

    def _timed_round(self) -> Any:
        seconds, value = self.run_round()
        self.times.append(seconds / self.calls)
        self._spent += self._last_round
        return value

    def take_turn(self, seconds: float, rounds: int) -> None:
        """Go on until the time spent and the number of rounds have reached these."""

        def is_behind() -> bool:
            return self._spent < seconds or len(self.times) < rounds

        if is_behind() and self._last_round < SHORT_ROUND:
            self.run_round()
        while is_behind():
            self._timed_round()

    def finish(self) -> None:
        self.poison()
        self.check(self._timed_round())

    @property
    def seconds(self) -> float | None:
        return None if self.error else median(self.times)


def race(entrants: list[Entrant], seconds: float, rounds: int = FEWEST_ROUNDS) -> None:
    """Give each entrant `seconds`, and at least `rounds`. One that fails keeps its error and drops out."""

    def all_do(order: list[Entrant], step: Callable[..., Any], *arguments: float) -> None:
        for entrant in order:
            try:
                if not entrant.error:
                    step(entrant, *arguments)
            except Exception as error:
                entrant.error = error

    all_do(entrants, Entrant.run_round)  # This builds the programs and allocates.
    for turn in range(TURNS):
        first, share = turn % len(entrants), (turn + 1) / TURNS
        order = entrants[first:] + entrants[:first]
        all_do(order, Entrant.take_turn, seconds * share, math.ceil((rounds - 1) * share))
    all_do(entrants, Entrant.finish)
