"""What `key=`, `less=` and `reverse=` mean to every algorithm that orders."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import lru_cache, partial
from typing import Any

import numpy as np

from pycompute.compiler import Code, Function, bind
from pycompute.compiler.composition import chained, composed, member, same_value
from pycompute.compiler.dtypes import BOOL, DType, members
from pycompute.ranges.base import Range
from pycompute.ranges.makers import bind_over
from pycompute.runtime.arguments.key_words import WORD_BYTES, concatenated, to_word

# The kinds of key that a radix sort takes, with their numbers in radix_sort/key.cl.
KEY_KINDS = {"b": 0, "u": 0, "i": 1, "f": 2, "m": 3, "M": 3}
_KEPT = 512


class Ordering:
    """An order on the elements of `source`.

    `less(a, b)` holds when element a goes strictly before element b, and `key(a)` is what is compared.
    `radix` says that `key` and `reverse` alone give the order, as radix_sort/key.cl reads them. The functions
    may capture vectors, so list the one that is used among a call's inputs and bind it with `call.function`.
    `is_proven` says that `less` is a strict weak order on any data.
    """

    __slots__ = ("_by_key", "_element", "_keyed", "is_proven", "key", "radix", "reverse")

    def __init__(self, source: Range, key: Any, less: Any, reverse: Any) -> None:
        self._element = element = source._code.dtype
        self._keyed = key is not None
        self.key = same_value(element) if key is None else bind_over(source, key)
        self.reverse = bool(reverse)
        self.radix = less is None and self.key.dtype.kind in KEY_KINDS
        given = None if less is None else bind(less, (self.key.dtype,) * 2, result=BOOL)
        self._by_key = None if given is None else _given(given, self.key.dtype, self.reverse)
        # A comparison in which the key faults is false, whatever the other element.
        self.is_proven = self.key._code.is_total and (given is None or _is_one_comparison(given._code))

    @property
    def key_less(self) -> Function:
        """`less` for two keys instead of two elements."""
        return self._by_key or _natural(self.key.dtype, self.reverse)

    @property
    def less(self) -> Function:
        by_key = self.key_less
        return _through(self._element, self.key, by_key) if self._keyed else by_key

    @property
    def packed_bytes(self) -> int:
        """The size without padding of a key of several numbers in their natural order, and else 0."""
        return 0 if self.radix or self._by_key is not None else _packed_bytes(self.key.dtype)

    def packed(self) -> Ordering:
        """The same order by one unsigned key, if the numbers of this one's fit in a word."""
        if not 0 < self.packed_bytes <= WORD_BYTES:
            return self
        order = copy(self)
        (order.key,), order._keyed, order.radix = self.words(), True, True
        return order

    def words(self) -> list[Function]:
        """Keys of one code, for stable radix sorts with `reverse` that in turn give this order."""
        count = -(-self.packed_bytes // WORD_BYTES)
        return [chained(_word(self.key.dtype, self.reverse, place), self.key) for place in range(count)]


def _packed_bytes(key: DType) -> int:
    parts = members(key)
    return sum(map(_packed_bytes, parts)) + 2 * (key.kind == "c") if parts else key.itemsize


@lru_cache(maxsize=_KEPT)
def _word(key: DType, reverse: bool, place: int) -> Function:
    wanted = np.uint32(place)

    def word(value: Any) -> Any:
        chosen, *others = concatenated(_digits(value, reverse))
        for number, other in enumerate(others, 1):
            chosen = np.where(wanted == number, other, chosen)
        return chosen

    return bind(word, (key,))


def _digits(value: Any, reverse: bool) -> list[Any]:
    """An unsigned integer for each field that `_goes_before` compares, which rise or with `reverse` fall."""
    kind = value.dtype.kind
    if kind in KEY_KINDS:
        word = to_word(value)
        # NaN and NaT are last in both directions, so in reverse they wrap round to 0.
        return [word + word.dtype.type(1) if reverse and kind in "fmM" else word]
    fields = value
    if kind == "c":
        fields = np.isnan(value.real) != reverse, np.isnan(value.imag) != reverse, value.real, value.imag
    return [digit for field in fields for digit in _digits(field, reverse)]


def by_first_member(pairs: Range, less: Function) -> Function:
    """`less` for the tuples of `pairs`, from that for their first members."""
    return _through(pairs.dtype, member(pairs.dtype, 0), less)


def _through(element: DType, key: Function, less: Function) -> Function:
    return composed(_by_keys, (element, element), key, less)


def _by_keys(key: Any, less: Any, a: Any, b: Any) -> Any:
    return less(key(a), key(b))


def _is_one_comparison(less: Code) -> bool:
    """Whether it is `a < b` or `a > b`, on real numbers or times."""
    name, _, inputs, *_ = less.ops[less.result]
    compares = name in ("less", "greater") and inputs in ((0, 1), (1, 0))
    return compares and less.body == (less.result,) and less.parameters[0].kind in KEY_KINDS


def _given(given: Function, key: DType, reverse: bool) -> Function:
    if not reverse and key.kind not in "fmM":
        return given
    return composed(_directed(reverse), (key, key), given)


@lru_cache(maxsize=_KEPT)
def _natural(key: DType, reverse: bool) -> Function:
    return bind(partial(_goes_before, reverse=reverse), (key, key), result=BOOL)


def _goes_before(a: Any, b: Any, reverse: bool) -> Any:
    kind = a.dtype.kind
    if kind in "biu":
        return a > b if reverse else a < b
    if kind in "fmM":
        return ~(a <= b if reverse else a >= b) & (a == a)
    if kind == "c":
        # As NumPy sorts: first by which halves are NaN.
        fields = [(np.isnan(a.real), np.isnan(b.real), False), (np.isnan(a.imag), np.isnan(b.imag), False)]
        fields += [(a.real, b.real, reverse), (a.imag, b.imag, reverse)]
    else:
        fields = [(x, y, reverse) for x, y in zip(a, b, strict=True)]
    before = _goes_before(*fields.pop())
    for x, y, backwards in reversed(fields):
        before = _goes_before(x, y, backwards) | (~_goes_before(y, x, backwards) & before)
    return before


@lru_cache(maxsize=2)
def _directed(reverse: bool) -> Callable[..., Any]:
    """The user's `less`, turned round for `reverse`. A NaN or NaT goes after whatever it ties with."""

    def directed(less: Any, a: Any, b: Any) -> Any:
        first, second = (b, a) if reverse else (a, b)
        if a.dtype.kind in "fmM" and (a == a) & (b != b):
            return ~less(second, first)
        return less(first, second)

    return directed
