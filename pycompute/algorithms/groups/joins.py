"""Matches the keys of two ranges. A NaN or NaT matches nothing. A graph cannot record these calls."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.elementwise import copy
from pycompute.algorithms.groups.grouping import one_word
from pycompute.algorithms.groups.lookups import Lookup
from pycompute.algorithms.groups.repetition import find_owners, total_of
from pycompute.algorithms.groups.stages import Stages
from pycompute.algorithms.groups.words import UINT32, encoded, missing
from pycompute.algorithms.ordered.sorting import sort_by_key
from pycompute.algorithms.searches.bisection import lower_bound
from pycompute.algorithms.selection import copy_if
from pycompute.compiler.dtypes import INT64
from pycompute.errors import InvalidValueError
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Permuted, Zipped, read_as
from pycompute.ranges.makers import counting, transformed
from pycompute.ranges.vector import Vector, allocate
from pycompute.runtime.arguments.promotion import matchable
from pycompute.runtime.call_context import refuse_plan
from pycompute.runtime.dispatch import algorithm

if TYPE_CHECKING:
    from pycompute.runtime.hints import New, On, Source, WaitFor


@algorithm
def isin(x: Source[New], values: Any, *, on: On = None, wait_for: WaitFor = None) -> New:
    """A bool for each element of `x`: whether it equals any of `values`.

    The two are compared in the type that they promote to. Blocks. Needs memory for a table of at most 64
    bytes for each of `values`, or 512 KiB if that is more.
    """
    refuse_plan(on)
    values = list(values) if isinstance(values, set | frozenset) else values
    stages = Stages("isin", on, wait_for, *matchable(x, values))
    sought, _, table = _matching(stages)
    return stages.finish(table.contains(sought))


@algorithm
def join(left: Any, right: Any, how: str = "inner", *, on: On = None, wait_for: WaitFor = None) -> Any:
    """The int64 positions in `left` and in `right` of all equal pairs, by left and then by right position.

    With `how="left"`, an element with no match is paired with `len(right)`. "semi" gives only the left
    positions that have a match, and "anti" those that have none. A result that would not fit is an
    OutOfMemoryError that gives its size. Blocks. Needs memory for a table of `right` as `isin` does, so put
    the shorter range there. If its keys repeat, it also sorts their positions.

    `right` may have up to 2**32 - 1 elements. Keys are compared in the type that they promote to, so int64
    meets floats as float64, which rounds above 2**53. A time that the finer of two units cannot hold matches
    nothing.
    """
    refuse_plan(on)
    if not isinstance(how, str) or how not in ("inner", "left", "semi", "anti"):
        raise InvalidValueError(f'how must be "inner", "left", "semi" or "anti", not {how!r}')
    stages = Stages("join", on, wait_for, *matchable(left, right))
    sought, held, table = _matching(stages)
    queue, absent, rows = stages.queue, held._length, counting(sought._length)
    if how in ("semi", "anti"):
        test = np.logical_not if how == "anti" else None
        return stages.finish(copy_if(rows, test, mask=table.contains(sought), on=queue))

    matches = table.positions(sought)
    repeats, unmatched = table.status()
    if repeats:
        return stages.finish(_all_pairs(stages, matches, table.positions(held), how == "left"))
    if how == "left" or not unmatched:
        return stages.finish((copy(rows, on=queue), matches))
    pairs = stages.allocate(rows._length - unmatched, [INT64, INT64])
    copy_if(Zipped(rows, matches), lambda _, match: match != absent, out=Zipped(*pairs), on=queue)
    return stages.finish(tuple(pairs))


def _matching(stages: Stages) -> tuple[Range, Range, Lookup]:
    """The words of both inputs, and a table of the second's."""
    queue, (left, right) = stages.queue, stages.inputs
    (sought, *more), (held, *_) = encoded(left), encoded(right)
    if more:  # long keys are ranked together
        n, m = left._length, right._length
        both = allocate(queue, n + m, left.dtype)
        copy(left, out=both._part(0, n), on=queue)
        copy(right, out=both._part(n, m), on=queue)
        words = one_word(queue, both)[0]
        sought, held = words._part(0, n), words._part(n, m)
    return sought, held, Lookup(queue, held, missing(right))


def _all_pairs(
    stages: Stages, matches: Vector, names: Vector, keeps_unmatched: bool
) -> tuple[Vector, Vector]:
    """`matches` and `names` name each key of the left and the right by one of its right positions."""
    queue, absent = stages.queue, names._length
    ordered, partners = copy(read_as(names, UINT32), on=queue), copy(counting(absent, dtype=UINT32), on=queue)
    sort_by_key(ordered, partners, on=queue)
    # The right positions for the name k are those from `bounds[k]` up to `bounds[k + 1]` in `partners`.
    bounds = lower_bound(ordered, counting(absent + 1, dtype=UINT32), on=queue)
    fewest = int(keeps_unmatched)

    def span(name: Any) -> Any:
        first = bounds[name]
        return (first, bounds[name + 1] - first) if name != absent else (absent, fewest)

    firsts, counts, starts = (allocate(queue, matches._length, INT64) for _ in range(3))
    copy(transformed(matches, span), out=Zipped(firsts, counts), on=queue)
    lefts, rights = stages.allocate(total_of(queue, counts), [INT64, INT64])
    find_owners(queue, counts, lefts, starts)
    shifts = copy(transformed(Zipped(firsts, starts), np.subtract), out=firsts, on=queue)

    def partner(row: Any, shift: Any) -> Any:
        return np.int64(partners[row + shift]) if row + shift != absent else absent

    copy(transformed(Zipped(counting(lefts._length), Permuted(shifts, lefts)), partner), out=rights, on=queue)
    return lefts, rights
