"""Text as bytes on a device."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import total_ordering
from typing import Any, Self

import numpy as np

from pycompute.algorithms.creation import arange, asvector, full
from pycompute.algorithms.searches.bisection import lower_bound
from pycompute.algorithms.searches.comparing import equal, lexicographical_compare
from pycompute.algorithms.searches.finding import find_end, search
from pycompute.algorithms.selection import copy_if
from pycompute.containers.base import Container, collected
from pycompute.errors import Error, InvalidValueError, public
from pycompute.opencl.base.calls import is_forked
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Permuted
from pycompute.ranges.makers import counting
from pycompute.ranges.pickling import published_in
from pycompute.ranges.vector import Vector

_BYTE = np.dtype(np.uint8)
_COMPARED_AT_ONCE = 8
_SHOWN = 40


class CodecError(InvalidValueError, LookupError):
    """No encoding or error handler has that name. `bytes` raises LookupError for this."""


@published_in("pycompute.containers")
@total_ordering
class String(Container, Sequence[Any]):
    """An immutable sequence of bytes that behaves as `bytes` does.

    It is made from a str, as UTF-8, or from bytes or a range of them. Lengths and positions count bytes. A
    `sub` is any of those too, or one byte as an int. All methods block.
    """

    _FIELDS = ("_bytes",)

    def __init__(self, text: Any = b"", *, on: Any = None) -> None:
        self._bytes = collected(text.encode() if isinstance(text, str) else text, _BYTE, on)

    @public
    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        """The text on the host."""
        try:
            return bytes(self).decode(encoding, errors)
        except LookupError as error:
            if isinstance(error, Error):  # a device fault's IndexError
                raise
            raise CodecError(str(error)) from None

    @public
    def find(self, sub: Any, start: int | None = None, end: int | None = None) -> int:
        """Where `sub` first occurs within `self[start:end]`, or -1."""
        return self._find_with(search, sub, start, end)

    @public
    def rfind(self, sub: Any, start: int | None = None, end: int | None = None) -> int:
        """Where `sub` last occurs within `self[start:end]`, or -1."""
        return self._find_with(find_end, sub, start, end)

    @public
    def index(self, value: Any, start: int | None = None, stop: int | None = None) -> int:
        """As `find`, with a ValueError in place of -1."""
        place = self.find(value, start, stop)
        if place < 0:
            raise InvalidValueError("the substring is not in this part of the String")
        return place

    @public
    def find_all(self, sub: Any) -> Vector:
        """The int64 position of each occurrence of `sub`, overlapping ones too.

        Needs 8 bytes of memory for each byte of text.
        """
        return _occurrences(self._bytes, self._pattern(sub))

    @public
    def count(self, value: Any, start: int | None = None, end: int | None = None) -> int:
        """How many times a substring occurs within `self[start:end]`, without overlapping."""
        pattern, (text, _) = self._pattern(value), self._window(start, end)
        if text is None:
            return 0
        return _count_apart(_occurrences(text, pattern), len(pattern)) if len(pattern) else len(text) + 1

    @public
    def startswith(self, prefix: Any) -> bool:
        """Whether the string starts with `prefix`."""
        pattern = self._pattern(prefix)
        return bool(equal(self._bytes[: len(pattern)], pattern))

    @public
    def endswith(self, suffix: Any) -> bool:
        """Whether the string ends with `suffix`."""
        pattern = self._pattern(suffix)
        return bool(equal(self._bytes[max(len(self) - len(pattern), 0) :], pattern))

    def __getitem__(self, key: Any) -> Any:
        return self._of(self._bytes[key]) if isinstance(key, slice) else int(self._bytes.get(key))

    def __contains__(self, sub: object) -> bool:
        return self.find(sub) >= 0

    def __bytes__(self) -> bytes:
        return self._bytes.to_numpy().tobytes()

    def __str__(self) -> str:
        return self.decode(errors="replace")

    def __repr__(self) -> str:
        if is_forked():  # a pool's worker dies if it can neither pickle nor show its result
            return f"<String of {len(self)} bytes>"
        return f"<String of {len(self)} bytes: {bytes(self[:_SHOWN])!r}{'...' if len(self) > _SHOWN else ''}>"

    def __add__(self, other: Any) -> Self:
        return self._joined(self._bytes, self._pattern(other)) if _is_text(other) else NotImplemented

    def __radd__(self, other: Any) -> Self:
        return self._joined(self._pattern(other), self._bytes) if _is_text(other) else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not _is_text(other):
            return self._compared_with_another_kind(other)
        return bool(equal(self._bytes, self._pattern(other)))

    def __lt__(self, other: Any) -> bool:
        if not _is_text(other):
            return NotImplemented
        return bool(lexicographical_compare(self._bytes, self._pattern(other)))

    def _pattern(self, sub: Any) -> Vector:
        if isinstance(sub, String):
            return asvector(sub._bytes, on=self.queue)
        return String([sub] if isinstance(sub, int | np.integer) else sub, on=self.queue)._bytes

    def _window(self, start: int | None, end: int | None) -> tuple[Vector | None, int]:
        """The part to search and where it starts. One that ends before it starts has no match at all."""
        first, last, _ = slice(start, end).indices(len(self))
        return None if max(first, start or 0) > last else self._bytes[first:last], first

    def _find_with(self, finder: Callable[..., int], sub: Any, start: int | None, end: int | None) -> int:
        pattern, (text, first) = self._pattern(sub), self._window(start, end)
        if text is None:
            return -1
        place = finder(text, pattern)
        return first + place if place + len(pattern) <= len(text) else -1

    def _joined(self, left: Vector, right: Vector) -> Self:
        joined = Vector(left[:0])
        joined.reserve(len(left) + len(right))
        joined.extend(left)
        joined.extend(right)
        return self._of(joined)


def _is_text(value: Any) -> bool:
    return isinstance(value, String | str | bytes | bytearray | memoryview)


def _occurrences(text: Vector, pattern: Vector) -> Vector:
    """Sifts the candidates by a few bytes of the pattern at a time, so that every pattern has one kernel."""
    starts, last = max(len(text) - len(pattern) + 1, 0), len(pattern) - 1
    if not (starts and len(pattern)):
        return arange(starts, on=text.queue)
    places: Any = counting(starts)
    for first in range(0, len(pattern), _COMPARED_AT_ONCE):
        places = _sifted(places, text, pattern, first, last)
        if not len(places):
            break
    return Vector(places)


def _sifted(places: Range, text: Vector, pattern: Vector, first: int, last: int) -> Any:
    def matches(place: Any) -> Any:
        same = True
        for step in range(_COMPARED_AT_ONCE):
            offset = min(first + step, last)
            same = (text[place + offset] == pattern[offset]) & same
        return same

    return copy_if(places, matches, on=text.queue)


def _count_apart(places: Vector, width: int) -> int:
    """The number of occurrences that a left-to-right search takes without overlap, by pointer jumping."""
    total = len(places)
    if width == 1:
        return total
    # One more entry stands for the end, and leaps to itself.
    leap = lower_bound(places, places + width)
    leap.append(total)
    taken = full(total + 1, 1, on=places.queue)
    taken[-1] = 0
    while leap[0] < total:
        taken = taken + Permuted(taken, leap)
        leap = Vector(Permuted(leap, leap))
    return int(taken[0])
