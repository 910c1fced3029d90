"""Keys as unsigned words of 32 or 64 bits, which are equal and ordered as the keys are."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import lru_cache, reduce
from operator import or_
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler import Function
from pycompute.compiler.dtypes import BOOL, UINT64, DType, members
from pycompute.compiler.frontend.values.structs import assemble, parts
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Transformed
from pycompute.ranges.makers import constant
from pycompute.runtime.arguments.key_words import reinterpreted, sign_bit, to_word

UINT32 = np.dtype(np.uint32)
# No result depends on the hash, so each process has its own. Keys then cannot be chosen to collide.
SEED = int.from_bytes(os.urandom(7))
_KEPT = 512


def word_type(nbytes: int) -> DType:
    return UINT32 if nbytes <= 4 else UINT64


def from_word(word: Any, dtype: DType, signed_zeros: bool = False) -> Any:
    """The inverse of `to_word`, which takes the low bits of a wider word."""
    unsigned = np.dtype(f"u{dtype.itemsize}")
    bits, sign = word.astype(unsigned), sign_bit(unsigned)
    if dtype.kind == "i":
        bits = bits ^ sign
    elif dtype.kind in "mM":
        bits = (bits + unsigned.type(1)) ^ sign
    elif dtype.kind == "f":
        number = np.where(bits >= sign, bits ^ sign, ~bits if signed_zeros else (sign - bits) | sign)
        bits = np.where(~bits == 0, np.array(np.nan, dtype).view(unsigned)[()], number)
    return reinterpreted(bits, dtype)


def _scalar_types(dtype: DType) -> list[DType]:
    return [each for part in members(dtype) for each in _scalar_types(part)] or [dtype]


def _scalars(value: Any) -> list[Any]:
    if value.dtype.kind == "c":
        # Every complex NaN is the same key.
        real, imag = value.real, value.imag
        is_nan, nan = np.isnan(real) | np.isnan(imag), real.dtype.type(np.nan)
        return [np.where(is_nan, nan, real), np.where(is_nan, nan, imag)]
    return [each for part in parts(value) for each in _scalars(part)] if members(value.dtype) else [value]


def _assembled(dtype: DType, scalars: Iterator[Any]) -> Any:
    values = [_assembled(part, scalars) for part in members(dtype)]
    return assemble(dtype, values) if values else next(scalars)


@lru_cache(maxsize=_KEPT)
def _packing(dtype: DType) -> tuple[tuple[int, ...], ...]:
    """For each word of a key, the sizes of the scalars in it, from its top."""
    words: list[list[int]] = [[]]
    for scalar in _scalar_types(dtype):
        if sum(words[-1]) + scalar.itemsize > 8:
            words.append([])
        words[-1].append(scalar.itemsize)
    return tuple(map(tuple, words))


def _encode(key: Any, place: int) -> Any:
    packing = _packing(key.dtype)
    first, sizes = sum(map(len, packing[:place])), packing[place]
    dtype = word_type(sum(sizes))
    word, *others = (to_word(each).astype(dtype) for each in _scalars(key)[first : first + len(sizes)])
    for other, size in zip(others, sizes[1:], strict=True):
        word = word << dtype.type(8 * size) | other
    return word


def key_of(words: Any, dtype: DType) -> Any:
    packing, types = _packing(dtype), iter(_scalar_types(dtype))
    scalars = []
    for word, sizes in zip(parts(words) if len(packing) > 1 else [words], packing, strict=True):
        for place in range(len(sizes)):
            shift = word.dtype.type(8 * sum(sizes[place + 1 :]))
            scalars.append(from_word(word >> shift, next(types)))
    return _assembled(dtype, iter(scalars))


def _is_missing(key: Any) -> Any:
    return reduce(or_, [~to_word(each) == 0 for each in _scalars(key) if each.dtype.kind in "fmM"])


@lru_cache(maxsize=_KEPT)
def _function(build: Callable[..., Any], dtype: DType, constants: tuple[Any, ...]) -> Function:
    return Function(upward.tracing.code_of(lambda value: build(value, *constants), (dtype,)))


def mapped(source: Range, build: Callable[..., Any], *constants: Any) -> Range:
    """The view of `build(element, *constants)`, with the constants compiled in. `build` captures nothing."""
    return Transformed(source, _function(build, source.dtype, constants))


def word_size(dtype: DType) -> int:
    """The bytes of a key that fill its first word."""
    return sum(_packing(dtype)[0])


def has_one_word(dtype: DType) -> bool:
    return len(_packing(dtype)) == 1


def encoded(keys: Range) -> list[Range]:
    """The words of each key, most significant first. A key of up to eight bytes has one."""
    if keys.dtype in (UINT32, UINT64):
        return [keys]
    return [mapped(keys, _encode, place) for place in range(len(_packing(keys.dtype)))]


def decoded(words: Range, dtype: DType) -> Range:
    """The keys of these words, which are zipped if a key has several."""
    return words if words.dtype == dtype else mapped(words, key_of, dtype)


def missing(keys: Range) -> Range:
    """Whether each key holds a NaN or a NaT."""
    if any(each.kind in "fmM" for each in _scalar_types(keys.dtype)):
        return mapped(keys, _is_missing)
    return constant(keys._length, False, BOOL)


def as_signed(word: int) -> int:
    """A word as a plan can hold it."""
    return word - (word >> 63 << 64)
