"""Joins the states in which several paths arrive at one place.

What differs goes through the IR's variables.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import BOOL, INT32, INT64, DType
from pycompute.compiler.frontend.control.optional import UNBOUND, Conflict, Maybe
from pycompute.compiler.frontend.control.state import (
    Snapshot,
    Variables,
    is_instance_with_attributes,
    replace_contents,
)
from pycompute.compiler.frontend.memory.tables import PrivateMemory, Table, whole_array
from pycompute.compiler.frontend.tracer import WHOLE_FUNCTION, Retrace, current
from pycompute.compiler.frontend.values.choices import as_common, common_type, joined_type
from pycompute.compiler.frontend.values.faults import check
from pycompute.compiler.frontend.values.numbers import constant, fits, narrow_number, zero
from pycompute.compiler.frontend.values.symbols import NUMBERS, Symbol
from pycompute.compiler.frontend.values.traced import (
    CHANGED_FIELD,
    STRONG,
    WEAK,
    Traced,
    change_site,
    index_of,
    is_array_comparison,
    is_array_value,
)
from pycompute.compiler.ir import bounds
from pycompute.compiler.ir.code import Assign, Bounds
from pycompute.compiler.symbolic import bits_of
from pycompute.errors import Error

_NUMBERS = (Traced, Symbol, *NUMBERS)
# For the inner part of a Maybe, on a path that has none.
_NOTHING: Any = object()

_Sample = tuple[Any, Snapshot]


class _JoinPattern:
    """How one value is joined. The base class is for a value that is the same on all paths."""

    value: Any = None

    def __init__(self, value: Any = None) -> None:
        self.value = value

    def signature(self) -> Hashable:
        """Equal for two patterns of a loop's variable if the later one holds no more than the earlier."""
        return type(self.value) is Conflict

    def assign(self, value: Any, state: Snapshot) -> None:
        """Set the variables at the end of one path."""

    def read(self, copies: bool) -> Any:
        """The joined value. It is made of `copies` if the variables are set again while it is in use."""
        return self.value

    def shared_copies(self) -> Iterator[_PrivateArray]:
        """The parts of this value that copy an array which has another name too."""
        return iter(())


class _Number(_JoinPattern):
    def __init__(self, dtype: DType, weak: int, limits: Bounds | None, has_sources: bool = False) -> None:
        self._type, self._weak, self._limits = dtype, weak, limits
        self._variable = current().add_distinct("variable", dtype, limits=limits)
        self._sources: list[tuple[list[Any], Any]] = []
        if has_sources:
            current().sources[self._variable] = self._sources

    def signature(self) -> Hashable:
        return self._type.str, self._type, self._weak, self._limits

    def assign(self, value: Any, state: Snapshot) -> None:
        dtype, tracer = self._type, current()
        if value is not _NOTHING and not fits(value, dtype):
            check(constant(False, BOOL), OverflowError, f"a Python integer does not fit {dtype}")
            value = _NOTHING
        if value is _NOTHING:
            value = zero(dtype)
        self._sources.append((tracer.block, value))
        if self._weak and type(value) is Symbol:
            value = narrow_number(value, dtype)
        tracer.block.append(Assign(self._variable, index_of(as_common(value, dtype))))

    def read(self, copies: bool) -> Any:
        tracer = current()
        place = tracer.add_distinct("copy", self._type, self._variable) if copies else self._variable
        return Traced(tracer, place, self._weak)


class _PrivateArray(_JoinPattern):
    """A private array, whose elements are copied."""

    def __init__(
        self,
        dtype: DType,
        site: Hashable,
        shared: list[PrivateMemory],
        copied_at: tuple[Hashable, str] | None,
    ) -> None:
        self._type, self._site, self._shared, self._copied_at = dtype, site, shared, copied_at
        self._memory = self._new_memory()

    def _new_memory(self) -> PrivateMemory:
        memory = PrivateMemory(self._type.base, self._type.shape, self._site)
        memory.copied_at = self._copied_at
        return memory

    def signature(self) -> Hashable:
        return "array", self._type, self._copied_at is None

    def assign(self, value: Any, state: Snapshot) -> None:
        self._memory.fill(value if value is not _NOTHING else None)

    def read(self, copies: bool) -> Any:
        if not copies:
            return whole_array(self._memory)
        copy = self._new_memory()
        copy.fill(whole_array(self._memory))
        return whole_array(copy)

    def shared_copies(self) -> Iterator[_PrivateArray]:
        if self._shared:
            yield self

    def protect_originals(self) -> None:
        """Refuse later stores to the arrays that this copies."""
        for memory in self._shared:
            memory.copied_at = self._copied_at


