"""Groups keys on one device, in a table where that serves and else by a sort."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pycompute.algorithms.elementwise import copy
from pycompute.algorithms.folds.by_key import reduce_by_key, run_length_encode
from pycompute.algorithms.groups.lookups import Lookup
from pycompute.algorithms.groups.tables import Column, tabulate
from pycompute.algorithms.groups.words import (
    UINT32,
    decoded,
    encoded,
    from_word,
    mapped,
    word_type,
)
from pycompute.algorithms.indexed import gather
from pycompute.algorithms.ordered.sorting import sort, sort_by_key
from pycompute.algorithms.selection import unique_copy
from pycompute.compiler import bind_operator
from pycompute.compiler.dtypes import FLOAT32, FLOAT64, INT64, UINT64, DType
from pycompute.opencl import Queue
from pycompute.primitives.group_table import (
    COUNT,
    DOUBLE_SUM,
    FLOAT_SUM,
    INTEGER_SUM,
    MAX32,
    MAX64,
    MOST_COLUMNS,
)
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Permuted, Zipped, read_as
from pycompute.ranges.makers import constant, counting, discarding, transformed
from pycompute.ranges.vector import Vector
from pycompute.runtime.arguments.key_words import reinterpreted, to_word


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


def ranked(queue: Queue, words: Range) -> tuple[Vector, Vector]:
    """Each word's position among the distinct words, and those in ascending order."""
    distinct = stored(queue, grouped(queue, words, [])[0])
    return Lookup(queue, distinct).positions(words), distinct


def grouped(queue: Queue, keys: Range, folds: Sequence[Terms]) -> tuple[Range, list[Range]]:
    """The distinct keys in ascending order, and each fold for them. Any of these may be a view."""
    words, keys_of = one_word(queue, keys)
    if found := _by_table(queue, words, folds):
        return keys_of(found[0]), found[1]
    if keys.dtype.kind in "biu":  # these need no decoding
        return _by_sort(queue, keys, folds)
    distinct, totals = _by_sort(queue, words, folds)
    return keys_of(distinct), totals


def stored(queue: Queue, source: Range) -> Vector:
    return source if isinstance(source, Vector) else copy(source, on=queue)


def _by_table(queue: Queue, words: Range, folds: Sequence[Terms]) -> tuple[Range, list[Range]] | None:
    forms = [form for each in folds if (form := _as_column(each, words._length))]
    if len(forms) < len(folds):
        return None
    totals: list[Vector] = []
    for first in range(0, len(forms) or 1, MOST_COLUMNS):
        found = tabulate(queue, words, [column for column, _ in forms[first : first + MOST_COLUMNS]])
        if not found:
            return None
        distinct = found[0]
        totals += found[1]
    return distinct, [mapped(total, *decoding) for total, (_, decoding) in zip(totals, forms, strict=True)]


def _as_column(terms: Terms, n: int) -> tuple[Column, tuple[Any, ...]] | None:
    """The column for a fold that a table can do, and the arguments of `mapped` for its totals."""
    if terms.values is None:
        return Column(constant(n, 1, UINT32), COUNT), (_from_bits, INT64)
    values, dtype = terms.values, terms.values.dtype
    builtin = bind_operator(terms.op, dtype, dtype)._code.builtin
    if builtin == "add" and dtype.kind in "iu":
        return Column(values, INTEGER_SUM), (_from_bits, dtype)
    if builtin == "add" and dtype in (FLOAT32, FLOAT64):
        bits = mapped(values, reinterpreted, word_type(dtype.itemsize))
        return Column(bits, FLOAT_SUM if dtype == FLOAT32 else DOUBLE_SUM), (_from_bits, dtype)
    if builtin in ("minimum", "maximum") and dtype.kind in "biufmM":
        least = builtin == "minimum"
        column = Column(mapped(values, _to_rank, least), MAX64 if dtype.itemsize == 8 else MAX32)
        return column, (_from_rank, dtype, least)
    return None


def _from_bits(word: Any, dtype: DType) -> Any:
    return reinterpreted(word.astype(f"u{dtype.itemsize}"), dtype)


def _reversed(word: Any, dtype: DType) -> Any:
    """The word in the opposite order, but a NaN's stays the greatest. This is its own inverse."""
    return ~word - word.dtype.type(1) if dtype.kind in "fmM" else ~word


def _to_rank(value: Any, least: bool) -> Any:
    word = to_word(value, signed_zeros=True)
    return (_reversed(word, value.dtype) if least else word).astype(word_type(value.dtype.itemsize))


def _from_rank(word: Any, dtype: DType, least: bool) -> Any:
    word = word.astype(f"u{dtype.itemsize}")
    return from_word(_reversed(word, dtype) if least else word, dtype, signed_zeros=True)


def _by_sort(queue: Queue, keys: Range, folds: Sequence[Terms]) -> tuple[Range, list[Range]]:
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
