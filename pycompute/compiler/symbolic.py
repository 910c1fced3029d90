"""Lengths and numbers that a plan takes as parameters.

Host code runs on these stand-ins once. Arithmetic on them becomes the plan's program, and whatever decides
the code's course becomes a guard. So the plan holds for exactly those calls that would take the same course.
"""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn, TypeVar

import numpy as np

from pycompute.opencl.enqueue.plan import Place, Step

_T = TypeVar("_T")

# The instructions of csrc/plan.c.
_CONSTANT, _UNBOX, _REQUIRE, _ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _REMAINDER = range(8)
_SHIFT_LEFT, _SHIFT_RIGHT, _AND, _OR, _LESS, _EQUAL, _BIT_LENGTH = range(8, 15)
_INSTRUCTION = struct.Struct("=3q")
_LARGEST = 3 << 61  # a register's own limit is somewhat higher


class NoPlanError(Exception):
    """The call depends on something that a plan cannot take as a parameter."""


class PlanProgram:
    """What a plan computes before it launches. Its parameters are the first `registers` and `objects`."""

    def __init__(self, registers: int, objects: int) -> None:
        self._first_register, self._first_object = registers, objects
        self._registers: dict[tuple[int, int, int], int] = {}
        self.conversions: list[Step] = []

    def instruction(self, operation: int, a: int, b: int = 0) -> int:
        """The register that holds its result."""
        return self._registers.setdefault((operation, a, b), self._first_register + len(self._registers))

    def register_of(self, value: Size | int) -> int:
        return value.register if isinstance(value, Size) else self.instruction(_CONSTANT, value)

    def require(self, register: int, value: int) -> None:
        self.instruction(_REQUIRE, register, value)

    def convert(self, function: Callable[..., Any], operands: tuple[Any, ...], value: Any) -> Parameter:
        self.conversions.append((function, *map(self.operand, operands)))
        return Parameter(self, self.object_count - 1, value)

    def operand(self, value: Any) -> Any:
        """A symbolic value's place in the frame, and anything else as it is."""
        if type(value) not in SYMBOLIC:
            return value
        if value.program is not self:
            raise NoPlanError
        return (
            Place.of(Place.REGISTER, value.register)
            if type(value) is Size
            else Place.of(Place.OBJECT, value.index)
        )

    @property
    def object_count(self) -> int:
        return self._first_object + len(self.conversions)

    @property
    def is_too_long(self) -> bool:
        return self._first_register + len(self._registers) > 2048  # MAX_REGISTERS

    def packed(self) -> bytes:
        return b"".join(_INSTRUCTION.pack(*instruction) for instruction in self._registers)


def _refuse(*_: object, **__: object) -> NoReturn:
    raise NoPlanError


def _is_integer(value: Any) -> bool:
    return type(value) is Size or (isinstance(value, int) and abs(value) < _LARGEST)


