"""Groups keys on one device, in a table where that serves and else by a sort."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pycompute.algorithms.elementwise import copy
from pycompute.algorithms.folds.by_key import reduce_by_key, run_length_encode
from pycompute.algorithms.groups.aggregates import Result
from pycompute.algorithms.groups.columns import COUNTS, column_for
from pycompute.algorithms.groups.lookups import Lookup
from pycompute.algorithms.groups.tables import tabulator
from pycompute.algorithms.groups.words import UINT32, decoded, encoded, has_one_word
from pycompute.algorithms.indexed import gather
from pycompute.algorithms.ordered.sorting import sort, sort_by_key
from pycompute.algorithms.selection import unique_copy
from pycompute.compiler.dtypes import INT64, UINT64
from pycompute.opencl import Queue
from pycompute.primitives.group_table.cells import MOST_COLUMNS
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Permuted, Zipped, read_as
from pycompute.ranges.makers import counting, discarding, transformed
from pycompute.ranges.vector import Vector


class Terms(NamedTuple):
    """Values to fold by `op` in their own type. Without `op`, the rows are counted."""

    values: Range | None = None
    op: Any = None


def one_word(queue: Queue, keys: Range) -> tuple[Range, Callable[[Range], Range]]:
    """A word for each key, in the keys' order, and the function that gives the keys of such words."""
    word, *others = encoded(keys)
    steps = []
    # Two words become one: the pair of their ranks.
    for other in others:
        (high, highs), (low, lows) = ranked(queue, word), ranked(queue, other)
        word = copy(_pair(high, low, lows._length), on=queue)
        steps.append((highs, lows))

    def keys_of(words: Range) -> Range:
        parts: list[Range] = []
        for highs, lows in reversed(steps):
            high, low = _unpaired(words, max(lows._length, 1))
            words, parts = copy(Permuted(highs, high), on=queue), [Permuted(lows, low), *parts]
        return decoded(Zipped(words, *parts) if parts else words, keys.dtype)

    return word, keys_of


def _pair(high: Range, low: Range, lows: int) -> Range:
    base = np.uint64(lows)
    return transformed(Zipped(read_as(high, UINT64), read_as(low, UINT64)), lambda a, b: a * base + b)


def _unpaired(words: Range, lows: int) -> tuple[Range, Range]:
    base = np.uint64(lows)
    return transformed(words, lambda word: word // base), transformed(words, lambda word: word % base)


def ranked(queue: Queue, keys: Range) -> tuple[Vector, Vector]:
    """Each key's position among the distinct keys, and those in ascending order."""
    if not has_one_word(keys.dtype):
        words, keys_of = one_word(queue, keys)
        codes, distinct = ranked(queue, words)
        return codes, stored(queue, keys_of(distinct))
    distinct = grouped(queue, keys, [])[0]
    return Lookup(queue, encoded(distinct)[0]).positions(encoded(keys)[0]), distinct


def grouped(
    queue: Queue, keys: Range, folds: Sequence[Terms], wanted: tuple[Result, ...] | None = None
) -> tuple[Vector, list[Vector]]:
    """The distinct keys in ascending order, and the `wanted` results for them, or else each fold."""
    if not has_one_word(keys.dtype):
        words, keys_of = one_word(queue, keys)
        distinct, results = grouped(queue, words, folds, wanted)
        return stored(queue, keys_of(distinct)), results
    if wanted is None:
        wanted = tuple(Result(k, INT64 if v is None else v.dtype) for k, (v, _) in enumerate(folds))
    columns = tuple(COUNTS if values is None else column_for(op, values.dtype) for values, op in folds)
    sources = tuple(each.values for each in folds)
    if None not in columns and len(columns) <= MOST_COLUMNS:
        if found := tabulator(keys.dtype, columns, wanted).run(queue, keys, sources):
            return found
    elif None not in columns and (found := _by_tables(queue, keys, columns, sources)):
        return found[0], _stored_results(queue, found[1], wanted)
    if keys.dtype.kind in "biu":  # these need no decoding
        distinct, totals = _by_sort(queue, keys, folds)
    else:
        words, totals = _by_sort(queue, encoded(keys)[0], folds)
        distinct = stored(queue, decoded(words, keys.dtype))
    return distinct, _stored_results(queue, totals, wanted)


def stored(queue: Queue, source: Range) -> Vector:
    return source if isinstance(source, Vector) else copy(source, on=queue)


def _stored_results(queue: Queue, totals: Sequence[Vector], wanted: tuple[Result, ...]) -> list[Vector]:
    results: list[Vector] = []
    for each in wanted:
        view = each.view(totals)
        is_shared = any(view is other for other in results)
        results.append(copy(view, on=queue) if is_shared else stored(queue, view))
    return results


def _by_tables(
    queue: Queue, keys: Range, columns: tuple[Any, ...], sources: tuple[Range | None, ...]
) -> tuple[Vector, list[Vector]] | None:
    """For more columns than one table takes."""
    totals: list[Vector] = []
    for first in range(0, len(columns), MOST_COLUMNS):
        part = slice(first, first + MOST_COLUMNS)
        wanted = tuple(Result(k, each.dtype) for k, each in enumerate(columns[part]))
        found = tabulator(keys.dtype, columns[part], wanted).run(queue, keys, sources[part])
        if not found:
            return None
        distinct = found[0]
        totals += found[1]
    return distinct, totals


def _by_sort(queue: Queue, keys: Range, folds: Sequence[Terms]) -> tuple[Vector, list[Vector]]:
    """The sort is stable, so an operator need not commute."""
    n, keys = keys._length, copy(keys, on=queue)
    columns = {id(each.values): each.values for each in folds if each.values is not None}
    moved: Any = None  # the one column in order, or else the rows' positions
    if len(columns) == 1:
        moved = sort_by_key(keys, copy(*columns.values(), on=queue), on=queue)[1]
    elif columns:
        positions = counting(n, dtype=UINT32 if n <= 1 << 32 else INT64)
        moved = sort_by_key(keys, copy(positions, on=queue), on=queue)[1]
    else:
        sort(keys, on=queue)
    distinct, totals = None, []
    for values, op in folds:
        out = (None if distinct is None else discarding(n, keys.dtype), None)
        if values is None:
            found, total = run_length_encode(keys, out=out, on=queue)
        else:
            in_order = moved if len(columns) == 1 else gather(values, moved, mode="clip", on=queue)
            found, total = reduce_by_key(keys, in_order, op, dtype=values.dtype, out=out, on=queue)
        distinct = found if distinct is None else distinct
        totals.append(total)
    return unique_copy(keys, on=queue) if distinct is None else distinct, totals