class _Compound(_JoinPattern):
    def __init__(self, make: Callable[[dict[Any, Any]], Any], parts: dict[Any, _JoinPattern]) -> None:
        self._make, self._parts = make, parts

    def signature(self) -> Hashable:
        return tuple((key, part.signature()) for key, part in self._parts.items())

    def assign(self, value: Any, state: Snapshot) -> None:
        items = {} if value is _NOTHING else _items(value, state)
        for key, part in self._parts.items():
            part.assign(_NOTHING if value is _NOTHING else items.get(key, UNBOUND), state)

    def read(self, copies: bool) -> Any:
        return self._make({key: part.read(copies) for key, part in self._parts.items()})

    def shared_copies(self) -> Iterator[_PrivateArray]:
        for part in self._parts.values():
            yield from part.shared_copies()


class _Comparison(_JoinPattern):
    """A comparison of array fields, which is both an array and one bool."""

    def __init__(self, dtype: DType) -> None:
        self._array, self._truth = _Number(dtype, STRONG, None), _Number(BOOL, STRONG, None)

    def signature(self) -> Hashable:
        return "comparison", self._array.signature()

    def assign(self, value: Any, state: Snapshot) -> None:
        self._array.assign(value, state)
        self._truth.assign(value if value is _NOTHING else value._one_bool, state)

    def read(self, copies: bool) -> Any:
        return self._array.read(copies)._with_truth(self._truth.read(copies))


class _Optional(_JoinPattern):
    def __init__(self, absent: Any, inner: _JoinPattern) -> None:
        self._absent, self._inner, self._present = absent, inner, _Number(BOOL, WEAK, None)

    def signature(self) -> Hashable:
        return "optional", self._absent is None, self._inner.signature()

    def assign(self, value: Any, state: Snapshot) -> None:
        present: Any = value is not self._absent and value is not _NOTHING
        if type(value) is Maybe and value._absent is self._absent:
            present, value = value._present, value._value
        self._present.assign(present, state)
        self._inner.assign(_NOTHING if present is False else value, state)

    def read(self, copies: bool) -> Any:
        return Maybe(self._present.read(copies), self._inner.read(copies), self._absent)

    def shared_copies(self) -> Iterator[_PrivateArray]:
        return self._inner.shared_copies()


