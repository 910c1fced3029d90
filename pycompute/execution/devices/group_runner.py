"""Runs the blocks of one call on the devices of a group, with a thread for each queue."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute import cache
from pycompute.compiler import has_floats
from pycompute.compiler.dtypes import DType
from pycompute.errors import OutOfMemoryError
from pycompute.execution.devices.sharded import Shards
from pycompute.execution.devices.sinks import Sink, download, require_separate, scratch
from pycompute.execution.split.blocks import blaming
from pycompute.execution.split.runner import Lengths, Task
from pycompute.opencl import Queue
from pycompute.opencl.base.interrupts import run_to_completion
from pycompute.primitives.common import divide_up
from pycompute.ranges.base import Range, common_length
from pycompute.ranges.interop.adopt import as_input, as_range
from pycompute.ranges.region import Region

if TYPE_CHECKING:
    from pycompute.execution.devices.group import DeviceGroup

# Room for the tables and the rounding that come on top of whole copies of a block.
_OVERHEAD = 1.25
# A shorter block's time is that of its launches, and says nothing of the device's speed.
_SHORTEST_TIMED = 1 << 14


class DeviceSpan(NamedTuple):
    """The positions of one block, and the number of the group's device that gets it."""

    member: int
    start: int
    stop: int

    @property
    def length(self) -> int:
        return self.stop - self.start


class _Block(NamedTuple):
    """A span of an input. Only the thread that needs it slices it, since a slice across shards is a copy."""

    source: Range
    span: DeviceSpan

    def sliced(self) -> Range:
        return self.source._part(self.span.start, self.span.length)


