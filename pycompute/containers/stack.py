"""A stack as a vector that grows at one end."""

from __future__ import annotations

from collections.abc import Collection, Reversible
from typing import TYPE_CHECKING, Any

from pycompute.algorithms.searches.comparing import equal
from pycompute.containers.base import Container, collected, unwrapped
from pycompute.errors import InvalidIndexError, public
from pycompute.ranges.base import as_length
from pycompute.ranges.pickling import published_in
from pycompute.ranges.vector import Vector

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


@published_in("pycompute.containers")
class Stack(Container, Collection[Any], Reversible[Any]):
    """Last in, first out. The last of `values` is the top, and iteration goes from the bottom up."""

    _FIELDS = ("_items",)

    def __init__(self, values: Any = (), dtype: DTypeLike | None = None, *, on: Any = None) -> None:
        self._items = collected(values, dtype, on)

    @public
    def push(self, value: Any) -> None:
        """Put one value on top. Does not block."""
        self._items.append(value)

    @public
    def extend(self, values: Any) -> None:
        """Push each of a range of values, as `Vector.extend` does."""
        self._items.extend(unwrapped(values))

    @public
    def top(self) -> Any:
        """The top value. IndexError if there is none. Blocks."""
        self._require(1)
        return self._items[-1]

    @public
    def pop(self) -> Any:
        """Remove the top value and return it. IndexError if there is none. Blocks."""
        self._require(1)
        return self._items.pop()

    @public
    def pop_many(self, n: int) -> Vector:
        """What `n` pops would give, as a vector. IndexError if there are fewer. Does not block."""
        self._require(n := as_length(n, "n"))
        popped = Vector(self._items[::-1][:n])
        self._items.resize(len(self) - n)
        return popped

    @public
    def clear(self) -> None:
        """Remove all values. Does not block."""
        self._items.clear()

    def __contains__(self, value: object) -> bool:
        return value in self._items

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Stack):
            return self._compared_with_another_kind(other)
        return bool(equal(self._items, other._items))

    def _require(self, n: int) -> None:
        if len(self) < n:
            raise InvalidIndexError(f"the stack has {len(self)} values, and this needs {n}")