def _arithmetic(operation: int, function: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    """The plain and the reflected operator."""

    def compute(size: Size, a: Any, b: Any) -> Any:
        value = function(present(a), present(b))
        if not (_is_integer(a) and _is_integer(b) and _is_integer(value)):
            return function(pinned(a), pinned(b))
        program = size.program
        return Size(
            program, program.instruction(operation, program.register_of(a), program.register_of(b)), value
        )

    return lambda self, other: compute(self, self, other), lambda self, other: compute(self, other, self)


class Size:
    """An integer: a length, an offset, or arithmetic on some. Where it has to be an `int`, it is pinned."""

    __slots__ = ("program", "register", "value")
    __array_ufunc__ = None
    __hash__ = _refuse  # a cache would keep it beyond its program

    def __init__(self, program: PlanProgram, register: int, value: int) -> None:
        self.program, self.register, self.value = program, register, value

    __add__, __radd__ = _arithmetic(_ADD, operator.add)
    __sub__, __rsub__ = _arithmetic(_SUBTRACT, operator.sub)
    __mul__, __rmul__ = _arithmetic(_MULTIPLY, operator.mul)
    __floordiv__, __rfloordiv__ = _arithmetic(_DIVIDE, operator.floordiv)
    __mod__, __rmod__ = _arithmetic(_REMAINDER, operator.mod)
    __lshift__, __rlshift__ = _arithmetic(_SHIFT_LEFT, operator.lshift)
    __rshift__, __rrshift__ = _arithmetic(_SHIFT_RIGHT, operator.rshift)
    __and__, __rand__ = _arithmetic(_AND, operator.and_)
    __or__, __ror__ = _arithmetic(_OR, operator.or_)

    def __neg__(self) -> Any:
        return 0 - self

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def bit_length(self) -> Size:
        return Size(
            self.program, self.program.instruction(_BIT_LENGTH, self.register), self.value.bit_length()
        )

    def _holds(self, operation: int, a: Any, b: Any) -> bool:
        test = operator.lt if operation == _LESS else operator.eq
        if not (_is_integer(a) and _is_integer(b)):
            # No register reaches the limits of 64 bits, so there a comparison needs no guard.
            beyond = any(isinstance(each, int) and abs(each) >= 2**63 - 1 for each in (a, b))
            return bool(test(present(a), present(b)) if beyond else test(pinned(a), pinned(b)))
        program, holds = self.program, bool(test(present(a), present(b)))
        program.require(program.instruction(operation, program.register_of(a), program.register_of(b)), holds)
        return holds

    def __lt__(self, other: Any) -> bool:
        return self._holds(_LESS, self, other)

    def __gt__(self, other: Any) -> bool:
        return self._holds(_LESS, other, self)

    def __le__(self, other: Any) -> bool:
        return not self > other

    def __ge__(self, other: Any) -> bool:
        return not self < other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Size | int | float | np.number) and self._holds(_EQUAL, self, other)

    def __bool__(self) -> bool:
        return self != 0

    def __index__(self) -> int:
        self.program.require(self.register, self.value)
        return self.value

    def __repr__(self) -> str:
        return repr(self.value)


class Parameter:
    """A user's number, or a function of some. Only `apply`, `decide` and `pinned` can look into it."""

    __slots__ = ("index", "program", "value")
    __bool__ = __hash__ = __eq__ = __array__ = _refuse

    def __init__(self, program: PlanProgram, index: int, value: Any) -> None:
        self.program, self.index, self.value = program, index, value

    def as_size(self) -> Size | int:
        """An integer that the user gave."""
        value = operator.index(self.value)
        if self.index >= self.program._first_object or not _is_integer(value):
            return operator.index(pinned(self))
        return Size(self.program, self.program.instruction(_UNBOX, self.index), value)


SYMBOLIC = frozenset({Size, Parameter})


def present(value: Any) -> Any:
    """The value in the call that is being compiled. Only its type holds for later calls."""
    return value.value if type(value) in SYMBOLIC else value


def apply(function: Callable[..., _T], *operands: Any) -> _T:
    """Call a pure function, whose result's type follows from its operands' types. A plan calls it again."""
    for operand in operands:
        if type(operand) in SYMBOLIC:
            result: _T = operand.program.convert(function, operands, function(*map(present, operands)))
            return result
    return function(*operands)


def decide(function: Callable[..., _T], *operands: Any) -> _T:
    """A pure function's result as it is. A plan holds only where the result is the same."""
    result = function(*map(present, operands))
    if any(type(operand) in SYMBOLIC for operand in operands):
        apply(partial(_require, function, result), *operands)
    return result


def _require(function: Callable[..., Any], expected: Any, *operands: Any) -> None:
    if function(*operands) != expected:
        raise NoPlanError


def pinned(value: Any) -> Any:
    """The value as it is. A plan holds only for that value."""
    if type(value) is Size:
        return operator.index(value)
    if type(value) is Parameter:
        decide(bits_of, value)
    return present(value)


def bits_of(value: Any) -> Any:
    """A number as a key under which the two zeros differ, and a NaN equals itself."""
    return value if isinstance(value, int | bytes) else np.asarray(value).tobytes()