class Join:
    """The objects that all of some states have, and how each one's contents are joined."""

    def __init__(self, states: Sequence[Snapshot], site: Hashable, is_loop: bool = False) -> None:
        self._states, self._site, self._is_loop = states, site, is_loop
        self._where = "the rounds of a loop" if is_loop else "the branches"
        shared = [
            each
            for key, (each, _) in states[0].contents.items()
            if all(key in state.contents for state in states)
        ]
        self._spare = self._spare_references([each for each in shared if type(each) is Variables])
        self._objects = [(each, pattern) for each in shared if (pattern := self._in_place(each))]
        for _, pattern in self._objects:
            for copy in pattern.shared_copies():
                copy.protect_originals()

    def signature(self) -> Hashable:
        return frozenset((id(each), pattern.signature()) for each, pattern in self._objects)

    def assign(self, state: Snapshot) -> None:
        for each, pattern in self._objects:
            pattern.assign(state.of(each), state)

    def install(self, copies: bool = False) -> None:
        """Give the objects their joined contents."""
        for state in reversed(self._states):
            state.restore()
        for each, pattern in self._objects:
            items = pattern.read(copies)
            replace_contents(each, list(items.values()) if isinstance(each, list) else items)

    def _spare_references(self, frames: list[Variables]) -> list[tuple[Snapshot, Any]]:
        """The references from names that some path has not set, such as a loop's temporaries.

        They do not keep an array from being copied.
        """
        spare = []
        for frame in frames:
            tables = [state.of(frame) for state in self._states]
            for state, table in zip(self._states, tables, strict=True):
                for name, value in table.items():
                    if any(name not in other or type(other[name]) is Conflict for other in tables):
                        spare.append((state, _identity(value)))
        return spare

    def _in_place(self, container: Any) -> _JoinPattern | None:
        saved = [state.of(container) for state in self._states]
        if isinstance(container, set | np.ndarray):
            if any(
                each != saved[0] if isinstance(each, set) else bits_of(each) != bits_of(saved[0])
                for each in saved
            ):
                raise Retrace(
                    self._site,
                    f"{self._where} change a {type(container).__name__}; use an array from np.zeros",
                )
            return None
        tables = [dict(enumerate(each)) if isinstance(each, list) else each for each in saved]
        is_frame = type(container) is Variables
        if not is_frame and any(each.keys() != tables[0].keys() for each in tables):
            kind = type(container).__name__
            raise Retrace(
                self._site,
                f"{self._where} change the length of a {kind}; use an array from np.zeros, with a count",
            )
        parts = {}
        for key in {key: None for table in tables for key in table}:
            values = [table.get(key, UNBOUND) for table in tables]
            parts[key] = part = self._pattern(list(zip(values, self._states, strict=True)))
            if not is_frame and type(part.value) is Conflict:
                raise Retrace(*part.value)
        return _Contents(dict, parts) if any(map(_differs, parts.values())) else None

    def _pattern(self, samples: list[_Sample], is_partial: bool = False) -> _JoinPattern:
        """`is_partial` says that other paths have no such value, so a number needs a variable in any case."""
        values = [value for value, _ in samples]
        first = values[0]
        if all(_is_same(first, other) for other in values) and (not is_partial or isinstance(first, str)):
            return _JoinPattern(first)
        if conflicts := [each for each in values if type(each) is Conflict]:
            return _JoinPattern(conflicts[0])
        for absent in (UNBOUND, None):
            if any(each is absent or (type(each) is Maybe and each._absent is absent) for each in values):
                return self._optional(samples, absent)
        if all(is_array_comparison(each) and each.dtype == first.dtype for each in values):
            return _Comparison(first.dtype)
        if any(map(_is_whole_array, values)) and all(
            _is_whole_array(each) or is_array_value(each) for each in values
        ):
            return self._array(samples, is_partial)
        if all(isinstance(each, _NUMBERS) for each in values) or any(type(each) is Traced for each in values):
            return self._number(values, is_partial)
        return self._compound(samples, is_partial)

    def _optional(self, samples: list[_Sample], absent: Any) -> _JoinPattern:
        present = [
            (value._value if type(value) is Maybe and value._absent is absent else value, state)
            for value, state in samples
            if value is not absent
        ]
        if not present:
            return _JoinPattern(absent)
        inner = self._pattern(present, is_partial=True)
        # A name that some paths lack is mostly a temporary. Refusing to read it keeps its original writable.
        if absent is UNBOUND and any(inner.shared_copies()):
            return self._shared("an array")
        return inner if type(inner.value) is Conflict else _Optional(absent, inner)

    def _number(self, values: list[Any], is_partial: bool) -> _JoinPattern:
        if not all(isinstance(each, (*_NUMBERS, tuple)) for each in values):
            return self._conflict(values)
        shapes = {
            each.dtype.shape if type(each) is Traced else () for each in values if type(each) is not tuple
        }
        # A number fills an array only as the function's result. Elsewhere its sum, say, would change.
        if len(shapes - {()} if self._site == WHOLE_FUNCTION else shapes) > 1:
            reason = (
                f"{self._where} give arrays of different shapes, or an array and a number; "
                "make an array of the number, or pass a comparison to bool"
            )
            return _JoinPattern(Conflict(self._site, reason))
        try:
            scalars = not any(isinstance(each, tuple) for each in values)
            dtype, weak = joined_type(values) if scalars else (common_type(values), STRONG)
        except Error as error:
            return _JoinPattern(Conflict(self._site, str(error)))
        limits = None
        if weak and dtype == INT64:
            limits = bounds.union([*map(_bounds_of, values), *[(0, 0)] * is_partial])
            limits = bounds.widened(limits) if self._is_loop else limits
        if weak == WEAK:
            current().joined_numbers[self._site] = None
        return _Number(
            dtype, weak, limits, has_sources=bool(weak) and dtype.kind == "f" and not self._is_loop
        )

    def _array(self, samples: list[_Sample], is_partial: bool) -> _JoinPattern:
        types = [
            each.dtype if type(each) is Traced else np.dtype((each.dtype, each.shape)) for each, _ in samples
        ]
        if len({each.shape for each in types}) > 1:
            return _JoinPattern(Conflict(self._site, f"{self._where} give arrays of different shapes"))
        if not self._are_unshared(samples, is_partial):
            return self._shared("an array")
        dtype = np.dtype((np.result_type(*[each.base for each in types]), types[0].shape))
        tables = [(each, state) for each, state in samples if type(each) is Table]
        shared = [each._memory for each, state in tables if self._names_of(each, state, is_partial) > 1]
        earlier = next((each._memory.copied_at for each, _ in tables if each._memory.copied_at), None)
        if fields := [each.dtype for each, _ in samples if type(each) is Traced]:
            earlier = change_site(fields[0].base), CHANGED_FIELD
        copied_at = self._shared("an array").value if shared else earlier
        return _PrivateArray(dtype, tables[0][0]._memory.site, shared, copied_at)

    def _compound(self, samples: list[_Sample], is_partial: bool) -> _JoinPattern:
        values = [value for value, _ in samples]
        kind = type(values[0])
        is_object = not hasattr(kind, "_held") and is_instance_with_attributes(values[0])
        is_tuple = issubclass(kind, tuple)
        if any(type(each) is not kind for each in values) or not (
            is_tuple or is_object or kind in (list, dict)
        ):
            return self._conflict(values)
        is_frozen = is_tuple or getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
        if not (is_frozen or self._are_unshared(samples, is_partial)):
            return self._shared(f"a {kind.__name__}")
        tables = [_items(*sample) for sample in samples]
        if any(each.keys() != tables[0].keys() for each in tables):
            return _JoinPattern(Conflict(self._site, f"{self._where} give different numbers of values"))
        parts = {
            key: self._pattern(
                [(table[key], state) for table, (_, state) in zip(tables, samples, strict=True)], is_partial
            )
            for key in tables[0]
        }
        conflict = next((part for part in parts.values() if type(part.value) is Conflict), None)
        return conflict or _Compound(partial(_rebuilt, kind), parts)

    def _are_unshared(self, samples: list[_Sample], is_partial: bool) -> bool:
        """Whether nothing else refers to these objects, so that a copy can replace them."""
        return all(
            type(value) is Traced or self._names_of(_identity(value), state, is_partial) <= 1
            for value, state in samples
        )

    def _names_of(self, value: Any, state: Snapshot, is_partial: bool) -> int:
        """The references to an object, less the spare ones."""
        held = _identity(value)
        spare = 0 if is_partial else sum(owner is state and other is held for owner, other in self._spare)
        return state.references[id(value)] - spare

    def _shared(self, what: str) -> _JoinPattern:
        reason = f"{self._where} choose {what} that has another name too; copy its elements, as with a[:] = b"
        return _JoinPattern(Conflict(self._site, reason))

    def _conflict(self, values: list[Any]) -> _JoinPattern:
        kinds = sorted({"number" if isinstance(each, _NUMBERS) else type(each).__name__ for each in values})
        if kinds == ["number", "tuple"]:
            return _JoinPattern(Conflict(self._site, f"{self._where} give different numbers of values"))
        reason = (
            f"{self._where} give different values of type {' and '.join(kinds)}; only numbers, tuples and "
            "arrays can differ"
        )
        return _JoinPattern(Conflict(self._site, reason))


