"""Gives each element a number of consecutive places in the output."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.elementwise import copy, fill
from pycompute.algorithms.folds.reduction import reduce
from pycompute.algorithms.folds.scans import exclusive_scan, inclusive_scan
from pycompute.algorithms.groups.aggregation import as_integers
from pycompute.algorithms.groups.stages import LONGEST, Stages
from pycompute.algorithms.groups.words import UINT32, mapped
from pycompute.compiler.dtypes import INT64
from pycompute.errors import InvalidValueError
from pycompute.opencl import Queue
from pycompute.ranges.base import Range, as_integer, common_length, is_one_value
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Permuted, Zipped, read_as
from pycompute.ranges.makers import counting, transformed
from pycompute.ranges.vector import Vector, allocate
from pycompute.runtime.call_context import refuse_plan
from pycompute.runtime.dispatch import algorithm

if TYPE_CHECKING:
    from pycompute.runtime.hints import New, On, Source, WaitFor


@algorithm
def repeat(x: Source[New], counts: Any, *, on: On = None, wait_for: WaitFor = None) -> New:
    """Each element of `x`, as many times in a row as its count says. One count serves for all.

    A negative count is a ValueError, and a result that would not fit is an OutOfMemoryError that gives its
    size. Blocks to read the length. Needs memory for a position for each element of `x` and of the result. A
    graph cannot record it.
    """
    refuse_plan(on)
    source = as_input(x)
    if not is_one_value(counts, INT64):
        counts = as_integers(counts, "counts")
    if isinstance(counts, Range) and counts._length != 1:
        common_length(x=source, counts=counts)
        stages = Stages("repeat", on, wait_for, source, counts)
        queue, (source, counts) = stages.queue, stages.inputs
        starts = allocate(queue, counts._length, INT64)  # before the sum, for which a view may be too long
        (out,) = stages.allocate(total_of(queue, counts), [source.dtype])
        (owners,) = stages.allocate(out._length, [UINT32 if source._length <= 1 << 32 else INT64])
        find_owners(queue, counts, owners, starts)
        return stages.finish(copy(Permuted(source, owners), out=out, on=queue))

    stages = Stages("repeat", on, wait_for, source, *[counts] * isinstance(counts, Range))
    queue, (source, *given) = stages.queue, stages.inputs
    times = total_of(queue, *given) if given else as_integer(counts, "counts")
    _require_count(times)
    (out,) = stages.allocate(source._length * times, [source.dtype])
    if out._length:
        places = transformed(counting(out._length), lambda i: i // times)
        copy(Permuted(source, places), out=out, on=queue)
    return stages.finish(out)


def total_of(queue: Queue, counts: Range) -> int:
    """The sum of the counts, or LONGEST if that is less. Blocks."""
    least, total = (
        reduce(mapped(counts, _bounded), _least_and_sum, on=queue).tolist() if len(counts) else (0, 0)
    )
    _require_count(least)
    return total


def _require_count(count: int) -> None:
    if count < 0:
        raise InvalidValueError(f"counts cannot be negative, but one is {count}")


def _bounded(count: Any) -> Any:
    count = (np.minimum(count, LONGEST) if count.dtype.itemsize == 8 else count).astype(INT64)
    return count, np.maximum(count, 0)


def _least_and_sum(a: Any, b: Any) -> Any:
    return np.minimum(a[0], b[0]), np.minimum(a[1] + b[1], LONGEST)


def find_owners(queue: Queue, counts: Range, owners: Vector, starts: Vector) -> None:
    """Writes the position of each count as many times as it says, and where each one's places start.

    Each position is put at its first place, and a running maximum spreads it. So the time does not depend on
    how uneven the counts are.
    """
    counts, past = read_as(counts, INT64), owners._length
    exclusive_scan(counts, out=starts, on=queue)
    if past:
        # A permutation drops a store past its end.
        firsts = transformed(Zipped(counts, starts), lambda count, start: np.where(count > 0, start, past))
        fill(owners, 0, on=queue)
        copy(counting(counts._length, dtype=owners.dtype), out=Permuted(owners, firsts), on=queue)
        inclusive_scan(owners, np.maximum, out=owners, on=queue)
