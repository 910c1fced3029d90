"""What FlatSet and FlatMap share: a vector of distinct keys in ascending order."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute import upward
from pycompute.algorithms.groups.grouping import grouped
from pycompute.algorithms.groups.joins import isin
from pycompute.algorithms.ordered.sorting import sort
from pycompute.algorithms.searches.bisection import binary_search, equal_range
from pycompute.algorithms.searches.comparing import any_of
from pycompute.algorithms.selection import copy_if, unique_copy
from pycompute.compiler import as_element, has_floats
from pycompute.containers.base import Container, unwrapped
from pycompute.containers.fitting import bytes_if_fits, fitted_where_possible
from pycompute.errors import Error, InvalidValueError, Status, public
from pycompute.ranges.vector import Vector

# From this many keys on, a table repays its extra launches.
_MANY_KEYS = 1 << 16
_NOT_A_KEY = "NaN and NaT cannot be keys, since they equal nothing: drop them with pc.copy_if"


class MissingKeyError(Error, KeyError):
    """A set or map does not have the key."""

    code = Status.INVALID_VALUE


class SortedKeys(Container):
    _keys: Vector

    @public
    def contains(self, keys: Any) -> Vector:
        """For each of a range of keys, whether it is here. Blocks only for host data."""
        sought, fits = fitted_where_possible(unwrapped(keys), self.dtype)
        found: Vector = binary_search(self._keys, sought)
        if fits is not None:
            found &= fits
        return found

    def _found(self, keys: Any) -> Vector:
        """As `contains`, for a caller that blocks anyway."""
        sought, fits = fitted_where_possible(unwrapped(keys), self.dtype)
        is_many = sought._length >= max(len(self), _MANY_KEYS)
        found: Vector = (
            isin(sought, self._keys, on=self.queue) if is_many else binary_search(self._keys, sought)
        )
        return found if fits is None else found & fits

    def _captured(self) -> tuple[Any, ...]:
        """The parts from which a traced function makes its stand-in."""
        return upward.lookups.SortedTable, *self._fields()

    def __contains__(self, key: object) -> bool:
        return self._place_of(key) is not None

    def _place_of(self, key: Any) -> int | None:
        packed = bytes_if_fits(key, self.dtype)
        if packed is None:
            return None
        first, last = equal_range(self._keys, np.frombuffer(packed, self.dtype)[0])
        return first if first < last else None

    def _required_place(self, key: Any) -> int:
        place = self._place_of(key)
        if place is None:
            raise MissingKeyError(f"{key!r} is not in this {type(self).__name__}")
        return place

    def _slot_for(self, key: Any) -> tuple[Any, int, bool]:
        """A new key as an element, its sorted position, and whether it is already there."""
        element = as_element(key, self.dtype)
        if element != element:
            raise InvalidValueError(_NOT_A_KEY)
        first, last = equal_range(self._keys, element)
        return element, first, first < last

    def _sorted_candidates(self, keys: Any) -> Vector:
        """Those of `keys` that could be here, distinct and in order."""
        sought, fits = fitted_where_possible(unwrapped(keys), self.dtype)
        candidates = Vector(sought, on=self.queue)
        return distinct(candidates if fits is None else copy_if(candidates, mask=fits))

    def _require_some(self) -> None:
        if not len(self):
            raise MissingKeyError(f"this {type(self).__name__} is empty")


def distinct(keys: Vector) -> Vector:
    """The first of each set of equal keys, in ascending order. It may reorder `keys`."""
    # A table would not keep the sign of a zero.
    if len(keys) < _MANY_KEYS or has_floats(keys.dtype):
        return unique_copy(sort(keys))
    return grouped(keys.queue, keys, [])[0]


def require_keys(keys: Vector) -> None:
    can_be_missing = has_floats(keys.dtype) or keys.dtype.kind in "mMV"
    if can_be_missing and any_of(keys, lambda key: key != key):
        raise InvalidValueError(_NOT_A_KEY)
