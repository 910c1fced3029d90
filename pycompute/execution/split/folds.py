"""Reductions and scans. The totals of blocks are folded in order, so operators need not commute."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pycompute.algorithms.creation import new_copy
from pycompute.algorithms.folds import by_key, reduction
from pycompute.algorithms.folds.scans import inclusive_scan
from pycompute.compiler.dtypes import DType
from pycompute.execution.split.blocks import concatenated, local
from pycompute.execution.split.runner import Runner, Task
from pycompute.opencl import Queue
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Zipped, read_as
from pycompute.ranges.makers import bind_over, transformed, zip as zipped
from pycompute.ranges.vector import Vector, allocate
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.outputs import Output, output_pair

# The check of an operator needs this many terms, so it passes over shorter blocks.
_CHECKED_TERMS = 3


class _Folding(NamedTuple):
    """A `Fold` that pickles. Totals and `init` have the working type, so that nothing is rounded twice."""

    op: Any
    init: Any
    working: DType
    dtype: DType
    is_doubtful: bool

    @classmethod
    def of(cls, fold: Fold) -> _Folding:
        init = None if fold.init is None else np.frombuffer(fold.init, fold.dtype).astype(fold.working)[0]
        return cls(fold._op, init, fold.working, fold.dtype, fold.is_doubtful)

    def terms(self, source: Range) -> Range:
        """The elements, rounded to the accumulator's type before they are widened, as on one device."""
        return read_as(source, self.dtype)


def reduce(runner: Runner, algorithm: Task, op: Any, init: Any, dtype: Any, **terms: Any) -> Any:
    """Also `transform_reduce` and `inner_product`, whose `terms` have `f`, or `y` and `f`, beside `x`."""
    inputs: dict[str, Any] = {name: terms.pop(name) for name in ("x", "y") if name in terms}
    sources = [runner.describe(each) for each in inputs.values()]
    source = sources[0] if len(sources) == 1 else Zipped(*sources)
    element = bind_over(source, terms["f"]).dtype if terms else source.dtype
    fold = _Folding.of(Fold(op, element, dtype, init))
    task = partial(_total, fold=fold, **terms)
    totals = runner.each(task, *runner.split(inputs, [fold.working], folds=True))
    return runner.once(partial(_grand_total, fold=fold), totals)


def _total(queue: Queue, *blocks: Any, fold: _Folding, f: Any = None) -> np.ndarray[Any, Any]:
    """A block's total as an array, which is empty for an empty block: the operator may have no identity.

    A block that is too short for the check of the operator gives its terms, to be checked with the others'.
    """
    sources = [local(block, queue) for block in blocks]
    if not any(map(len, sources)):
        return np.empty(0, fold.working)
    if len(sources) == 2:
        source = reduction.products(sources[0], sources[1], f, fold.dtype)
    else:
        source = sources[0] if f is None else transformed(sources[0], f)
    if fold.is_doubtful and len(source) < _CHECKED_TERMS:
        return new_copy(fold.terms(source), fold.working, queue).to_numpy()
    total = reduction.reduce(fold.terms(source), fold.op, dtype=fold.working, on=queue)
    return np.array([total], fold.working)


def _grand_total(queue: Queue, totals: list[Any], fold: _Folding) -> Any:
    total = reduction.reduce(concatenated(totals), fold.op, init=fold.init, dtype=fold.working, on=queue)
    with np.errstate(over="ignore"):
        return total if fold.working == fold.dtype else total.astype(fold.dtype)


def scan(runner: Runner, algorithm: Task, x: Any, op: Any, init: Any, dtype: Any, out: Any) -> Any:
    source = runner.describe(x)
    fold = _Folding.of(Fold(op, source.dtype, Output(out).dtype if dtype is None else dtype, init))
    (blocks,) = runner.split({"x": x}, [fold.working], folds=True)
    count = len(blocks) - (not fold.is_doubtful or len(blocks) == 1)
    is_last = [place == len(blocks) - 1 for place in range(count)]
    totals = runner.each(partial(_scan_total, fold=fold), blocks[:count], is_last)
    carries = runner.once(partial(_carries, fold=fold), totals)
    columns = [blocks, [carries[place] for place in range(len(blocks))]]
    return runner.emit(partial(_scanned, scan=algorithm, fold=fold), columns, [out], [fold.dtype], "each")[0]


def _scan_total(queue: Queue, block: Any, is_last: bool, fold: _Folding) -> np.ndarray[Any, Any]:
    """A block's total for a scan.

    No carry needs the last block's, but the check of the operator needs its terms if they are few.
    """
    if is_last and len(block) >= _CHECKED_TERMS:
        return np.empty(0, fold.working)
    return _total(queue, block, fold=fold)


