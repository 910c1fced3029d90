"""Small calls in rounds, each call with a value that no recent one had."""

from abc import ABC, abstractmethod
from typing import Any

from bench.backlog import Backlog
from bench.timing import Entrant

SIZE = 4096


class Series(ABC):
    """One contender's calls for a row of test_overhead.py."""

    @abstractmethod
    def take(self, count: int) -> list[int]:
        """The values for the next calls."""

    @abstractmethod
    def run(self, values: list[int]) -> Any:
        """Make a call for each value, and return the last one's result."""

    @abstractmethod
    def finish(self) -> None: ...

    @abstractmethod
    def check(self, result: Any, value: int) -> None:
        """Gets the last timed call's result and value."""

    def poison(self) -> None:  # noqa: B027
        """Make the results of earlier rounds wrong."""

    def entrant(self, calls: int, backlog: Backlog | None = None) -> Entrant:
        """Only the calls are timed. Without a backlog, the queue is idle when a round starts, and runs."""
        values: list[int] = []

        def enqueue() -> None:
            self.run(self.take(calls))

        def before() -> None:
            backlog.make_ready(enqueue, calls) if backlog else self.finish()
            values[:] = self.take(calls)

        def check(result: Any) -> None:
            backlog.drain() if backlog else self.finish()
            self.check(result, values[-1])

        enqueue()  # Builds the programs before any hold.
        return Entrant(lambda: self.run(values), check, before, self.poison, calls)