class GroupRunner:
    """Runs one call. `work` is the key under which the group remembers its devices' speeds for it."""

    longest: float

    def __init__(self, group: DeviceGroup, label: str, work: Hashable) -> None:
        self._group, self._label, self._work = group, label, work
        self._spans: list[DeviceSpan] = []
        self._regions: list[Region] = []
        self._streams = self._timed = False
        self._passes = 0

    def describe(self, x: Any) -> Range:
        return as_range(x)

    def split(self, inputs: dict[str, Any], makes: Sequence[DType], folds: bool = False) -> list[list[Any]]:
        group, sources = self._group, {name: as_input(x) for name, x in inputs.items()}
        length = common_length(**sources)
        self._regions = [region for source in sources.values() for region in source._regions]
        dtypes = [*(source.dtype for source in sources.values()), *makes]
        sizes = [region.itemsize for region in self._regions] or [1]
        sizes += [dtype.itemsize for dtype in makes]

        # Floats round differently on unlike drivers, and when sums are cut elsewhere.
        self._timed = not (any(map(has_floats, dtypes)) and (folds or not group._alike))
        shares = group._shares(self._work if self._timed else None)
        spans = self._resident_spans() or cut(length, shares, rounds=1)
        self.longest = self._longest(sizes, at_once=1)
        if max(span.length for span in spans) > self.longest:
            self._streams, self.longest = True, self._longest(sizes, at_once=len(group._queues[0]))
            if resident := self._resident_spans():
                spans = [part for span in resident for part in _divided(span, int(self.longest))]
            else:
                spans = cut(length, shares, math.ceil(length * max(shares) / max(self.longest - 2, 1)))
        self._spans = spans
        return [[_Block(source, span) for span in spans] for source in sources.values()]

    def each(self, task: Task, *columns: Sequence[Any]) -> list[Any]:
        return self._pass(task, columns, lambda block, made: made)

    def once(self, task: Task, *values: Any) -> Any:
        queue = self._group._queues[0][0]
        with blaming(queue):
            value = task(queue, *values)
        self._release(queue)
        return value

    def keep(self, task: Task, columns: Sequence[Sequence[Any]], dtypes: Sequence[DType]) -> list[Any]:
        if not self._streams:
            return self.each(task, *columns)
        arrays = [scratch(self._spans[-1].stop, dtype, self._regions) for dtype in dtypes]

        def spill(block: int, vectors: Any) -> tuple[Any, ...]:
            _, start, stop = self._spans[block]
            for vector, array in zip(vectors, arrays, strict=True):
                download(vector, array[start:stop])
            return tuple(array[start:stop] for array in arrays)

        return self._pass(task, columns, spill)

    def emit(
        self,
        task: Task,
        columns: Sequence[Sequence[Any]],
        outs: Sequence[Any],
        dtypes: Sequence[DType],
        lengths: Lengths,
    ) -> tuple[Any, ...]:
        most = self._spans[-1].stop
        sinks = [
            Sink(self._group, out, dtype, most, lengths != "at most", self._regions)
            for out, dtype in zip(outs, dtypes, strict=True)
        ]
        require_separate(sinks, may_be_same=lengths != "at most")
        stops: list[Future[int]] = [Future() for _ in self._spans]

        def place(block: int, vectors: Any) -> int:
            start = self._spans[block].start
            if block and lengths != "each":
                start = stops[block - 1].result()
            stop = start + len(vectors[0])
            stops[block].set_result(stop)
            for sink, vector in zip(sinks, vectors, strict=True):
                sink.write(block, start, vector)
            return stop

        length = self._pass(task, columns, place, stops, regular=lengths != "total")[-1]
        return _committed(sinks, [length] * len(sinks))

    def deliver(self, arrays: Any, outs: Sequence[Any]) -> tuple[Any, ...]:
        # Results this small are of more use on the host than in shards.
        regions = [region for region in self._regions if not isinstance(region, Shards)]
        regions = regions or list(as_range(arrays[0])._regions)
        sinks = [
            Sink(self._group, out, array.dtype, len(array), True, regions)
            for out, array in zip(outs, arrays, strict=True)
        ]
        require_separate(sinks, may_be_same=False)
        for sink, array in zip(sinks, arrays, strict=True):
            sink.write(0, 0, array)
        return _committed(sinks, [len(array) for array in arrays])

    def _resident_spans(self) -> list[DeviceSpan]:
        """The shards of the first input that already lies on this group's devices."""
        members = {queue: member for member, own in enumerate(self._group._queues) for queue in own}
        for region in self._regions:
            if isinstance(region, Shards) and all(shard.queue in members for shard in region.vectors):
                bounds = pairwise(np.cumsum([0, *map(len, region.vectors)]).tolist())
                return [
                    DeviceSpan(members[shard.queue], *ends)
                    for shard, ends in zip(region.vectors, bounds, strict=True)
                ]
        return []

    def _longest(self, sizes: list[int], at_once: int) -> int:
        """The most elements in a block, if each device holds `at_once` blocks."""
        group = self._group
        memory = min(group._memory_of(own[0]) for own in group._queues)
        buffer = min(own[0].context._shared.largest_buffer for own in group._queues)
        longest = int(min(memory / (at_once * sum(sizes)), buffer / (1.1 * max(sizes))) / _OVERHEAD)
        if longest < 1:
            raise OutOfMemoryError("a device of this group has no memory left: drop some vectors")
        return longest

    def _pass(
        self,
        task: Task,
        columns: Sequence[Sequence[Any]],
        take: Callable[[int, Any], Any],
        promises: Sequence[Future[int]] = (),
        regular: bool = True,
    ) -> list[Any]:
        """Run `task` on each row, and then `take` on its result. A failure cancels the `promises`.

        `regular` says that the memory which a row takes depends only on the length of its span.
        """
        count, members = len(columns[0]), self._group._queues
        results: list[Any] = [None] * count
        seconds = [0.0] * count
        failures: list[BaseException] = []
        self._passes += 1

        def run(block: int, queue: Queue) -> None:
            began = time.perf_counter()
            row = [column[block] for column in columns]
            made = task(queue, *[item.sliced() if isinstance(item, _Block) else item for item in row])
            queue.finish()
            seconds[block] = time.perf_counter() - began
            results[block] = take(block, made)
            queue.finish()

        def give_up(error: BaseException) -> None:
            failures.append(error)
            for promise in promises:
                promise.cancel()

        def work(queue: Queue, blocks: Iterator[int]) -> None:
            try:
                with blaming(queue):
                    previous = None
                    for block in blocks:
                        if failures:
                            break
                        if not regular or self._spans[block].length != previous:
                            self._release(queue)
                        run(block, queue)
                        previous = self._spans[block].length
                        advance()
                    self._release(queue)
            except BaseException as error:
                give_up(error)

        programs = _programs_loaded()
        with self._progress(count) as advance, ThreadPoolExecutor(len(members) * len(members[0])) as threads:
            try:
                for member, queues in enumerate(members):
                    blocks = iter([block for block in range(count) if self._spans[block].member == member])
                    for queue in queues if self._streams else queues[:1]:
                        threads.submit(copy_context().run, work, queue, blocks)
                threads.shutdown()
            except BaseException as interruption:
                give_up(interruption)
        if failures:
            results.clear()
            del failures[1:]
            raise failures.pop()
        if self._timed and self._passes == 1 and programs == _programs_loaded():
            self._note_speeds(seconds)
        return results

    def _release(self, queue: Queue) -> None:
        """While streaming, trim the pool: idle buffers of other sizes would pile up beyond the limit."""
        if self._streams:
            queue.context.pool.trim()

    def _note_speeds(self, seconds: list[float]) -> None:
        members = len(self._group._queues)
        spans = self._spans[: len(seconds)]
        owners = np.array([span.member for span in spans], np.intp)
        elements = np.bincount(owners, [span.length for span in spans], members)
        if elements.min() > 0 and elements.max() >= _SHORTEST_TIMED:
            self._group._note_speeds(self._work, elements / np.bincount(owners, seconds, members))

    @contextmanager
    def _progress(self, count: int) -> Iterator[Callable[[], None]]:
        """Gives the function that any thread calls when it has finished one of `count` blocks."""
        if not (count and self._group._progress):
            yield lambda: None
            return
        from tqdm import tqdm  # slow to import, and seldom needed

        lock = threading.Lock()
        with tqdm(total=count, desc=f"{self._label}, pass {self._passes}", unit="block") as bar:

            def advance() -> None:
                with lock:
                    bar.update()

            yield advance


def cut(length: int, shares: Sequence[float], rounds: int) -> list[DeviceSpan]:
    """Cut `length` into spans: in each round, one for each device's share. Only a sole span may be empty."""
    step = divide_up(length, rounds)
    within = [int(step * before) for before in np.cumsum([0, *shares[:-1]])]
    starts = [min(step * turn + offset, length) for turn in range(rounds) for offset in within]
    spans = [DeviceSpan(place % len(shares), *ends) for place, ends in enumerate(pairwise([*starts, length]))]
    return [span for span in spans if span.length] or [DeviceSpan(0, 0, 0)]


def _divided(span: DeviceSpan, longest: int) -> list[DeviceSpan]:
    starts = range(span.start, span.stop, longest)
    return [DeviceSpan(span.member, start, min(start + longest, span.stop)) for start in starts]


def _committed(sinks: list[Sink], lengths: list[int]) -> tuple[Any, ...]:
    for sink, length in zip(sinks, lengths, strict=True):
        sink.check(length)
    return run_to_completion(lambda: tuple(map(Sink.commit, sinks, lengths)))


def _programs_loaded() -> int:
    """The programs built or loaded so far. If a pass adds one, its time includes a compiler's."""
    stats = cache.stats()
    return stats.builds + stats.disk_hits
