"""Runs many searches: builds in parallel, then timings alone, and a save after every round."""

import os
import time
from collections.abc import Iterable

from tqdm import tqdm

from pycompute._cli.tune import trials
from pycompute._cli.tune.search import Search
from pycompute._cli.tune.workers import FailedTrial, Workers
from pycompute.opencl import Device
from pycompute.runtime.kernels import tuning_file
from pycompute.runtime.kernels.tuning_file import Entry, Shape, Slot

_MOST_BUILDERS = 16
# Every process has a context, which takes several hundred MiB of a GPU.
_BYTES_PER_BUILDER = 1 << 31
# Enough that the slowest build of a batch leaves the other cores idle only briefly.
_BUILDS_PER_BUILDER = 4
# Inputs, their copies and a sort's spare room, for this trial and the last.
_VECTORS = 16
_MOST_VECTOR_BYTES = 1 << 31
# The commonest sizes come first, in case the time runs out.
_SIZE_RANKS = {4: 0, 8: 1}
_FIRST_SLOTS = {Slot("reduce_by_key", 8)}
_BAR_FORMAT = "{percentage:3.0f}%|{bar:30}| {desc}"


def describe(slot: Slot, shape: Shape) -> str:
    registers = f", {shape.registers} registers" if shape.registers else ""
    name = f"{slot.table}:{slot.size}"
    return f"{name:<20} {shape.group} x {shape.items}, vectors of {shape.vector_bytes} bytes{registers}"


class Session:
    def __init__(
        self, device: Device, path: str, shapes: dict[Slot, Shape], length: int, seconds: float
    ) -> None:
        self._device, self._path, self._allowed = device, path, seconds
        self._start = time.monotonic()
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        builders = max(min(cores, device.global_mem_size // _BYTES_PER_BUILDER, _MOST_BUILDERS), 1)
        self._builders = Workers(builders, self._start + seconds)
        self._timer = Workers(1, self._start + seconds)
        self._built = 0
        room = min(device.max_mem_alloc_size, device.global_mem_size // _VECTORS, _MOST_VECTOR_BYTES)
        self.searches = [
            Search(slot, shape, min(length, room // slot.size), self._measure, self._report)
            for slot, shape in shapes.items()
        ]

    def run(self) -> None:
        # `disable=None` draws the bar only on a terminal.
        self._progress = tqdm(total=1, bar_format=_BAR_FORMAT, leave=False, disable=None)
        try:
            while batch := self._next_batch():
                outcomes = self._build(batch)
                for search in batch:
                    self._advance(search, outcomes[search.slot])
        finally:
            self._builders.close()
            self._timer.close()
            self._progress.close()

    def _next_batch(self) -> list[Search]:
        batch: list[Search] = []
        for search in sorted(self.searches, key=_urgency):
            if search.candidates and _cost(batch) < self._builders.count * _BUILDS_PER_BUILDER:
                batch.append(search)
        return batch

    def _build(self, batch: list[Search]) -> dict[Slot, dict[Shape, trials.Built | FailedTrial]]:
        jobs = [(trials.build, search.slot, shape) for search in batch for shape in search.candidates]
        outcomes: dict[Slot, dict[Shape, trials.Built | FailedTrial]] = {search.slot: {} for search in batch}
        self._show("building")
        for index, outcome in self._builders.run(jobs):
            _, slot, shape = jobs[index]
            outcomes[slot][shape] = outcome
            self._built += 1
            self._show("building")
        return outcomes

    def _advance(self, search: Search, outcomes: dict[Shape, trials.Built | FailedTrial]) -> None:
        before = search.shape
        search.advance(outcomes)
        entries = tuning_file.read_saved(self._path)
        if search.seconds is None:
            entries.pop(search.slot, None)
        else:
            score = float(f"{search.length / search.seconds / 1e9:.4g}")
            entries[search.slot] = Entry(search.shape, score, self._device.name)
            if search.rounds == 1 or search.shape != before:
                remark = "at first" if search.rounds == 1 else "better"
                line = describe(search.slot, search.shape)
                _say(f"{line:<68} {search.seconds * 1000:8.3f} ms  {remark}")
        tuning_file.save(self._path, entries)

    def _measure(self, slot: Slot, shape: Shape, n: int) -> trials.Timing | FailedTrial:
        self._show(f"timing {slot.table}")
        timing: trials.Timing | FailedTrial = self._timer.call(trials.measure, slot, shape, n)
        return timing

    def _report(self, slot: Slot, shape: Shape, reason: str) -> None:
        _say(f"{describe(slot, shape):<68} rejected: {reason}")

    def _show(self, activity: str) -> None:
        # How many rounds a search will take is unknown, so each counts for half of what was left.
        done = sum(1 - 0.5**search.rounds if search.candidates else 1 for search in self.searches)
        fraction = max(done / len(self.searches), (time.monotonic() - self._start) / self._allowed)
        self._progress.n = min(fraction, 1)
        self._progress.set_description_str(f"{self._built} shapes built, {activity}")


def _say(line: str) -> None:
    """Print above the bar, and at once even into a pipe."""
    with tqdm.external_write_mode():
        print(line, flush=True)


def _urgency(search: Search) -> tuple[int, int]:
    rank = 0 if search.slot in _FIRST_SLOTS else _SIZE_RANKS.get(search.slot.size, len(_SIZE_RANKS))
    return rank, search.rounds


def _cost(batch: Iterable[Search]) -> int:
    """A first round also builds the kernels that make and check the data."""
    return sum(len(search.candidates) if search.rounds else _BUILDS_PER_BUILDER for search in batch)
