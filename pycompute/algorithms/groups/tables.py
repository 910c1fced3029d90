"""Aggregates in a table that is sized from a sample of the rows, and made again if the rest do not fit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute.algorithms.groups.words import SEED, as_signed
from pycompute.opencl import Queue
from pycompute.primitives.group_table import (
    DOUBLE_SUM,
    FLOAT_SUM,
    MAX64,
    MOST_ROWS,
    PIECE_BITS,
    TableShape,
    TableStatus,
    fill_table,
    read_table,
    sample_rows,
    table_kernels,
)
from pycompute.ranges.base import Range, as_integer
from pycompute.ranges.vector import Vector
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy

if TYPE_CHECKING:
    from pycompute.runtime.hints import On

SAMPLED_ROWS = 4096
# Beyond these a sort is quicker. A GPU's atomics are quick only within its cache. A CPU touches few
# of a slot's cells, so its limit is on the slots.
_LARGEST_TABLE = 32 << 20
_LARGEST_CHUNKED_TABLE, _MOST_CHUNKED_SLOTS = 128 << 20, 3 << 18
# A table of up to this many slots is used however few the rows are.
_SMALL_SLOTS = 1 << 14
# A CPU has room to make collisions rare. A GPU spends its local memory on copies of fewer slots.
_FEWEST_SLOTS, _FEWEST_CHUNKED_SLOTS = 16, 4096
_SLOTS_PER_GROUP = 2.2
_GROWTH = 4
# Direct indexing is worth this many times the slots.
_DIRECT_SLOTS = 4
# Exponents above the sample's greatest, and below the least that uniform values would give.
_MARGIN = 3
_WIDEST_RADIX = 16
# For each kind of float sum: the bits of the fraction, and the exponent of infinity.
_FORMATS = {FLOAT_SUM: (23, 255), DOUBLE_SUM: (52, 2047)}


class Column(NamedTuple):
    words: Range
    kind: int


def tabulate(queue: Queue, keys: Range, columns: list[Column]) -> tuple[Vector, list[Vector]] | None:
    """The distinct words of `keys` in order, and each column's totals. None if a sort should be used."""
    n, kinds = keys._length, tuple(column.kind for column in columns)
    needs_atomics64 = keys.dtype.itemsize == 8 or MAX64 in kinds
    if not 0 < n <= MOST_ROWS or (needs_atomics64 and not queue.device.supports("int64_atomics")):
        return None
    rows = keys, tuple(column.words for column in columns), kinds
    samples = _sample_groups(*rows, on=queue)._download().reshape(1 + len(kinds), -1)
    sizing = _Sizing(queue, n, keys.dtype.itemsize, kinds, samples)
    while choice := sizing.choose():
        shape, origin = choice
        words, cells, used, raw_status = _fill_groups(*rows, tuple(shape), origin, on=queue)
        status = TableStatus.of(raw_status._download())
        if not sizing.corrects(shape, status):
            groups = status.groups
            distinct, totals = _read_groups(
                *rows, (words, cells, used), tuple(shape), origin, groups, on=queue
            )
            return distinct, [totals._part(c * groups, groups) for c in range(len(kinds))]
    return None


