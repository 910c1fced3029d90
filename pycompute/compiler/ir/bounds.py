"""The least and greatest value of each integer, which spare it checks and let a counter take 32 bits."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from pycompute.compiler.dtypes import DType
from pycompute.compiler.ir.code import Bounds

# The bound of a value that starts within 2**61 and changes only by small steps. It stays the bound after
# such a step, since no work-item lives for the 2**51 steps that would pass it.
_COUNTER = 2**62 + 1
_SMALL_STEP = 2**10


@lru_cache(maxsize=64)
def of_type(dtype: DType) -> Bounds | None:
    if dtype.kind not in "iu":
        return (0, 1) if dtype.kind == "b" else None
    limits = np.iinfo(dtype)
    return limits.min, limits.max


def within(inner: Bounds | None, outer: Bounds | None) -> bool:
    return inner is not None and outer is not None and outer[0] <= inner[0] and inner[1] <= outer[1]


def union(all_bounds: Sequence[Bounds]) -> Bounds:
    return min(low for low, _ in all_bounds), max(high for _, high in all_bounds)


def widened(bounds: Bounds) -> Bounds:
    """Wider bounds from a short list, so that a loop's variables settle in a few rounds."""
    low, high = bounds
    return (
        0 if low >= 0 else -_COUNTER if low >= -(2**61) or low == -_COUNTER else -(2**63),
        _COUNTER if high <= 2**61 or high == _COUNTER else 2**63 - 1,
    )


def exact(name: str, operands: Sequence[Bounds | None]) -> Bounds | None:
    """The bounds of an operation's result before it wraps, if they are known."""
    known = [each for each in operands if each is not None]
    if not known or len(known) != len(operands):
        return None
    a, b = known[0], known[-1]
    if name in ("cast", "copy", "positive"):
        return a
    if name in ("select", "where"):
        return union(known[1:])
    if name == "negative":
        return -a[1], -a[0]
    if name in ("add", "subtract"):
        b = b if name == "add" else (-b[1], -b[0])
        return _sum(a[0], b[0]), _sum(a[1], b[1])
    if name in ("multiply", "square"):
        corners = [x * y for x, y in product(a, b)]
        return min(corners), max(corners)
    if name in ("minimum", "maximum"):
        pick = min if name == "minimum" else max
        return pick(a[0], b[0]), pick(a[1], b[1])
    if name == "absolute":
        return 0, max(-a[0], a[1])
    if name == "position":
        return 0, max(b[1] - 1, 0)
    if name == "bitwise_and" and max(a[0], b[0]) >= 0:
        return 0, min(high for low, high in (a, b) if low >= 0)
    if name in ("bitwise_or", "bitwise_xor") and min(a[0], b[0]) >= 0:
        return 0, (1 << max(a[1], b[1]).bit_length()) - 1
    if name == "remainder":
        return min(b[0] + 1, 0), max(b[1] - 1, 0)
    if name == "floor_divide":
        most = max(-a[0], a[1])
        return (min(a[0], 0) // max(b[0], 1), max(a[1], 0) // max(b[0], 1)) if b[0] >= 0 else (-most, most)
    if name == "right_shift":
        least = min(max(b[0], 0), 64)
        return min(a[0], 0) >> least, max(a[1], 0) >> least
    if name == "left_shift" and b[0] >= 0 and b[1] < 64:
        return min(a[0], 0) << b[1], max(a[1], 0) << b[1]
    return None


def _sum(a: int, b: int) -> int:
    small, large = sorted((a, b), key=abs)
    return large if abs(large) == _COUNTER and abs(small) <= _SMALL_STEP else a + b
