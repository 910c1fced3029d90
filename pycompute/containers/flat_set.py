"""A set as a sorted vector."""

from __future__ import annotations

from collections.abc import MutableSet, Set
from typing import TYPE_CHECKING, Any, Self

from pycompute.algorithms.ordered.sets import combine_sorted, includes_sorted
from pycompute.algorithms.searches.comparing import all_of, none_of
from pycompute.containers.base import collected, owned
from pycompute.containers.sorted_keys import SortedKeys, distinct, require_keys
from pycompute.errors import InvalidTypeError, public
from pycompute.primitives.set_operation import ONLY_X, ONLY_Y, PAIRED
from pycompute.ranges.pickling import published_in
from pycompute.ranges.vector import Vector

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


@published_in("pycompute.containers")
class FlatSet(SortedKeys, MutableSet[Any]):
    """The distinct values of a range or an iterable, kept in ascending order.

    Every method that takes `keys` takes any range, container or iterable. Nearly all methods block. Changing
    one key moves those after it, so change many at once. A bulk change takes new memory for the result.

    Keys may be structs, but not NaN or NaT. A key is first converted to the set's type, and floats may round.
    One that does not fit is absent, and adding it is an error. An empty set with no `dtype` holds float64.
    """

    _FIELDS = ("_keys",)

    def __init__(self, keys: Any = (), dtype: DTypeLike | None = None, *, on: Any = None) -> None:
        self._keys = _distinct(collected(keys, dtype, on))

    @public
    def add(self, value: Any) -> None:
        """Add one key, which must fit the set's type."""
        key, place, present = self._slot_for(value)
        if not present:
            self._keys.insert(place, key)

    @public
    def discard(self, value: Any) -> None:
        """Remove one key if it is here."""
        place = self._place_of(value)
        if place is not None:
            del self._keys[place]

    @public
    def remove(self, value: Any) -> None:
        """Remove one key, or raise KeyError."""
        del self._keys[self._required_place(value)]

    @public
    def pop(self) -> Any:
        """Remove the largest key and return it. KeyError if there is none."""
        self._require_some()
        return self._keys.pop()

    @public
    def clear(self) -> None:
        """Remove all keys. Does not block."""
        self._keys.clear()

    @public
    def union(self, keys: Any) -> Self:
        """A new set of the keys in either. They must fit this set's type."""
        return self._with(PAIRED | ONLY_X | ONLY_Y, self._admitted(keys))

    @public
    def intersection(self, keys: Any) -> Self:
        """A new set of the keys in both."""
        return self._with(PAIRED, self._sorted_candidates(keys))

    @public
    def difference(self, keys: Any) -> Self:
        """A new set of the keys that are not among `keys`."""
        return self._with(ONLY_X, self._sorted_candidates(keys))

    @public
    def symmetric_difference(self, keys: Any) -> Self:
        """A new set of the keys in just one of the two. They must fit this set's type."""
        return self._with(ONLY_X | ONLY_Y, self._admitted(keys))

    @public
    def update(self, keys: Any) -> None:
        """`union` in place."""
        self._keys = self.union(keys)._keys

    @public
    def intersection_update(self, keys: Any) -> None:
        """`intersection` in place."""
        self._keys = self.intersection(keys)._keys

    @public
    def difference_update(self, keys: Any) -> None:
        """`difference` in place."""
        self._keys = self.difference(keys)._keys

    @public
    def symmetric_difference_update(self, keys: Any) -> None:
        """`symmetric_difference` in place."""
        self._keys = self.symmetric_difference(keys)._keys

    @public
    def isdisjoint(self, other: Any) -> bool:
        """Whether none of these keys is here."""
        return bool(none_of(self._found(other)))

    @public
    def issuperset(self, keys: Any) -> bool:
        """Whether all of these keys are here."""
        return bool(all_of(self._found(keys)))

    @public
    def issubset(self, keys: Any) -> bool:
        """Whether every key here is among `keys`."""
        return bool(includes_sorted(self._sorted_candidates(keys), self._keys))

    def __or__(self, other: Any) -> Self:
        return self.union(other)

    def __and__(self, other: Any) -> Self:
        return self.intersection(other)

    def __sub__(self, other: Any) -> Self:
        return self.difference(other)

    def __xor__(self, other: Any) -> Self:
        return self.symmetric_difference(other)

    __ror__, __rand__, __rxor__ = __or__, __and__, __xor__

    def __rsub__(self, other: Any) -> Self:
        return self._of(self._admitted(other)).difference(self)

    def __ior__(self, other: Any) -> Self:
        self.update(other)
        return self

    def __iand__(self, other: Any) -> Self:
        self.intersection_update(other)
        return self

    def __isub__(self, other: Any) -> Self:
        self.difference_update(other)
        return self

    def __ixor__(self, other: Any) -> Self:
        self.symmetric_difference_update(other)
        return self

    # Set derives < and > from these two.
    def __le__(self, other: Any) -> bool:
        return self.issubset(other) if isinstance(other, Set) else NotImplemented

    def __ge__(self, other: Any) -> bool:
        return self.issuperset(other) if isinstance(other, Set) else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Set):
            return self._compared_with_another_kind(other)
        try:
            return super().__eq__(other)
        except InvalidTypeError:  # keys of types that do not compare
            return len(self) == 0

    def _with(self, keeps: int, keys: Vector) -> Self:
        return self._of(owned(combine_sorted(self._keys, keys, keeps)))

    def _is_alike(self, keys: Any) -> bool:
        return isinstance(keys, FlatSet) and keys.dtype == self.dtype and keys.queue == self.queue

    def _admitted(self, keys: Any) -> Vector:
        """`keys`, checked for adding to this set, distinct and in order."""
        return keys._keys if self._is_alike(keys) else _distinct(collected(keys, self.dtype, self.queue))

    def _sorted_candidates(self, keys: Any) -> Vector:
        return keys._keys if self._is_alike(keys) else super()._sorted_candidates(keys)


def _distinct(keys: Vector) -> Vector:
    require_keys(keys)
    return owned(distinct(keys))
