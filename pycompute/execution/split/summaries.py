"""Algorithms that summarise each block in a few values, and then combine the summaries."""

from __future__ import annotations

import copy
from functools import partial
from typing import Any

import numpy as np

from pycompute.algorithms.folds.histograms import histogram as histogram_of
from pycompute.algorithms.folds.reduction import reduce
from pycompute.errors import Error
from pycompute.execution.split.blocks import blaming, concatenated, local
from pycompute.execution.split.runner import Runner, Task
from pycompute.opencl import Queue
from pycompute.ranges.base import Range
from pycompute.ranges.vector import Vector
from pycompute.runtime.outputs import output_pair


def tally(combine: Task, runner: Runner, algorithm: Task, x: Any, **options: Any) -> Any:
    answers = runner.each(partial(_asked, ask=partial(algorithm, **options)), *runner.split({"x": x}, []))
    return runner.once(partial(_combined, combine=combine), answers)


def decide(combine: Task, runner: Runner, algorithm: Task, x: Any, **options: Any) -> Any:
    """As `tally` by `any` or `all`. An error counts only if no earlier block has settled the answer."""
    ask = partial(_answer_or_error, ask=partial(algorithm, **options))
    answers = runner.each(partial(_asked, ask=ask), *runner.split({"x": x}, []))
    return runner.once(partial(_decided, combine=combine), answers)


def _answer_or_error(source: Range, on: Queue, ask: Task) -> Any:
    try:
        with blaming(on):
            return ask(source, on=on)
    except Error as error:
        return copy.copy(error)  # its traceback would keep the block


def _decided(queue: Queue, answers: list[Any], combine: Task) -> Any:
    def given(answer: Any) -> Any:
        if isinstance(answer, Error):
            raise answer
        return answer

    return combine(map(given, answers))


def _asked(queue: Queue, block: Any, ask: Task) -> Any:
    return ask(local(block, queue), on=queue)


def _combined(queue: Queue, answers: list[Any], combine: Task) -> Any:
    return combine(answers)


def extremes(runner: Runner, algorithm: Task, x: Any, **order: Any) -> Any:
    find = partial(algorithm, **order)
    candidates = runner.each(partial(_candidates, find=find), *runner.split({"x": x}, []))
    return runner.once(partial(_best, find=find), candidates)


def _candidates(queue: Queue, block: Any, find: Task) -> tuple[Any, Any, int]:
    """The positions of a block's extremes in rising order, those elements, and its length."""
    source = local(block, queue)
    places = np.unique(find(source, on=queue)) if len(source) else np.empty(0, np.int64)
    elements = [Vector(source._part(place, 1), on=queue).to_numpy() for place in places.tolist()]
    return places, concatenated([np.empty(0, source.dtype), *elements]), len(source)


def _best(queue: Queue, candidates: list[Any], find: Task) -> Any:
    places, elements, lengths = zip(*candidates, strict=True)
    starts = np.cumsum(lengths) - lengths
    positions = np.concatenate([own + start for own, start in zip(places, starts, strict=True)]).tolist()
    found = find(concatenated(elements), on=queue)
    return tuple(positions[each] for each in found) if isinstance(found, tuple) else positions[found]


def histogram(runner: Runner, algorithm: Task, x: Any, bins: Any, range: Any, out: Any) -> Any:
    counts, edges = output_pair(out)
    counts.require_integers(len(runner.describe(x)))
    has_edges = isinstance(bins, Range) or np.iterable(bins)
    if hasattr(bins, "_regions") or hasattr(bins, "base_data"):
        bins = Vector(bins).to_numpy()
    (blocks,) = runner.split({"x": x}, [])
    if range is None and not has_edges:
        ends = runner.once(partial(_common_ends, bins=bins), runner.each(_ends, blocks))
        tables = runner.each(partial(_counted, bins=bins), blocks, [ends] * len(blocks))
    else:
        tables = runner.each(partial(_counted, ends=range, bins=bins), blocks)
    return runner.deliver(runner.once(_added, tables), [counts._given, edges._given])


def _ends(queue: Queue, block: Any) -> np.ndarray[Any, Any]:
    source = local(block, queue)
    if not len(source) or source.dtype.kind not in "biuf":
        return np.empty(0, source.dtype)
    return np.array([reduce(source, op, on=queue) for op in (np.minimum, np.maximum)])


def _common_ends(queue: Queue, ends: list[Any], bins: Any) -> tuple[Any, Any] | None:
    values = concatenated(ends)
    histogram_of(values, bins, on=queue)  # refuses what one device would, in the same words
    if values.dtype.kind == "b":
        values = values.astype(np.uint8)
    return (values.min(), values.max()) if len(values) else None


def _counted(queue: Queue, block: Any, ends: Any, bins: Any) -> tuple[Any, Any]:
    counts, edges = histogram_of(local(block, queue), bins, ends, on=queue)
    return np.asarray(counts), np.asarray(edges)


def _added(queue: Queue, tables: list[Any]) -> tuple[Any, Any]:
    return sum(counts for counts, _ in tables), tables[0][1]
