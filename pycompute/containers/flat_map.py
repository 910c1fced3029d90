"""A map as a sorted vector of keys beside a vector of values."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, Mapping, MutableMapping, ValuesView
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.creation import full
from pycompute.algorithms.elementwise import transform
from pycompute.algorithms.folds.by_key import reduce_by_key
from pycompute.algorithms.ordered.merging import merge_sorted_by_key
from pycompute.algorithms.ordered.sorting import sort_by_key
from pycompute.algorithms.searches.bisection import binary_search, lower_bound
from pycompute.algorithms.searches.comparing import equal
from pycompute.algorithms.searches.finding import find
from pycompute.algorithms.selection import copy_if
from pycompute.compiler import as_element
from pycompute.compiler.scalars import as_scalar
from pycompute.containers.base import collected, owned, unwrapped
from pycompute.containers.fitting import fitted_where_possible, holds_objects
from pycompute.containers.sorted_keys import MissingKeyError, SortedKeys, require_keys
from pycompute.errors import InvalidTypeError, public
from pycompute.ranges.base import common_length
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Permuted, Zipped
from pycompute.ranges.makers import constant, transformed
from pycompute.ranges.pickling import published_in
from pycompute.ranges.vector import Vector

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_REQUIRED: Any = object()


@published_in("pycompute.containers")
class FlatMap(SortedKeys, MutableMapping[Any, Any]):
    """A map with its keys in ascending order.

    It is made from a range of keys and one of values; or, without `values`, from a mapping or from pairs,
    such as a `zip`. Of equal keys the last wins, as in a dict. Nearly all methods block. Adding or removing
    one key moves those after it, so change many at once. A bulk change takes new memory for the result.

    Keys follow the rules of `FlatSet`. A missing key is a KeyError that is also a `pc.Error`.
    """

    _FIELDS = ("_keys", "_values")
    _values: Vector

    def __init__(
        self,
        keys: Any = (),
        values: Any = None,
        *,
        key_dtype: DTypeLike | None = None,
        value_dtype: DTypeLike | None = None,
        on: Any = None,
    ) -> None:
        self._keys, self._values = _last_of_each(*_sorted_pairs(keys, values, key_dtype, value_dtype, on))

    @property
    def value_dtype(self) -> np.dtype[Any]:
        """The type of the values."""
        return self._values.dtype

    @public
    def to_vectors(self) -> tuple[Vector, Vector]:
        """Copies of the keys and of the values. Does not block."""
        return Vector(self._keys), Vector(self._values)

    @public
    def lookup(self, keys: Any, default: Any = None) -> Vector:
        """The value of each of a range of keys.

        A key that is not here gets `default`. Without one it is a KeyError, and the call blocks to check.
        """
        sought, fits = fitted_where_possible(unwrapped(keys), self.dtype)
        n = sought._length
        if len(self):
            places = lower_bound(self._keys, sought)
            here = Zipped(Permuted(self._keys, places), sought, constant(n, True) if fits is None else fits)
            found = transformed(here, lambda key, wanted, possible: (key == wanted) & possible)
        else:
            found = constant(n, False)
        if default is None and (missing := find(found, False, on=self.queue)) < n:
            raise MissingKeyError(f"the key at position {missing} is not in this FlatMap: pass default=")
        otherwise = np.zeros((), self.value_dtype) if default is None else default
        if not len(self):
            return full(n, otherwise, self.value_dtype, on=self.queue)
        choices = Zipped(found, Permuted(self._values, places), constant(n, otherwise, self.value_dtype))
        values: Vector = transform(
            choices, lambda hit, value, other: np.where(hit, value, other), on=self.queue
        )
        return values

    @public
    def update(self, keys: Any = (), values: Any = None, /) -> None:  # type: ignore[override]
        """Set many keys, given as to the constructor. They and their values must fit the map's types."""
        new_keys, new_values = _sorted_pairs(keys, values, self.dtype, self.value_dtype, self.queue)
        self._keys, self._values = _last_of_each(
            *merge_sorted_by_key(self._keys, new_keys, self._values, new_values)
        )

    @public
    def discard_all(self, keys: Any) -> None:
        """Remove those of a range of keys that are here."""
        kept = ~binary_search(self._sorted_candidates(keys), self._keys)
        self._keys, self._values = (owned(copy_if(each, mask=kept)) for each in (self._keys, self._values))

    @public
    def get(self, key: Any, default: Any = None) -> Any:
        """The value of a key, or `default`."""
        place = self._place_of(key)
        return default if place is None else self._values[place]

    @public
    def set(self, key: Any, value: Any) -> None:
        """`m[key] = value` under the error policy."""
        key, place, present = self._slot_for(key)
        value = as_element(value, self.value_dtype)
        if present:
            self._values[place] = value
            return
        self._values.insert(place, value)
        try:
            self._keys.insert(place, key)
        except BaseException:
            del self._values[place]
            raise

    @public
    def setdefault(self, key: Any, default: Any = None) -> Any:
        """The value of a key, which is first set to `default` if it is not here."""
        if key not in self:
            self.set(key, default)
        return self[key]

    @public
    def pop(self, key: Any, default: Any = _REQUIRED) -> Any:
        """Remove a key and return its value. One that is not here gives `default`, or else a KeyError."""
        place = self._required_place(key) if default is _REQUIRED else self._place_of(key)
        return default if place is None else self._take(place)[1]

    @public
    def popitem(self) -> tuple[Any, Any]:
        """Remove the largest key, and return it with its value. KeyError if there is none."""
        self._require_some()
        return self._take(len(self) - 1)

    @public
    def clear(self) -> None:
        """Remove all keys. Does not block."""
        self._keys.clear()
        self._values.clear()

    @public
    def keys(self) -> Any:
        """A live view of the keys, as a dict has."""
        return super().keys()

    @public
    def values(self) -> ValuesView[Any]:
        """A live view of the values, as a dict has."""
        return _Values(self)

    @public
    def items(self) -> ItemsView[Any, Any]:
        """A live view of the pairs, as a dict has."""
        return _Items(self)

    def __getitem__(self, key: Any) -> Any:
        return self._values[self._required_place(key)]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.set(key, value)

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, FlatMap) and (self.dtype, self.value_dtype) == (other.dtype, other.value_dtype):
            return bool(equal(self._keys, other._keys) and equal(self._values, other._values))
        if not isinstance(other, Mapping):
            return self._compared_with_another_kind(other)
        # NumPy's times do not hash as the standard library's do.
        return dict(self.items()) == {as_scalar(key): as_scalar(value) for key, value in other.items()}

    def __repr__(self) -> str:
        return f"<FlatMap of {len(self)} {self.dtype} to {self.value_dtype}>"

    def _take(self, place: int) -> tuple[Any, Any]:
        key, value = self._keys[place], self._values.pop(place)
        try:
            del self._keys[place]
        except BaseException:
            self._values.insert(place, value)
            raise
        return key, value