def _carries(queue: Queue, totals: list[Any], fold: _Folding) -> list[Any]:
    """The `init` of each block, from the totals of at least all but the last."""
    terms = concatenated([np.empty(0, fold.working), *totals])
    running = [fold.init, *inclusive_scan(terms, fold.op, init=fold.init, dtype=fold.working, on=queue)]
    return [running[count] for count in np.cumsum([0, *map(len, totals)])]


def _scanned(queue: Queue, block: Any, carry: Any, scan: Task, fold: _Folding) -> tuple[Vector]:
    source = local(block, queue)
    out = allocate(queue, len(source), fold.dtype)
    return (scan(fold.terms(source), fold.op, init=carry, dtype=fold.working, out=out, on=queue),)


def reduce_by_key(
    runner: Runner, algorithm: Task, keys: Any, values: Any, op: Any, dtype: Any, out: Any
) -> tuple[Any, ...]:
    """A run that crosses blocks belongs to the first of them.

    Blocks are reduced twice, which takes no more transfers than keeping their results would, and no memory.
    """
    unique, totals = output_pair(out)
    fold = _Folding.of(Fold(op, runner.describe(values).dtype, totals.dtype if dtype is None else dtype))
    dtypes = [runner.describe(keys).dtype, fold.dtype]
    columns = runner.split({"keys": keys, "values": values}, [*dtypes, fold.working], folds=True)
    seams = runner.once(partial(_seams, fold=fold), runner.each(partial(_edges, fold=fold), *columns))
    columns.append([seams[place] for place in range(len(columns[0]))])
    return runner.emit(
        partial(_joined_runs, fold=fold), columns, [unique._given, totals._given], dtypes, "at most"
    )


def _runs(queue: Queue, keys: Any, values: Any, fold: _Folding) -> tuple[Vector, Vector]:
    return by_key.reduce_by_key(
        local(keys, queue), fold.terms(local(values, queue)), fold.op, dtype=fold.working, on=queue
    )


def _edges(queue: Queue, keys: Any, values: Any, fold: _Folding) -> list[Any]:
    """The keys and the totals of a block's first and last run, which may be one, or none.

    Then the keys and the terms at its two ends, if the operator is to be checked across blocks.
    """
    keys, values = local(keys, queue), local(values, queue)
    edges = [_ends(each, 1, queue) for each in _runs(queue, keys, values, fold)]
    if fold.is_doubtful:
        terms = read_as(fold.terms(values), fold.working)
        edges += [_ends(each, _CHECKED_TERMS - 1, queue) for each in (keys, terms)]
    return edges


def _ends(source: Range, count: int, queue: Queue) -> np.ndarray[Any, Any]:
    """The first and the last `count` elements, none of them twice."""
    head = min(count, len(source))
    tail = min(count, len(source) - head)
    parts = source._part(0, head), source._part(len(source) - tail, tail)
    return concatenated(
        [(part if isinstance(part, Vector) else new_copy(part, None, queue)).to_numpy() for part in parts]
    )


def _check_across(queue: Queue, ends: list[Any], fold: _Folding) -> None:
    """Fold the runs that the blocks' ends make together, for the sake of the operator's check."""
    keys, terms = (concatenated(column) for column in zip(*ends, strict=True))
    # Where both ends of a block are whole, other elements may lie between them.
    end = _CHECKED_TERMS - 1
    gaps = [len(own) == 2 * end and place == end for own, _ in ends for place in range(len(own))]
    by_key.reduce_by_key(
        zipped(keys, np.cumsum(gaps, dtype=np.int64)), terms, fold.op, dtype=fold.working, on=queue
    )


def _seams(queue: Queue, edges: list[Any], fold: _Folding) -> list[tuple[int, Any]]:
    """For each block, how many runs an earlier block takes, and the whole total of its last or None."""
    if fold.is_doubtful:
        _check_across(queue, [each[2:] for each in edges], fold)
    edges = [each[:2] for each in edges]
    keys, totals = (concatenated(column) for column in zip(*edges, strict=True))
    counts = [len(own) for own, _ in edges]
    # Other runs may lie between the two edges of a block, so a new tag keeps them apart.
    tags = np.cumsum([place for count in counts for place in range(count)], dtype=np.int64)
    tagged = zipped(keys, tags)
    merged = by_key.reduce_by_key(tagged, totals, fold.op, dtype=fold.working, on=queue)[1]
    lengths = by_key.run_length_encode(tagged, on=queue)[1]
    opened = dict(zip((np.cumsum(lengths) - lengths).tolist(), merged, strict=True))
    seams, first = [], 0
    for count in counts:
        seams.append((int(first not in opened), opened.get(first + count - 1)) if count else (0, None))
        first += count
    return seams


def _joined_runs(queue: Queue, keys: Any, values: Any, seam: Any, fold: _Folding) -> tuple[Vector, Vector]:
    (unique, totals), (taken, last) = _runs(queue, keys, values, fold), seam
    if last is not None:
        totals[-1] = last
    if fold.working != fold.dtype:
        totals = new_copy(totals, fold.dtype, queue)
    return unique[taken:], totals[taken:]
