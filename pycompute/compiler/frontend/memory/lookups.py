"""`in`, and lookups by a traced key, for Python's containers, FlatSet and FlatMap."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.dtypes import BOOL, INT64, DType
from pycompute.compiler.frontend.control.regions import branch
from pycompute.compiler.frontend.memory.captured import constant_table
from pycompute.compiler.frontend.memory.sequences import Counted
from pycompute.compiler.frontend.memory.tables import Table
from pycompute.compiler.frontend.tracer import current, refusal
from pycompute.compiler.frontend.values.casts import convert
from pycompute.compiler.frontend.values.choices import as_common, joined_type, select
from pycompute.compiler.frontend.values.faults import check
from pycompute.compiler.frontend.values.indexing import as_index, member_at, position
from pycompute.compiler.frontend.values.numbers import array_among, constant, kind_of, operand
from pycompute.compiler.frontend.values.symbols import fixed
from pycompute.compiler.frontend.values.traced import WEAK, Traced, as_one_bool, is_array_value
from pycompute.compiler.scalars import as_scalar

# Up to this many items are compared in turn. More are put in an array, which each call copies to the device.
_MOST_COMPARED = 16
REQUIRED: Any = object()


def contains(container: Any, value: Any) -> Any:
    """`value in container`, as a bool or a traced one."""
    is_traced = upward.calls.is_traced
    if type(container) is range:
        container = Counted(container.start, container.stop, container.step)
    if type(container) is np.ndarray and is_traced(value):
        container = constant_table(container.copy())
    if type(container) is Table:
        if not (container._is_traced or is_traced(value)):
            return upward.calls.on_the_host(value) in container._on_host()
        return upward.routines.run(upward.routines.scan, container, value)
    if is_array_value(container):
        return np.any(container == value)._with(WEAK)  # type: ignore[attr-defined]
    if type(container) in (Counted, SortedTable):
        found = container.__contains__(value)
        return found._with(WEAK) if type(found) is Traced else found
    if issubclass(type(container), set | frozenset | dict | type({}.keys())) and is_traced(value):
        return _find(list(container), value)[0]._with(WEAK)
    if issubclass(type(container), tuple | list) and type(value) is Traced:
        if len(container) > _MOST_COMPARED and not is_traced(container) and value.dtype.kind != "V":
            items = upward.calls.on_the_host(list(container))
            # `==` rounds a Python number to a float of NumPy's, where a set would not.
            rounds = value.dtype.kind == "f"
            with np.errstate(over="ignore"):
                items = [
                    value.dtype.type(each) if rounds and type(each) in (int, float) else each
                    for each in items
                ]
            return _find(items, value)[0]._with(WEAK)
        tests = [
            as_one_bool(value == each) for each in container if not (each is None or isinstance(each, str))
        ]
        return reduce(operator.or_, tests, constant(False, BOOL))._with(WEAK)
    return operator.contains(list(container) if issubclass(type(container), list) else container, value)


def _exactly(item: Any, dtype: DType) -> Any:
    """The element that equals a key and hashes as it does, or None."""
    item = as_scalar(upward.calls.on_the_host(item))
    times = {"M": np.datetime64, "m": np.timedelta64}
    if not isinstance(item, times.get(dtype.kind, numbers.Number | np.bool_)):
        return None
    if dtype.kind not in "mM" and isinstance(item, np.generic):
        item = item.item()
    try:
        with np.errstate(all="ignore"):
            element = np.array(item.real if dtype.kind in "biuf" else item, dtype)[()]
    except (OverflowError, ValueError, TypeError):
        return None
    return element if (element if dtype.kind in "mM" else element.item()) == item else None


def _find(keys: list[Any], value: Any) -> tuple[Traced, Any, list[int]]:
    """Whether a traced value is among some keys, its place if so, and the key's position for each place."""
    values = [operand(each) for each in (value if isinstance(value, tuple) else (value,))]
    if any(kind_of(each) == "V" for each in values):
        raise refusal("a struct cannot be looked up; look up a tuple of its fields")
    types = [each.dtype if type(each) is Traced else np.asarray(fixed(each)).dtype for each in values]
    rows = {}
    for place, key in enumerate(keys):
        if isinstance(key, tuple) == isinstance(value, tuple):
            parts = key if isinstance(key, tuple) else (key,)
            row = tuple(map(_exactly, parts, types))
            if len(parts) == len(types) and not any(each is None for each in row):
                rows[place] = row
    if len(rows) <= _MOST_COMPARED:
        found, at = constant(False, BOOL), constant(0, INT64)
        for count, row in enumerate(rows.values()):
            is_here: Any = reduce(operator.and_, map(np.equal, map(convert, values, types), row))
            found, at = found | is_here, select(is_here, constant(count, INT64), at)
        return found, at, list(rows)
    dtype = np.dtype([(f"f{k}", each) for k, each in enumerate(types)], align=True)
    array = np.array(list(rows.values()), dtype)
    order = np.argsort(array, kind="stable")
    table = constant_table(array[order] if len(types) > 1 else array["f0"][order])
    found, at = upward.routines.run(
        upward.routines.bisect, table, convert(values if len(types) > 1 else values[0], table.dtype)
    )
    return found, at, np.array(list(rows))[order].tolist()


