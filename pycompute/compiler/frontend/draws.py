"""Random numbers that depend only on a key and an integer, for traced values and NumPy's alike."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import FLOAT32, FLOAT64, DType
from pycompute.compiler.frontend.stand_ins import cast, dtype_of
from pycompute.compiler.frontend.values.numbers import kind_of, operand
from pycompute.errors import InvalidTypeError

_BITS, _UNIFORM, _NORMAL = range(3)


class KeyedDraws:
    """Each draw is a block of Philox4x32-10, whose counter holds the integer and the kind of draw."""

    def __init__(self, stream: object, *key: Any) -> None:
        self._key = key

    def _held(self) -> tuple[()]:
        return ()

    def bits(self, i: Any) -> Any:
        return self._block(i, _BITS)[0]

    def random(self, i: Any, dtype: Any = FLOAT64) -> Any:
        words = self._block(i, _UNIFORM)
        return _fraction(words[0], words[1], _float_type(dtype))

    def normal(self, i: Any, dtype: Any = FLOAT64) -> Any:
        """By Box and Muller's transform."""
        words, dtype = self._block(i, _NORMAL), _float_type(dtype)
        radius = np.sqrt(-2 * np.log(1 - _fraction(words[0], words[1], dtype)))
        return radius * np.cos(2 * math.pi * _fraction(words[2], words[3], dtype))

    def _block(self, i: Any, kind: int) -> list[Any]:
        i = i if type(i) is np.ndarray else operand(i)
        if (i.dtype.kind if type(i) is np.ndarray else kind_of(i)) not in "iu":
            raise InvalidTypeError("a stream takes an integer, such as the element's position")
        wide = cast(i, np.uint64)
        low, high = cast(wide, np.uint32), cast(wide >> 32, np.uint32)
        zero = low & 0
        a, b, c, d = low, high, zero | kind, zero
        # Through `zero` the key's rounds are the device's arithmetic, and not the host's at each call.
        first, second = (zero ^ word for word in self._key)
        with np.errstate(over="ignore"):
            for _ in range(10):
                left, right = cast(a, np.uint64) * 0xD2511F53, cast(c, np.uint64) * 0xCD9E8D57
                a, b = cast(right >> 32, np.uint32) ^ b ^ first, cast(right, np.uint32)
                c, d = cast(left >> 32, np.uint32) ^ d ^ second, cast(left, np.uint32)
                first, second = first + 0x9E3779B9, second + 0xBB67AE85
        return [a, b, c, d]


def _float_type(dtype_like: Any) -> DType:
    dtype = dtype_of(dtype_like)
    if dtype not in (FLOAT32, FLOAT64):
        raise InvalidTypeError(f"a stream draws float32 or float64, not {dtype}")
    return dtype


def _fraction(high: Any, low: Any, dtype: DType) -> Any:
    if dtype == FLOAT32:
        return cast(high >> 8, dtype) * 2.0**-24
    return cast(cast(high, np.uint64) << 20 | low >> 12, dtype) * 2.0**-52
