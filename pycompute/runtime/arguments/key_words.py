"""Keys as unsigned integers of the same order, in traced functions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import DType
from pycompute.compiler.lowering.expressions import c_expression

WORD_BYTES = 8


def reinterpreted(value: Any, dtype: DType) -> Any:
    """The scalar of the same size and bits."""
    return value if value.dtype == dtype else c_expression("as_{T}({0})", dtype, value)


def sign_bit(unsigned: DType) -> Any:
    return unsigned.type(1 << (8 * unsigned.itemsize - 1))


def to_word(value: Any, signed_zeros: bool = False) -> Any:
    """An unsigned integer of the same size and order. NaN and NaT are all ones."""
    kind, unsigned = value.dtype.kind, np.dtype(f"u{value.dtype.itemsize}")
    bits, sign = reinterpreted(value, unsigned), sign_bit(unsigned)
    if kind in "bu":
        return bits
    if kind == "i":
        return bits ^ sign
    if kind in "mM":
        return (bits ^ sign) - unsigned.type(1)
    magnitude, infinity = bits & ~sign, np.array(np.inf, value.dtype).view(unsigned)[()]
    below = ~bits if signed_zeros else sign - magnitude
    return np.where(magnitude > infinity, ~unsigned.type(0), np.where(bits >= sign, below, bits | sign))


def concatenated(digits: Sequence[Any]) -> list[Any]:
    """The words of the number that has these unsigned integers as its digits, the last word first."""
    low = sum(digit.dtype.itemsize for digit in digits)
    word = np.dtype(f"u{min(1 << (low - 1).bit_length(), WORD_BYTES)}")
    shares: list[list[Any]] = [[] for _ in range(0, low, WORD_BYTES)]
    for digit in digits:
        low -= digit.dtype.itemsize
        place, shift = divmod(low, WORD_BYTES)
        shares[place].append(digit.astype(word) << word.type(8 * shift))
        if shift + digit.dtype.itemsize > WORD_BYTES:
            shares[place + 1].append(digit.astype(word) >> word.type(8 * (WORD_BYTES - shift)))
    return [reduce(or_, each) for each in shares]