class _Contents(_Compound):
    """The contents of an object that all paths share.

    It takes the contents as a snapshot saved them, and gives them as a dict.
    """

    def assign(self, value: Any, state: Snapshot) -> None:
        items = dict(enumerate(value)) if isinstance(value, list) else value
        for key, part in self._parts.items():
            part.assign(items.get(key, UNBOUND), state)

    def signature(self) -> Hashable:
        return frozenset((key, part.signature()) for key, part in self._parts.items())


def _differs(pattern: _JoinPattern) -> bool:
    return type(pattern) is not _JoinPattern or type(pattern.value) is Conflict


def _is_same(a: Any, b: Any) -> bool:
    if a is b or type(a) is not type(b):
        return a is b
    if type(a) is Traced:
        return (a._index, a._weak) == (b._index, b._weak) and _is_same(a._one_bool, b._one_bool)
    if type(a) is Symbol:
        return bool(a._key == b._key)
    if isinstance(a, _NUMBERS):
        return bool(bits_of(a) == bits_of(b) and getattr(a, "dtype", None) == getattr(b, "dtype", None))
    return type(a) in (str, range) and a == b


def _is_whole_array(value: Any) -> bool:
    return type(value) is Table and value._is_whole and type(value._memory) is PrivateMemory


def _identity(value: Any) -> Any:
    return value._memory if type(value) is Table else value


def _bounds_of(value: Any) -> Bounds:
    if type(value) is Traced:
        return value._bounds or (0, 1)
    if type(value) is Symbol:
        return bounds.of_type(INT32 if fits(value, INT32) else INT64) or (0, 0)
    return int(value), int(value)


def _items(value: Any, state: Snapshot) -> dict[Any, Any]:
    if isinstance(value, tuple):
        return dict(enumerate(value))
    saved = state.of(value if isinstance(value, list | dict) else vars(value))
    return dict(enumerate(saved)) if isinstance(saved, list) else saved


def _rebuilt(kind: Any, items: dict[Any, Any]) -> Any:
    if kind is dict:
        return items
    if issubclass(kind, list | tuple):
        return getattr(kind, "_make", kind)(items.values())
    made = object.__new__(kind)
    vars(made).update(items)
    return made