class _Values(ValuesView[Any]):
    """Iterates in blocks, where ValuesView would look up each key."""

    _mapping: FlatMap

    def __iter__(self) -> Iterator[Any]:
        return iter(Vector(self._mapping._values))

    def __contains__(self, value: object) -> bool:
        return value in self._mapping._values


class _Items(ItemsView[Any, Any]):
    _mapping: FlatMap

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return zip(*self._mapping.to_vectors(), strict=True)


def _sorted_pairs(keys: Any, values: Any, key_dtype: Any, value_dtype: Any, on: Any) -> tuple[Vector, Vector]:
    if values is None:
        keys, values = _unzipped(keys)
    keys = collected(keys, key_dtype, on)
    values = collected(values, value_dtype, keys.queue)
    common_length(keys=keys, values=values)
    require_keys(keys)
    return sort_by_key(keys, values)


def _unzipped(pairs: Any) -> tuple[Any, Any]:
    advice = "a FlatMap needs keys and values, a mapping, or pairs"
    if isinstance(pairs, FlatMap):
        return pairs._keys, pairs._values
    if isinstance(pairs, Mapping):
        return list(pairs), list(pairs.values())
    if holds_objects(pairs):
        items = list(pairs)
        if not all(isinstance(item, tuple | list) and len(item) == 2 for item in items):
            raise InvalidTypeError(advice)
        return [item[0] for item in items], [item[1] for item in items]
    source = as_input(unwrapped(pairs))
    if len(source.dtype.names or ()) != 2:
        raise InvalidTypeError(f"{advice}, not a range of {source.dtype}")
    return transformed(source, lambda pair: pair[0]), transformed(source, lambda pair: pair[1])


def _last_of_each(keys: Vector, values: Vector) -> tuple[Vector, Vector]:
    keys, values = reduce_by_key(keys, values, lambda _, later: later)
    return owned(keys), owned(values)
