"""The search for one table and size: step to the best neighbour until none wins by more than noise."""

import statistics
from collections.abc import Callable

from pycompute._cli.tune.trials import Built, Timing
from pycompute._cli.tune.workers import FailedTrial
from pycompute.runtime.kernels.geometry import Geometry
from pycompute.runtime.kernels.tuning_file import Shape, Slot

SHORT_LENGTH = 1 << 20
_FINALISTS = 3
_HEATS = 3
# The least gain that counts, at the full length and at the short one.
_MARGIN = 1.01
_SHORT_MARGIN = 1.04


class Search:
    """Each round, the caller builds `candidates` and passes the outcomes to `advance`."""

    def __init__(
        self,
        slot: Slot,
        shape: Shape,
        length: int,
        measure: Callable[[Slot, Shape, int], Timing | FailedTrial],
        report: Callable[[Slot, Shape, str], None],
    ) -> None:
        self.slot, self.shape, self.length = slot, shape, length
        self.seconds: float | None = None
        self.candidates = [shape]
        self.rounds = 0
        self._measure, self._report = measure, report
        self._seen: set[Geometry] = set()
        self._checksums: dict[int, object] = {}
        self._failed: set[Shape] = set()
        # The product of the gains since the fastest shape, so that ties cannot add up to a loss.
        self._lag = 1.0

    def advance(self, outcomes: dict[Shape, Built | FailedTrial]) -> None:
        built = {}
        for shape, outcome in outcomes.items():
            if isinstance(outcome, FailedTrial):
                self._fail(shape, outcome.reason)
            else:
                built[shape] = outcome
        winner = self._winner(list(built)) if self.rounds else self._start()
        self.rounds += 1
        self.candidates = []
        if winner is not None:
            self.shape = winner
            geometry, nearby = built[winner]
            self._seen.add(geometry)
            self.candidates = [shape for fitted, shape in nearby.items() if fitted not in self._seen]
            self._seen.update(nearby)

    def _start(self) -> Shape | None:
        times = self._race([self.shape], self.length, 1)
        if not times:
            return None
        self.seconds = times[self.shape][0]
        return self.shape

    def _winner(self, shapes: list[Shape]) -> Shape | None:
        present = self.shape
        first = self._race(shapes, self.length, 1)
        # The fastest of many is partly the luckiest, so the finalists are timed afresh.
        finalists = sorted(first, key=first.__getitem__)[:_FINALISTS]
        times = self._race([present, *finalists], self.length, _HEATS)
        if present not in times:
            return None
        typical = {shape: statistics.median(seconds) for shape, seconds in times.items()}
        fastest = min(*typical.values(), typical[present] / self._lag)
        level = [shape for shape in times if shape != present and typical[shape] <= fastest * _MARGIN]
        better = [shape for shape in level if _beats(times[shape], times[present], _MARGIN)]
        winner = self._best_when_short(level, better)
        self.seconds = typical[winner or present]
        if winner is not None:
            self._lag = self.seconds / fastest
        return winner

    def _best_when_short(self, level: list[Shape], better: list[Shape]) -> Shape | None:
        """`level` tie for the lead at the full length, and `better` of them beat the present shape there."""
        if not level or self.length <= SHORT_LENGTH:
            return better[0] if better else None
        present = self.shape
        times = self._race([present, *(better or level)], SHORT_LENGTH, _HEATS)
        standard = times.pop(present, None)
        if standard is None:
            return None
        eligible = [shape for shape in times if better or _beats(times[shape], standard, _SHORT_MARGIN)]
        return min(eligible, key=lambda shape: statistics.median(times[shape]), default=None)

    def _race(self, shapes: list[Shape], n: int, heats: int) -> dict[Shape, list[float]]:
        """The times of those that stay right. They take turns, so that a drifting clock favours none."""
        times: dict[Shape, list[float]] = {shape: [] for shape in shapes}
        for shape in shapes * heats:
            if shape in self._failed:
                continue
            timing = self._measure(self.slot, shape, n)
            if isinstance(timing, FailedTrial):
                self._fail(shape, timing.reason)
            # The present shape is the first at each length.
            elif timing.checksum != self._checksums.setdefault(n, timing.checksum):
                self._fail(shape, f"the result for {n:,} elements differs from the first")
            else:
                times[shape].append(timing.seconds)
        return {shape: seconds for shape, seconds in times.items() if shape not in self._failed}

    def _fail(self, shape: Shape, reason: str) -> None:
        self._failed.add(shape)
        self._report(self.slot, shape, reason)
        if shape == self.shape:
            self.seconds = None


def _beats(times: list[float], others: list[float], margin: float) -> bool:
    """Whether every heat was faster than all of the others, and the typical one by the margin."""
    return max(times) < min(others) and statistics.median(times) * margin < statistics.median(others)
