"""Chooses a table for the groups from a sample of the rows, and another if the rest do not fit."""

from __future__ import annotations

from pycompute.algorithms.groups.lookups import extent
from pycompute.algorithms.groups.words import SEED, as_signed, encoded
from pycompute.opencl import Device, Queue
from pycompute.primitives.common import divide_up, round_up
from pycompute.primitives.group_table.buckets import MOST_SLICES
from pycompute.primitives.group_table.cells import (
    DOUBLE_SUM,
    FLOAT_SUM,
    MOST_SPARE_LIMBS,
    PIECE_BITS,
    TableShape,
    TableStatus,
    cached_slots,
    sliced_slots,
)
from pycompute.primitives.group_table.sample import Sample
from pycompute.ranges.base import Range
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy

# Beyond these sizes a sort is quicker. A GPU's atomics are quick only within its cache. A CPU touches few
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
# From this many rows on, a GPU has methods for long direct tables, which may take about a sort's memory.
_MANY_ROWS, _TABLE_BYTES_PER_ROW = 1 << 22, 16
# The rows are read again for each of a few slices, and partitioned for more. Only NVIDIA's tiles are known to
# be long enough for very many.
_MOST_REREAD_SLICES, _MOST_UNTUNED_SLICES = 2, 256
# Shares of the sample, as divisors.
_BIN_SHARE = 64  # keys are skewed if one bin has more than this
_SCATTERED_SHARE = 4  # keys are clustered if less than this are far from the next row's
_TINY_SHARE = 4  # slices are used only if at most this many floats are tiny
# Skewed keys may reach any slot at any time, so the cells that they update must fit the device's cache.
_LARGE_CACHE_BYTES = 40 << 20
# If more than this share of skewed keys occur once, a direct table may have a slot for so many rows.
_RARE_SHARE, _ROWS_PER_FREE_SLOT = 4, 3
# For each kind of float sum, the biased exponent of 1.
_BIASES = {FLOAT_SUM: 127, DOUBLE_SUM: 1023}


