"""Stand-ins for captured numbers, so that one trace serves all their values.

Whatever steers the trace becomes a guard, and the trace holds for the later calls that meet its guards.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pycompute.compiler.frontend.tracer import current
from pycompute.compiler.frontend.values.traced import OPERATOR_NAMES, Arithmetic
from pycompute.compiler.symbolic import apply, bits_of, present

_T = TypeVar("_T")
Reader = Callable[[list[Any]], Any]

NUMBERS = (int, float, complex, np.number, np.bool_, np.datetime64, np.void)
# Each call would repeat the host's arithmetic, so a longer expression is fixed instead.
_MOST_OPERATIONS = 32


class Guard(NamedTuple):
    read: Reader
    test: Callable[[Any], Any]
    outcome: Any


class Symbol:
    """A captured value, or host arithmetic on some, that `read` gets from a later call's captures.

    Symbols with equal keys have equal values.
    """

    __slots__ = ("_key", "_read", "_size", "_value")

    def __init__(self, value: Any, read: Reader, key: Hashable, size: int = 0) -> None:
        self._value, self._read, self._key, self._size = value, read, key, size

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._value)

    def __bool__(self) -> bool:
        return tested(self, bool)

    def __getitem__(self, key: Any) -> Any:
        return on_host(_field(key), self)

    def __len__(self) -> int:
        return len(self._value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__array"):
            raise AttributeError(name)
        return getattr(self._value if name == "dtype" else fixed(self), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(fixed(self), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(value, Arithmetic) for value in inputs):
            return NotImplemented
        if method != "__call__" or options:
            return getattr(ufunc, method)(*map(fixed, inputs), **options)
        return on_host(ufunc, *inputs)


_field = lru_cache(maxsize=256)(operator.itemgetter)


def _define_operator(name: str, function: Callable[[Any, Any], Any], reflects: bool = True) -> None:
    def forward(self: Symbol, other: Any) -> Any:
        return NotImplemented if isinstance(other, Arithmetic) else on_host(function, self, other)

    setattr(Symbol, f"__{name}__", forward)
    if reflects:
        setattr(Symbol, f"__r{name}__", lambda self, other: on_host(function, other, self))


def _define_method(name: str, function: Callable[..., Any], needs_value: bool) -> None:
    def method(self: Symbol, *args: Any) -> Any:
        return function(fixed(self), *args) if needs_value else on_host(function, self, *args)

    setattr(Symbol, f"__{name}__", method)


for _name in OPERATOR_NAMES:
    _define_operator(_name, getattr(operator, f"__{_name}__"))
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    _define_operator(_name, getattr(operator, _name), reflects=False)
_define_operator("divmod", divmod)
for _function in (operator.neg, operator.pos, operator.invert, abs, round):
    _define_method(_function.__name__, _function, needs_value=False)
for _conversion in (operator.index, int, float, complex, hash, str, repr, format):
    _define_method(_conversion.__name__, _conversion, needs_value=True)


def constant_symbol(value: Any) -> Symbol:
    """A number that was reached through an object. It is a kernel argument too, but of this trace alone."""
    return Symbol(value, lambda _: value, next(current().serials))


def plain(value: Any) -> Any:
    """The value that a Symbol has in this call; anything else as it is.

    Only its type holds for later calls.
    """
    return value._value if type(value) is Symbol else value


def reader(value: Any) -> Reader:
    """A function that reads a Symbol, or gives a plain value, from a later call's captures."""
    return value._read if type(value) is Symbol else lambda captures: value


def tested(value: Any, test: Callable[[Any], _T]) -> _T:
    """`test` of a Symbol or a plain value. The trace holds only where it gives the same."""
    outcome = test(plain(value))
    if type(value) is Symbol:
        current().guards.setdefault((value._key, test), Guard(value._read, test, outcome))
    return outcome


def fixed(value: Any) -> Any:
    """A Symbol's value, or anything else as it is. The trace holds only for that value."""
    if type(value) is Symbol:
        tested(value, bits_of)
    return plain(value)


def derived(symbol: Symbol, function: Callable[[Any], Any], key: Hashable) -> Symbol:
    """A part of a captured range or array, which `function` reads with no help from a plan."""
    read = symbol._read
    return Symbol(
        present(function(symbol._value)), lambda captures: function(read(captures)), (key, symbol._key)
    )


def on_host(function: Callable[..., Any], *operands: Any) -> Any:
    """Call a pure function. A number that it makes of Symbols is a Symbol."""
    symbols = [each for each in operands if type(each) is Symbol]
    if not symbols:
        return function(*operands)
    values, size = list(map(plain, operands)), 1 + sum(each._size for each in symbols)
    # Under a `try`, another value might take the handler.
    is_followed = size <= _MOST_OPERATIONS and not current().handlers
    if not (is_followed and all(type(each) is Symbol or isinstance(each, NUMBERS) for each in operands)):
        return function(*map(fixed, operands))
    first = function(*values)
    if not isinstance(first, NUMBERS):
        return function(*map(fixed, operands))
    readers = [reader(operand) for operand in operands]

    def of_same_type(*later: Any) -> Any:
        result = function(*later)
        if type(result) is not type(first):  # 2 ** -1 is a float, and types shape the trace
            raise TypeError
        return result

    keys: list[Any] = [
        each._key if type(each) is Symbol else (type(each), bits_of(each)) for each in operands
    ]
    return Symbol(
        first,
        lambda captures: apply(of_same_type, *[read(captures) for read in readers]),
        (function, *keys),
        size,
    )