class _Sizing:
    """What is known of the rows. None of it depends on the hash or on timing, so neither does the choice."""

    def __init__(self, queue: Queue, n: int, word_size: int, kinds: tuple[int, ...], samples: Any) -> None:
        self._word_size, self._kinds = word_size, kinds
        chunked, is_whole = choose_strategy(queue.device) == CHUNKED, samples.shape[1] == n
        largest = _LARGEST_CHUNKED_TABLE if chunked else _LARGEST_TABLE
        self._largest = min(largest, queue.context._shared.largest_buffer // 8)
        self._most_slots = max(min(n // 2, _MOST_CHUNKED_SLOTS) if chunked else n // 2, _SMALL_SLOTS)
        words = samples[0].astype(np.uint32 if word_size == 4 else np.uint64)
        words.sort()
        groups = min(_estimated_groups(words, is_whole), n)
        fewest = min(_FEWEST_CHUNKED_SLOTS if chunked else _FEWEST_SLOTS, 2 * n)
        self._slots = 1 << (max(int(groups * _SLOTS_PER_GROUP), fewest) - 1).bit_length()
        self._direct: tuple[int, int] | None = _around(int(words[0]), int(words[-1]), word_size)
        # A limb has room for the carries of n terms.
        term_bits = PIECE_BITS if DOUBLE_SUM in kinds else 24
        self._radix = min(63 - term_bits - (n - 1).bit_length(), _WIDEST_RADIX)
        below = (n // len(words)).bit_length() + _MARGIN
        self._windows = {
            c: _window(samples[1 + c], kind, below) for c, kind in enumerate(kinds) if kind in _FORMATS
        }

    def choose(self) -> tuple[TableShape, int] | None:
        """A table and its origin, unless it would be too large."""
        cells, lowest = [1] * len(self._kinds), [0] * len(self._kinds)
        for c, (low, high) in self._windows.items():
            # The window ends at the top of a limb, so that most values share that one.
            pieces = PIECE_BITS * (self._kinds[c] == DOUBLE_SUM)
            limbs = -(-(high + 1 + pieces - low) // self._radix)
            cells[c], lowest[c] = 1 + limbs, max(high + 1 + pieces - limbs * self._radix, 1)
        sums = self._radix, tuple(cells), tuple(lowest)
        most = min(self._largest // (self._word_size + 8 * sum(cells)), self._most_slots)
        if self._direct and self._direct[1] <= min(_DIRECT_SLOTS * self._slots, most):
            return TableShape(self._direct[1], 0, 0, *sums), as_signed(self._direct[0])
        slots = self._slots
        return (
            (TableShape(slots, slots.bit_length() - 1, slots * 5 // 8, *sums), SEED)
            if slots <= most
            else None
        )

    def corrects(self, shape: TableShape, status: TableStatus) -> bool:
        """Whether some rows did not fit this table. The next choice then has room for more."""
        if status.claimed > shape.most_keys:
            if shape.bits:
                self._slots *= _GROWTH
            else:
                self._direct = None
            return True
        for c, (low, high) in self._windows.items():
            if missed := status.missed[c]:
                self._windows[c] = min(low, missed[0]), max(high, missed[1])
        return any(status.missed)


def _estimated_groups(words: Any, is_whole: bool) -> int:
    """Chao's estimate from a sorted sample: the keys seen once and twice tell how many are unseen."""
    # A key that occurs c times has c - k equal pairs at a distance of k.
    runs = [int(np.count_nonzero(words[k:] == words[:-k])) for k in (1, 2, 3)]
    seen, twice, thrice = len(words) - runs[0], runs[0] - runs[1], runs[1] - runs[2]
    return seen if is_whole else seen + (seen - twice) ** 2 // (2 * (twice - thrice + 1))


def _around(low: int, high: int, word_size: int) -> tuple[int, int]:
    """The origin and the slots of a table for these words and their near neighbours."""
    margin, end = (high - low) // 16 + 1, 1 << 8 * word_size
    slots = high - low + 1 + 2 * margin
    # Few sizes make few plans.
    step = 1 << max(slots.bit_length() - 4, 0)
    slots = min(-(-slots // step) * step, end)
    return min(max(low - margin, 0), end - slots), slots


def _window(bits: Any, kind: int, below: int) -> tuple[int, int]:
    """The least and the greatest biased exponent to expect of the floats with this sample."""
    fraction, infinite = _FORMATS[kind]
    magnitudes, infinity = bits & (infinite + 1 << fraction) - 1, infinite << fraction
    least, greatest = int(magnitudes.min()), int(magnitudes.max())
    if not least or greatest >= infinity:
        magnitudes = magnitudes[(magnitudes > 0) & (magnitudes < infinity)]
        if not len(magnitudes):
            return infinite // 2, infinite // 2
        least, greatest = int(magnitudes.min()), int(magnitudes.max())
    low, high = least >> fraction, greatest >> fraction
    return max(low - below, 1), high + _MARGIN


def _kernels(call: Call, keys: Range, columns: tuple[Range, ...], kinds: tuple[int, ...]) -> Kernels:
    return table_kernels(call, call.read(keys), tuple(map(call.read, columns)), kinds)


@algorithm
def _sample_groups(
    keys: Range, columns: tuple[Range, ...], kinds: tuple[int, ...], *, on: On = None
) -> Vector:
    n = keys._length
    with Call(on, None, (keys, *columns)) as call:
        return sample_rows(call, _kernels(call, keys, columns, kinds), n, min(n, SAMPLED_ROWS), len(kinds))


@algorithm
def _fill_groups(
    keys: Range, columns: tuple[Range, ...], kinds: tuple[int, ...], shape: Any, start: int, *, on: On = None
) -> tuple[Vector, Vector, Vector, Vector]:
    with Call(on, None, (keys, *columns)) as call:
        kernels = _kernels(call, keys, columns, kinds)
        return fill_table(call, kernels, keys, TableShape(*shape), as_integer(start, "start"))


@algorithm
def _read_groups(
    keys: Range,
    columns: tuple[Range, ...],
    kinds: tuple[int, ...],
    table: tuple[Range, ...],
    shape: Any,
    start: int,
    n: int,
    *,
    on: On = None,
) -> tuple[Vector, Vector]:
    with Call(on, None, (keys, *columns, *table)) as call:
        bound = call.read(table[0]), call.read(table[1]), call.update(table[2])
        kernels = _kernels(call, keys, columns, kinds)
        return read_table(
            call, kernels, bound, TableShape(*shape), as_integer(start, "start"), as_integer(n, "n")
        )
