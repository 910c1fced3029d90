"""One run of the benchmarks: its settings and contenders, and the rows so far."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import pycompute as pc
from bench.lineup import PEERS, Lineup
from bench.results import OURS, Results, Row
from bench.timing import FEWEST_ROUNDS, Entrant, race
from bench.workload import Workload
from pycompute.kernels.strategy import choose_strategy


def _wanted_peers(named: str | None, on_cpu: bool) -> list[str]:
    if named is None:
        return [name for name in PEERS if on_cpu or name != "numpy"]
    wanted = [] if named == "none" else named.split(",")
    if unknown := set(wanted) - set(PEERS):
        raise pytest.UsageError(f"no peer is called {min(unknown)!r}; there are {', '.join(PEERS)}")
    return wanted


def _raise_failures(entrants: dict[str, Entrant]) -> None:
    errors = {name: entrant.error for name, entrant in entrants.items() if entrant.error}
    if errors:
        raise ExceptionGroup(f"failed for {', '.join(errors)}", list(errors.values()))


class Run:
    def __init__(self, options: Any) -> None:
        self.queue = pc.default_queue()
        device = self.queue.device
        self.on_cpu = device._is_cpu
        self.sizes = options.size or [2**24 if self.on_cpu else 2**28]
        self.seconds = options.seconds if options.seconds is not None else 0.3 if self.on_cpu else 0.05
        self.patience = options.patience
        self.path = options.json
        self.lineup = Lineup(self.queue, _wanted_peers(options.peers, self.on_cpu))
        if options.peers and self.lineup.absent:
            raise pytest.UsageError("\n".join(self.absences()))

        driver, strategy = device.get_info("driver_version"), choose_strategy(device)
        self.results = Results(device.name, device.platform.name, driver, device.max_compute_units, strategy)
        self.group = ""  # Of the benchmark that is running.
        self._copy_rates: dict[int, float] = {}

    def absences(self) -> list[str]:
        return [f"{name} cannot run: {reason}" for name, reason in self.lineup.absent.items()]

    def entrants(self, forms: dict[str, Any], make: Callable[[Any, Any], Entrant]) -> dict[str, Entrant]:
        """`make(form, contender)` for each contender that is present."""
        present = self.lineup.present
        return {name: make(form, present[name]) for name, form in forms.items() if name in present}

    def record(self, name: str, size: int | None, seconds: dict[str, float | None], **details: Any) -> None:
        self.results.rows.append(Row(self.group, name, size, seconds, **details))
        if self.path:
            self.results.save(self.path)

    def compare(
        self, name: str, size: int | None, entrants: dict[str, Entrant], rounds: int = FEWEST_ROUNDS
    ) -> None:
        """Time and check the entrants as one row. If some fail, the others' times are kept."""
        race(list(entrants.values()), self.seconds, rounds)
        self.record(name, size, {who: entrant.seconds for who, entrant in entrants.items()})
        _raise_failures(entrants)

    def compare_on(self, sides: dict[str, tuple[Workload, Entrant]]) -> None:
        """As `compare`, for cases. Our side gives the row its name and size."""
        ours = sides[OURS][0]
        entrants = {who: entrant for who, (_, entrant) in sides.items()}
        race(list(entrants.values()), self.seconds)
        self.record(
            ours.case.name,
            ours.size,
            {who: entrant.seconds for who, entrant in entrants.items()},
            smaller={
                who: side.size for who, (side, _) in sides.items() if who in PEERS and side.size < ours.size
            },
            moved={who: side.moved for who, (side, _) in sides.items() if side.moved},
            copy_rate=self._copy_rate(ours.size) if ours.moved else None,
        )
        _raise_failures(entrants)

    def _copy_rate(self, size: int) -> float:
        """The bytes that the faster of our copy and the driver's reads and writes in a second."""
        if size not in self._copy_rates:
            source, target = pc.arange(size, dtype=np.uint32), pc.empty(size, np.uint32)

            def copying(copy: Callable[[], Any]) -> Entrant:
                def check(_: Any) -> None:
                    assert pc.equal(source, target)

                def call() -> None:
                    copy()
                    self.queue.finish()

                return Entrant(call, check, poison=lambda: self.lineup.ours.memory.poison(target))

            copies = {
                OURS: copying(lambda: pc.copy(source, out=target)),
                "the driver": copying(lambda: self.queue.copy(source, target)),
            }
            race(list(copies.values()), self.seconds)
            _raise_failures(copies)
            self._copy_rates[size] = 2 * 4 * size / min(copy.seconds for copy in copies.values())
        return self._copy_rates[size]
