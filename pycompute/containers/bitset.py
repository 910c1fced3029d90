"""Bools, packed 32 to a word."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from pycompute.algorithms.creation import asvector, zeros
from pycompute.algorithms.elementwise import for_each, transform
from pycompute.algorithms.folds.reduction import transform_reduce
from pycompute.algorithms.searches.comparing import any_of, equal
from pycompute.algorithms.searches.finding import find
from pycompute.algorithms.selection import copy_if
from pycompute.compiler import atomic, cast, scalar_bytes
from pycompute.compiler.dtypes import BOOL
from pycompute.containers.base import Container, collected, owned, unwrapped
from pycompute.containers.fitting import bytes_if_fits, holds_objects
from pycompute.errors import InvalidIndexError, InvalidTypeError, InvalidValueError, public
from pycompute.primitives.common import divide_up, round_up
from pycompute.ranges.base import Range, as_length, common_length
from pycompute.ranges.lazy import View, Zipped, read_as
from pycompute.ranges.makers import constant, counting, transformed
from pycompute.ranges.pickling import opened, published_in
from pycompute.ranges.vector import Vector

_WORD = np.dtype(np.uint32)
_BITS = 32


@published_in("pycompute.containers")
class Bitset(Container, Sequence[bool]):
    """A sequence of bools that takes one bit for each.

    It is made from the truth of each element of a range, or from a length, with every bit clear. Methods that
    take `indices` take one index or a range of them, and block to check a range; without, they take all bits.

    It has the bitwise operators, and a slice is a copy. Making it from a range takes a byte for each bit.
    """

    # Bit i is bit i % 32 of word i // 32. The bits past the end are clear.
    _FIELDS = ("_words", "_length")
    _words: Vector
    _length: int

    def __init__(self, bits: Any = 0, *, on: Any = None) -> None:
        if isinstance(bits, int | np.integer):
            self._length = as_length(bits)
            self._words = zeros(divide_up(self._length, _BITS), _WORD, on=on)
            return
        values = asvector(list(bits) if holds_objects(bits) else unwrapped(bits), on=on)
        self._words, self._length = _packed(values), len(values)

    def __setstate__(self, state: Any) -> None:
        with opened(state, self, Vector, int) as (words, length):
            if (words.dtype, len(words)) != (_WORD, divide_up(as_length(length), _BITS)):
                raise InvalidValueError(f"its words do not hold {length} bits")
        self._words, self._length = words, length

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements, which is bool."""
        return BOOL

    @public
    def to_vector(self) -> Vector:
        """The bits as bools. Does not block."""
        # An empty view touches no memory, and so would not name the queue.
        return Vector(self._elements(), on=self.queue)

    @public
    def set(self, indices: Any = None, value: bool = True) -> None:
        """Set bits to `value`. An index out of range is an IndexError, and changes nothing."""
        if scalar_bytes(value, BOOL) == b"\0":
            self.reset(indices)
        else:
            self._change(indices, operator.or_, atomic.bitwise_or)

    @public
    def reset(self, indices: Any = None) -> None:
        """Clear bits."""
        self._change(indices, lambda word, mask: word & ~mask, _clear)

    @public
    def flip(self, indices: Any = None) -> None:
        """Invert bits, once for each time that they are named."""
        self._change(indices, operator.xor, atomic.bitwise_xor)

    @public
    def test(self, indices: Any) -> Any:
        """One bit as a bool, which blocks; or a range of them as a vector."""
        bits = Vector(_bits_at(self._words, self._checked(indices)), on=self.queue)
        return bool(bits[0]) if _is_one_index(indices) else bits

    @public
    def count(self, value: Any = True) -> int:
        """How many bits equal `value`. Blocks."""
        wanted = bytes_if_fits(value, BOOL)
        ones = int(transform_reduce(self._words, np.bitwise_count))
        return 0 if wanted is None else ones if wanted[0] else self._length - ones

    @public
    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        """The first position of `value` in `self[start:stop]`, or a ValueError. Blocks."""
        part = self._elements()[start:stop]
        place = len(part) if bytes_if_fits(value, BOOL) is None else find(part, bool(value))
        if place == len(part):
            raise InvalidValueError(f"{value!r} is not in this part of the Bitset")
        return range(self._length)[start:stop][place]

    @public
    def any(self) -> bool:
        """Whether some bit is set. Blocks."""
        return bool(any_of(self._words))

    @public
    def all(self) -> bool:
        """Whether every bit is set. Blocks."""
        return self.count() == self._length

    @public
    def none(self) -> bool:
        """Whether no bit is set. Blocks."""
        return not self.any()

    @public
    def indices(self) -> Vector:
        """The int64 positions of the bits that are set, in order. Blocks."""
        places = zeros(self.count(), np.int64, on=self.queue)
        copy_if(counting(self._length), mask=self._elements(), out=places)
        return places

    @public
    def resize(self, n: int) -> None:
        """Cut to `n` bits, or pad with clear ones. Does not block."""
        n = as_length(n)
        self._words.resize(divide_up(n, _BITS))
        self._length = n
        self._clear_padding()

    @public
    def append(self, value: bool) -> None:
        """Add one bit at the end. Does not block."""
        scalar_bytes(value, BOOL)
        self.resize(self._length + 1)
        self.set(-1, value)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, key: Any) -> Any:
        return type(self)(self._elements()[key], on=self.queue) if isinstance(key, slice) else self.test(key)

    def __setitem__(self, key: Any, value: bool) -> None:
        self.set(counting(self._length)[key] if isinstance(key, slice) else key, value)

    def __contains__(self, value: object) -> bool:
        return self.count(value) > 0

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Bitset):
            return self._compared_with_another_kind(other)
        return self._length == other._length and bool(equal(self._words, other._words))

    def __and__(self, other: Bitset) -> Self:
        return self._combined(np.bitwise_and, other)

    def __or__(self, other: Bitset) -> Self:
        return self._combined(np.bitwise_or, other)

    def __xor__(self, other: Bitset) -> Self:
        return self._combined(np.bitwise_xor, other)

    def __iand__(self, other: Bitset) -> Self:
        return self._combined(np.bitwise_and, other, in_place=True)

    def __ior__(self, other: Bitset) -> Self:
        return self._combined(np.bitwise_or, other, in_place=True)

    def __ixor__(self, other: Bitset) -> Self:
        return self._combined(np.bitwise_xor, other, in_place=True)

    def __invert__(self) -> Self:
        inverse = self._of(~self._words, self._length)
        inverse._clear_padding()
        return inverse

    def _elements(self) -> View:
        return _bits_at(self._words, counting(self._length))

    def _combined(self, operation: np.ufunc, other: Bitset, in_place: bool = False) -> Self:
        if not isinstance(other, Bitset):
            raise InvalidTypeError(f"a Bitset combines with another, not with {type(other).__name__}")
        common_length(left=self._elements(), right=other._elements())
        words = transform(Zipped(self._words, other._words), operation, out=self._words if in_place else None)
        return self if in_place else self._of(words, self._length)

    def _change(self, indices: Any, whole: Callable[..., Any], update: Callable[..., Any]) -> None:
        words = self._words
        if indices is None:
            transform(words, lambda word: whole(word, np.uint32(0xFFFFFFFF)), out=words)
            self._clear_padding()
        else:
            for_each(self._checked(indices), lambda i: update(words, i >> 5, _mask(i)), on=self.queue)

    def _checked(self, indices: Any) -> Range:
        """Indices as int64 positions from the start."""
        n = self._length
        if _is_one_index(indices):
            if not -n <= indices < n:
                raise InvalidIndexError(f"index {indices} is out of range for {n} bits")
            return constant(1, int(indices) % n)
        places = collected(indices, None, self.queue)
        if len(places) and places.dtype.kind not in "iu":
            raise InvalidTypeError(f"indices must be integers, not {places.dtype}")
        if any_of(places, lambda i: (i < -n) | (i >= n)):
            raise InvalidIndexError(f"an index is out of range for {n} bits")
        return transformed(read_as(places, np.dtype(np.int64)), lambda i: np.where(i < 0, i + n, i))

    def _clear_padding(self) -> None:
        if used := self._length % _BITS:
            last = self._words[-1:]
            last &= (1 << used) - 1


def _is_one_index(indices: Any) -> bool:
    return isinstance(indices, int | np.integer)


def _mask(place: Any) -> Any:
    return cast(1 << (place & 31), np.uint32)


def _clear(words: Any, index: Any, mask: Any) -> Any:
    return atomic.bitwise_and(words, index, ~mask)


def _bits_at(words: Vector, places: Range) -> View:
    return transformed(places, lambda i: words[i >> 5] & _mask(i), BOOL)


def _packed(values: Vector) -> Vector:
    flags = zeros(round_up(len(values), _BITS), np.uint8, on=values.queue)
    transform(values, lambda value: value != 0, out=flags)
    # The product moves the low bit of each of eight bytes into the top byte.
    octets = transform(flags.view(np.uint64), lambda x: x * 0x0102040810204080 >> 56, dtype=np.uint8)
    return owned(octets.view(_WORD))