def mapped(mapping: dict[Any, Any], key: Any, default: Any = REQUIRED) -> Any:
    """`mapping[key]` or `mapping.get(key, default)`, for a traced key."""
    found, at, places = _find(list(mapping), key)
    values = list(dict.values(mapping))
    if not places and default is REQUIRED:
        upward.calls.fail(KeyError, "a key is missing")
    return (
        _or_default(found, lambda: _pick([values[each] for each in places], at), default)
        if places
        else default
    )


def _or_default(found: Traced, value: Any, default: Any) -> Any:
    if default is not REQUIRED:
        return branch((current().call_site, "default"), found._truth(), value, lambda: default)
    result = value()
    check(found._truth(), KeyError, "a key is missing", result if type(result) is Traced else None)
    return result


def item(values: Sequence[Any], index: Any) -> Any:
    """`values[index]`, for a list or tuple and a traced index."""
    place = position(as_index(index), constant(len(values), INT64))
    if not values:
        upward.calls.fail(IndexError, "an index is out of range")
    return _pick(list(values), place)


def _has_arrays(values: list[Any]) -> bool:
    """Arrays are chosen by branches, whose joins know which of them have other names."""
    return array_among(values) is not None or any(map(is_array_value, values))


def _pick(values: list[Any], place: Traced) -> Any:
    """One of the values, at a traced index that is known to be in range."""
    tracer = current()
    if len(values) <= _MOST_COMPARED or _has_arrays(values):
        site = tracer.call_site, "item"

        def chosen(first: int) -> Any:
            if first == len(values) - 1:
                return values[first]
            return branch(site, place == first, lambda: values[first], lambda: chosen(first + 1))

        return chosen(0)
    if all(isinstance(each, tuple | list) for each in values):
        return tuple(_pick(list(column), place) for column in zip(*values, strict=True))
    dtype, weak = joined_type(list(map(operand, values)))
    tracer.wide_operations += bool(weak) and dtype.kind == "f"
    if upward.calls.is_traced(values):
        return member_at([as_common(each, dtype) for each in values], place)._with(weak)
    return constant_table(np.array(upward.calls.on_the_host(values), dtype))._at(place)._with(weak)


def set_item(values: list[Any], index: Any, value: Any) -> None:
    """`values[index] = value`, for a list and a traced index."""
    place = position(as_index(index), constant(len(values), INT64))
    if _has_arrays([value, *values]):
        values[next((k for k in range(len(values) - 1) if place == k), -1)] = value
        return
    value = operand(value)
    for k, old in enumerate(values):
        dtype, weak = joined_type([value, operand(old)])
        values[k] = select(place == k, as_common(value, dtype), as_common(old, dtype))._with(weak)


class SortedTable:
    """Stands for a FlatSet or a FlatMap. A key that the host knows is left to the container itself."""

    def __init__(self, original: Any, keys: Table, values: Table | None = None) -> None:
        self._original, self._keys, self._values = original, keys, values

    def _held(self) -> tuple[()]:
        return ()

    def _on_host(self) -> Any:
        current().is_repeatable = False
        return self._original

    def _search(self, key: Any) -> tuple[Traced, Traced]:
        dtype = self._keys.dtype
        key = key if isinstance(key, tuple) else operand(key)
        sought = convert(key, dtype)
        found, at = upward.routines.run(upward.routines.bisect, self._keys, sought)
        # As on the host, a float may round to a float key, and no other key may change.
        if isinstance(key, tuple) or not (dtype.kind == "f" == kind_of(key)):
            found = found & (sought == key)
        return convert(found, BOOL), at

    def __contains__(self, key: Any) -> Any:
        if not upward.calls.is_traced(key):
            return upward.calls.on_the_host(key) in self._on_host()
        return self._search(key)[0]

    def get(self, key: Any, default: Any = None) -> Any:
        values = self._values
        if values is None:
            raise refusal("a FlatSet has no values; test it with `in`")
        if not upward.calls.is_traced(key):
            key = upward.calls.on_the_host(key)
            is_here = default is REQUIRED or key in self._on_host()
            return upward.outside.stand_in(self._on_host()[key]) if is_here else default
        found, at = self._search(key)
        return _or_default(found, lambda: values._at(at), default)

    def __getitem__(self, key: Any) -> Any:
        if self._values is None and not upward.calls.is_traced(key):
            return upward.outside.stand_in(self._on_host()[upward.calls.on_the_host(key)])
        return self.get(key, REQUIRED)

    def __setitem__(self, key: Any, value: Any) -> None:
        raise upward.outside.outer_store(f"a captured {type(self._original).__name__}")

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Any:
        return iter(self._keys)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return upward.outside.attribute(self._on_host(), name)
