"""Values that only some paths have."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from pycompute.compiler.frontend.values.faults import check
from pycompute.compiler.frontend.values.numbers import operand
from pycompute.compiler.frontend.values.traced import Arithmetic, Traced

UNBOUND: Any = object()


class Conflict(NamedTuple):
    """What a name holds where the paths of `site` gave it values that cannot be joined.

    Reading it is an error.
    """

    site: Hashable
    reason: str

    def _held(self) -> tuple[()]:
        return ()


class Maybe(Arithmetic):
    """`value` where `present` holds, and elsewhere `absent`, which is None or UNBOUND."""

    __slots__ = ("_absent", "_present", "_value")

    def __init__(self, present: Traced, value: Any, absent: Any) -> None:
        self._present, self._value, self._absent = present, value, absent

    def _held(self) -> tuple[Any]:
        return (self._value,)

    def _required(self) -> Any:
        check(self._present, TypeError, "a value is None where a number is needed")
        return self._value

    def _as_operand(self) -> Any:
        value = self._required()
        return value if isinstance(value, tuple | list) else operand(value)

    def __bool__(self) -> bool:
        return bool(settled(self))

    def __eq__(self, other: object) -> Any:
        value = settled(self)
        return value is other if value is None or other is None else value == other

    def __ne__(self, other: object) -> Any:
        return not self == other

    def __getitem__(self, key: Any) -> Any:
        return self._required()[key]

    def __iter__(self) -> Iterator[Any]:
        values: Iterable[Any] = self._required()
        return iter(values)

    def __len__(self) -> int:
        return len(self._required())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._required(), name)


def settled(value: Any) -> Any:
    """A Maybe as its value on one path and as None on another, for code that the tracer cannot see into."""
    if type(value) is not Maybe:
        return value
    return value._value if value._present else None


def required(value: Any) -> Any:
    """A Maybe as its value, with a fault where it is None."""
    return value._required() if type(value) is Maybe else value
