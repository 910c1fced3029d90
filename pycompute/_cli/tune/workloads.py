"""What each table is tuned on: a call, its data, and the same call in NumPy.

Every result is exact, so that it does not depend on the shape.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import pycompute as pc
from pycompute.runtime.kernels.tuning_file import Slot

_DTYPES = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64, 16: np.complex128}
_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)
_RUN = 16
_SHORT_SEGMENT = 100
_LONG_SEGMENT = 4096
_BINS = 256
_TOP = 1000


class Workload(NamedTuple):
    make: Callable[[int, int], tuple[Any, ...]]  # the inputs, from a length and an element size
    run: Callable[..., Any]  # takes the inputs, and then a copy of each that it may overwrite
    expect: Callable[..., Any]  # takes the inputs as arrays
    sorts: bool = False  # whether the copies must be fresh for every run
    sizes: tuple[int, ...] = (1, 2, 4, 8, 16)


def uses_doubles(slot: Slot) -> bool:
    return slot.size == 16 or slot == ("histogram", 8)


def _scrambled(i: Any) -> Any:
    bits = (np.uint64(i) + 1) * _MULTIPLIER
    bits = (bits ^ (bits >> 32)) * _MULTIPLIER
    bits = (bits ^ (bits >> 32)) * _MULTIPLIER
    return bits ^ (bits >> 32)


def _column(n: int, dtype: Any, value_at: Callable[[Any], Any]) -> Any:
    return pc.transform(pc.views.counting(n), value_at, dtype=dtype)


def _random(n: int, size: int) -> tuple[Any]:
    # Complex numbers are whole and small, so that their sums are exact in any order.
    return (_column(n, _DTYPES[size], _scrambled if size < 16 else lambda i: _scrambled(i) >> 44),)


def _fractions(n: int, size: int) -> tuple[Any]:
    return (_column(n, f"f{size}", lambda i: np.float32(_scrambled(i) >> 40) * np.float32(2**-24)),)


def _one_mark(n: int, size: int) -> tuple[Any]:
    place = n - 1 - n // 1000
    return (_column(n, _DTYPES[size], lambda i: i == place),)


def _sorted_halves(n: int, size: int) -> tuple[Any]:
    half = n // 2 + 1
    return (_column(n, _DTYPES[size], lambda i: np.uint64(i % half) * 4 + (_scrambled(i) >> 62)),)


def _pairs(n: int, size: int) -> tuple[Any, Any]:
    return *_random(n, min(size, 8)), _column(n, _DTYPES[size], lambda i: i)


def _runs(n: int, size: int) -> tuple[Any, Any]:
    key_size = 8 if size == 16 else 4
    return _column(n, _DTYPES[key_size], lambda i: i // _RUN), *_random(n, size - key_size)


def _segments(n: int, size: int) -> tuple[Any, Any]:
    """About half of the elements lie in short segments, and the rest in long ones."""
    count = n // 2 // _SHORT_SEGMENT + n // 2 // _LONG_SEGMENT

    def offset(i: Any) -> Any:
        start = np.maximum(i * _SHORT_SEGMENT, n - (count - i) * _LONG_SEGMENT)
        return start + np.int64(_scrambled(i) >> 58)

    return *_random(n, size), _column(count, np.int64, offset)


def _halves(x: Any) -> tuple[Any, Any]:
    return x[: len(x) // 2 + 1], x[len(x) // 2 + 1 :]


def _is_low(a: Any) -> Any:
    return np.uint32(a.real) & 1 == 0


def _sums_between(x: Any, offsets: Any) -> Any:
    return np.add.reduceat(x[: offsets[-1]], offsets[:-1], dtype=x.dtype)


def _sums_by_key(keys: Any, values: Any) -> tuple[Any, Any]:
    return keys[::_RUN], _sums_between(values, [*range(0, len(keys), _RUN), len(keys)])


def _sorted_between(x: Any, offsets: Any) -> Any:
    first, *segments, last = np.split(x, offsets)
    return np.concatenate([first, *map(np.sort, segments), last])


def _top(x: Any) -> tuple[Any, Any]:
    places = np.argsort(~x, kind="stable")[:_TOP]
    return x[places], places


WORKLOADS = {
    "copy": Workload(_random, lambda x, out: pc.transform(x, lambda a: a + 1, out=out), lambda x: x + 1),
    "reduce": Workload(_random, lambda x, _: pc.reduce(x), np.sum),
    "scan": Workload(
        _random, lambda x, out: pc.inclusive_scan(x, out=out), lambda x: np.cumsum(x, dtype=x.dtype)
    ),
    "select": Workload(_random, lambda x, out: pc.copy_if(x, _is_low, out=out), lambda x: x[_is_low(x)]),
    "radix_sort": Workload(_random, lambda _, x: pc.sort(x), np.sort, sorts=True, sizes=(1, 2, 4, 8)),
    "radix_sort_pairs": Workload(
        _pairs,
        lambda _, __, keys, values: pc.sort_by_key(keys, values),
        lambda keys, values: (np.sort(keys), values[np.argsort(keys, kind="stable")]),
        sorts=True,
    ),
    "reduce_by_key": Workload(
        _runs,
        lambda keys, values, *out: pc.reduce_by_key(keys, values, out=out),
        _sums_by_key,
        sizes=(8, 12, 16),
    ),
    "histogram": Workload(
        _fractions,
        lambda x, _: pc.histogram(x, _BINS, (0, 1))[0],
        lambda x: np.histogram(x, _BINS, (0, 1))[0],
        sizes=(4, 8),
    ),
    "find": Workload(_one_mark, lambda x, _: pc.find(x, 1), np.argmax),
    "extremes": Workload(_random, lambda x, _: pc.max_element(x), np.argmax, sizes=(1, 2, 4, 8)),
    "merge": Workload(
        _sorted_halves, lambda x, out: pc.merge(*_halves(x), out=out), np.sort, sizes=(4, 8, 16)
    ),
    "merge_sort": Workload(
        _random, lambda _, x: pc.sort(x, less=lambda a, b: a.real < b.real), np.sort, True, (4, 8, 16)
    ),
    "set_operation": Workload(
        _sorted_halves, lambda x, out: pc.set_union(*_halves(x), out=out), np.unique, sizes=(4, 8, 16)
    ),
    "segmented": Workload(
        _segments,
        lambda x, offsets, out, _: pc.segmented_reduce(x, offsets, out=out[: len(offsets) - 1]),
        _sums_between,
    ),
    "segmented_sort": Workload(
        _segments, lambda _, offsets, x, __: pc.segmented_sort(x, offsets), _sorted_between, True, (4, 8, 16)
    ),
    "radix_select": Workload(_random, lambda x, _: pc.top_k(x, _TOP), _top, sizes=(1, 2, 4, 8)),
}