class Sizing:
    """What is known of the rows. None of it depends on the hash or on timing, so neither does the choice."""

    def __init__(
        self, queue: Queue, keys: Range, word_size: int, kinds: tuple[int, ...], sample: Sample, count: int
    ) -> None:
        """The sample is of `count` rows."""
        self._queue, self._keys, self._word_size, self._kinds = queue, keys, word_size, kinds
        n, chunked = keys._length, choose_strategy(queue.device) == CHUNKED
        largest = _LARGEST_CHUNKED_TABLE if chunked else _LARGEST_TABLE
        self._largest = min(largest, queue.context._shared.largest_buffer // 8)
        self._most_slots = max(min(n // 2, _MOST_CHUNKED_SLOTS) if chunked else n // 2, _SMALL_SLOTS)
        groups = sample.seen[0] if count == n else min(_estimated_groups(*sample.seen), n)
        fewest = min(_FEWEST_CHUNKED_SLOTS if chunked else _FEWEST_SLOTS, 2 * n)
        self._slots = 1 << (max(int(groups * _SLOTS_PER_GROUP), fewest) - 1).bit_length()
        self._direct: tuple[int, int] | None = _around(sample.least, sample.greatest, word_size)
        self._is_guess = True  # whether the direct table's span is the sample's
        is_skewed = sample.fullest_bin * _BIN_SHARE > count
        is_clustered = (count - sample.clustered) * _SCATTERED_SHARE < count
        is_even = not (is_skewed or is_clustered) and sample.tiny * _TINY_SHARE <= count
        has_many_rows = not chunked and n >= _MANY_ROWS
        self._can_slice = has_many_rows and is_even and bool(kinds)
        # The slots of a direct table without slices that may exceed the usual limit.
        self._long_slots = n if has_many_rows and is_clustered else 0
        if has_many_rows and is_skewed and not is_clustered and _has_large_cache(queue.device):
            self._long_slots = _LARGE_CACHE_BYTES // (8 * max(len(kinds) + kinds.count(DOUBLE_SUM), 1))
        # Beside common keys, rare ones are far more than the estimate.
        has_tail = is_skewed and (sample.seen[0] - sample.seen[1]) * _RARE_SHARE > count
        self._free_slots = n // _ROWS_PER_FREE_SLOT if has_many_rows and has_tail else 0
        self._radix = _radix(kinds, n)
        below = (n // count).bit_length() + _MARGIN
        self._windows = {
            c: _window(sample.exponents[c], kind, below) for c, kind in enumerate(kinds) if kind in _BIASES
        }
        self._spare = [0] * len(kinds)

    def choose(self) -> tuple[TableShape, int] | None:
        """A table and its origin, unless it would be too large."""
        cells, lowest = [1] * len(self._kinds), [0] * len(self._kinds)
        for c, (low, high) in self._windows.items():
            # The window ends at the top of a limb, so that most values share one.
            pieces = PIECE_BITS * (self._kinds[c] == DOUBLE_SUM)
            limbs = divide_up(high + 1 + pieces - low, self._radix)
            cells[c], lowest[c] = 1 + limbs, max(high + 1 + pieces - limbs * self._radix, 1)
        sums = self._radix, tuple(cells), tuple(lowest)
        slot_bytes = self._word_size + 8 * sum(cells)
        most = min(self._largest // slot_bytes, self._most_slots)
        if self._direct is None and self._is_guess and self._slots > _SMALL_SLOTS:
            least, greatest = extent(self._queue, encoded(self._keys)[0])
            self._direct, self._is_guess = _around(least, greatest, self._word_size), False
        if self._direct and self._direct[1] <= max(_DIRECT_SLOTS * self._slots, self._free_slots):
            origin, slots = self._direct
            slices = self._slices(slots, cells) if self._can_slice else 0
            if slots <= most or ((slices or slots <= self._long_slots) and self._has_room(slots, slot_bytes)):
                slicing = (slices, slices > _MOST_REREAD_SLICES, tuple(self._spare)) if slices else ()
                return TableShape(slots, 0, 0, *sums, *slicing), as_signed(origin)
        slots = self._slots
        return (
            (TableShape(slots, slots.bit_length() - 1, slots * 5 // 8, *sums), SEED)
            if slots <= most
            else None
        )

    def _slices(self, slots: int, cells: list[int]) -> int:
        """Of a direct table, or 0 if it needs none or too many."""
        device = self._queue.device
        size = sliced_slots(device, self._kinds)
        if not size or slots < cached_slots(device, cells):
            return 0
        slices = divide_up(slots, size)
        return slices if slices <= (MOST_SLICES if device._nvidia_capability else _MOST_UNTUNED_SLICES) else 0

    def _has_room(self, slots: int, slot_bytes: int) -> bool:
        largest = min(self._keys._length * _TABLE_BYTES_PER_ROW, self._queue.context._shared.largest_buffer)
        return slots <= self._most_slots and slots * slot_bytes <= largest

    def corrects(self, shape: TableShape, status: TableStatus) -> bool:
        """Whether some rows did not fit this table. The next choice then has room for more."""
        if status.claimed > shape.most_keys:
            if shape.bits:
                self._slots *= _GROWTH
            else:
                self._direct = None
            return True
        for c, (low, high) in status.missed.items():
            least, greatest = self._windows[c]
            # The window rises by whole limbs, so that most values still share one.
            limbs = max(divide_up(high - greatest, self._radix), 0)
            self._windows[c] = min(low, least), greatest + limbs * self._radix
            self._spare[c] += limbs
            self._can_slice &= self._spare[c] <= MOST_SPARE_LIMBS
        return bool(status.missed)


def _has_large_cache(device: Device) -> bool:
    """OpenCL does not give the size of a GPU's last cache. It is large in the A100, and from Ada on."""
    return device._nvidia_capability == 80 or device._nvidia_capability >= 89


def _radix(kinds: tuple[int, ...], n: int) -> int:
    """A limb has room for the carries of n terms."""
    term_bits = PIECE_BITS if DOUBLE_SUM in kinds else 24
    return min(63 - term_bits - (n - 1).bit_length(), _WIDEST_RADIX)


def top_binades(kinds: tuple[int, ...], n: int) -> int:
    """How many exponents, from the sample's greatest down, share the top limb."""
    return _radix(kinds, n) - _MARGIN


def _estimated_groups(seen: int, twice: int, thrice: int) -> int:
    """Chao's estimate: the keys seen just once and just twice tell how many are unseen."""
    return seen + (seen - twice) ** 2 // (2 * (twice - thrice + 1))


def _around(low: int, high: int, word_size: int) -> tuple[int, int]:
    """The origin and the slots of a table for these words and their near neighbours."""
    margin, end = (high - low) // 16 + 1, 1 << 8 * word_size
    slots = high - low + 1 + 2 * margin
    # Few sizes make few plans.
    step = 1 << max(slots.bit_length() - 4, 0)
    slots = min(round_up(slots, step), end)
    return min(max(low - margin, 0), end - slots), slots


def _window(exponents: tuple[int, int] | None, kind: int, below: int) -> tuple[int, int]:
    """The least and the greatest biased exponent to expect of floats whose sample has these."""
    if exponents is None:
        return _BIASES[kind], _BIASES[kind]
    return max(exponents[0] - below, 1), exponents[1] + _MARGIN
