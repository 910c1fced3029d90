"""Stand-ins for captured numbers and ranges, which prove that a trace does not depend on their values."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from pycompute.compiler.frontend.traced import Traced
from pycompute.compiler.symbolic import apply, present

Reader = Callable[[list[Any]], Any]


class ValueNeededError(Exception):
    """The function looks at a captured value, so it has to be traced with the value itself."""


class Symbol:
    """A captured value, or host arithmetic on some, that can be read again from a later call's captures.

    Any use that could steer the trace raises.
    """

    __slots__ = ("_read", "_value")

    def __init__(self, value: Any, read: Reader) -> None:
        self._value = value
        self._read = read

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ValueNeededError

    __bool__ = __hash__ = __repr__ = __array__ = __iter__ = _refuse

    def __eq__(self, other: object) -> Any:
        return NotImplemented if isinstance(other, Traced) else self._refuse()

    def __getitem__(self, index: Any) -> Traced:
        if not isinstance(index, Traced) or not hasattr(self._value, "_regions"):
            self._refuse()
        return index._lookup(self)

    def __neg__(self) -> Any:
        return on_host(operator.neg, self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(value, Traced) for value in inputs):
            return NotImplemented
        if method != "__call__" or options:
            self._refuse()
        return on_host(ufunc, *inputs)


def _define_operator(name: str) -> None:
    function = getattr(operator, f"__{name}__")

    def forward(self: Symbol, other: Any) -> Any:
        return NotImplemented if isinstance(other, Traced) else on_host(function, self, other)

    setattr(Symbol, f"__{name}__", forward)
    setattr(Symbol, f"__r{name}__", lambda self, other: on_host(function, other, self))


for _name in (
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
):
    _define_operator(_name)


def plain(value: Any) -> Any:
    """The present value of what may be a Symbol."""
    return value._value if isinstance(value, Symbol) else value


def reader(value: Any) -> Reader:
    """How to get what may be a Symbol from a later call's captures."""
    return value._read if isinstance(value, Symbol) else lambda captures: value


def length_of(value: Any) -> Any:
    """`len`, which for the Symbol of a range is a Symbol."""
    if not isinstance(value, Symbol):
        return len(value)
    read = value._read
    return Symbol(present(value._value._length), lambda captures: read(captures)._length)


def on_host(function: Callable[..., Any], *operands: Any) -> Any:
    """Call a pure function of numbers. The result is a Symbol if any of them is."""
    if not any(isinstance(operand, Symbol) for operand in operands):
        return function(*operands)
    values = [plain(operand) for operand in operands]
    if not all(isinstance(value, int | float | complex | np.generic) for value in values):
        raise ValueNeededError
    first = function(*values)
    if not isinstance(first, int | float | complex | np.number):
        raise ValueNeededError
    readers = [reader(operand) for operand in operands]

    def of_same_type(*later: Any) -> Any:
        result = function(*later)
        if type(result) is not type(first):  # 2 ** -1 is a float, and types shape the trace
            raise ValueNeededError
        return result

    return Symbol(first, lambda captures: apply(of_same_type, *[read(captures) for read in readers]))
