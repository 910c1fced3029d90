"""Runs a function's IR over a whole NumPy array, so that it means what it means on a device."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycompute.compiler import Function
from pycompute.compiler.host_casts import astype
from pycompute.compiler.ir import bounds
from pycompute.compiler.ir.code import (
    Assign,
    Check,
    If,
    Jump,
    Label,
    Loop,
    Op,
    Statement,
    reads_of,
    walk,
)
from pycompute.errors import UnsupportedError

_Column = NDArray[Any]
# The elements that are running: all of them, or those at some positions.
_Lanes = slice | NDArray[np.intp]
_ALL = slice(None)


def evaluate(function: Function, values: _Column) -> _Column:
    """A function of each value, which may be `values` itself."""
    if function.dtype.kind not in "biuf":
        raise UnsupportedError(
            f'"host" runs functions that give real numbers and bools, not {function.dtype}'
        )
    with np.errstate(all="ignore"):
        return _Evaluation(function, values).run()


class _Evaluation:
    """Each value is a column with a row for every element, or with one row for them all."""

    def __init__(self, function: Function, values: _Column) -> None:
        self._code, self._ops, self._count = function._code, function._code.ops, len(values)
        self._columns: dict[int, _Column] = {}
        self._owned: set[int] = set()  # the columns that nothing else shares
        self._waiting: dict[int, list[_Lanes]] = {}  # at each label
        self._loops = 0
        args, regions = iter(function._args), iter(function._regions)
        for place, op in enumerate(self._ops):
            if op.name == "table":
                region = next(regions, None)
                if region is None or region.queue is not None or not op.attribute.addressable:
                    raise UnsupportedError(
                        '"host" cannot run a function that reads a device vector or a view'
                    )
                self._columns[place], _, _ = region.array, next(args), next(args)
            elif op.name in ("function", "opencl", "math"):
                raise UnsupportedError(f'"host" cannot run this function, since NumPy lacks {op.attribute}')
            elif op.name == "parameter":
                self._columns[place] = values.astype(op.dtype, copy=False)
            elif op.name in ("constant", "argument"):
                data = op.attribute if op.name == "constant" else next(args)
                self._columns[place] = (
                    np.array([data]) if type(data) is int else np.frombuffer(data, op.dtype)
                )

    def run(self) -> _Column:
        code = self._code
        lanes: _Lanes | None = _ALL if self._count else None
        last_uses = {place: number for number, each in enumerate(code.body) for place in self._uses(each)}
        for number, statement in enumerate(code.body):
            lanes = self._block([statement], lanes)
            for place in self._uses(statement):
                if last_uses[place] == number and place != code.result:
                    self._columns.pop(place, None)
        result = self._columns.get(code.result, np.zeros(1, code.dtype))
        return result if len(result) == self._count else np.repeat(result, self._count)

    def _uses(self, statement: Statement) -> set[int]:
        return {
            place
            for each in walk([statement])
            for place in (self._ops[each].inputs if type(each) is int else reads_of(each))
        }

    def _block(self, statements: Iterable[Statement], lanes: _Lanes | None) -> _Lanes | None:
        """Gives the elements that reach its end."""
        for statement in statements:
            if type(statement) is Label:
                lanes = self._joined([lanes, *self._waiting.pop(statement.label, ())])
            elif lanes is not None:
                lanes = self._statement(statement, lanes)
        return lanes

    def _statement(self, statement: Any, lanes: _Lanes) -> _Lanes | None:
        if type(statement) is int:
            self._compute(statement, lanes)
        elif type(statement) is Assign:
            self._write(statement.variable, lanes, self._read(statement.value, lanes))
        elif type(statement) is Check:
            if not self._read(statement.holds, lanes).all():
                raise statement.site.kind(statement.site.message)
        elif type(statement) is If:
            then, otherwise = self._split(self._read(statement.condition, lanes), lanes)
            return self._joined(
                [self._block(statement.then, then), self._block(statement.otherwise, otherwise)]
            )
        elif type(statement) is Loop:
            return self._loop(statement, lanes)
        elif type(statement) is Jump:
            self._waiting.setdefault(statement.label, []).append(lanes)
            return None
        return lanes

    def _loop(self, loop: Loop, lanes: _Lanes | None) -> _Lanes | None:
        ended: list[_Lanes | None] = []
        self._loops += 1
        counter, step = loop.counter, (loop.start, 0)
        while lanes is not None:
            if counter is not None:
                self._write(counter, lanes, self._read(step[0], lanes) + step[1])
                lanes, done = self._split(self._read(counter, lanes) < self._read(loop.stop, lanes), lanes)
                ended, step = [*ended, done] if done is not None else ended, (counter, 1)
            lanes = self._block(loop.body, lanes)
        self._loops -= 1
        return self._joined(ended)

    def _split(self, holds: _Column, lanes: _Lanes) -> tuple[_Lanes | None, _Lanes | None]:
        if holds.all() or not holds.any():
            return (lanes, None) if holds[0] else (None, lanes)
        yes, no = np.flatnonzero(holds), np.flatnonzero(~holds)
        return (yes, no) if isinstance(lanes, slice) else (lanes[yes], lanes[no])

    def _joined(self, parts: list[_Lanes | None]) -> _Lanes | None:
        present: list[Any] = [each for each in parts if each is not None]
        if len(present) < 2:
            return next(iter(present), None)
        return _ALL if sum(map(len, present)) == self._count else np.concatenate(present)

    def _read(self, place: int, lanes: _Lanes) -> _Column:
        column = self._columns.get(place)
        if column is None:  # a variable that no element here has set, and that none goes on to use
            return np.zeros(1, self._ops[place].dtype)
        return column if len(column) == 1 else column[lanes]

    def _own(self, place: int) -> _Column:
        """A value's column, with a row of its own for every element."""
        if place not in self._owned or place not in self._columns:
            column = np.zeros(self._count, self._ops[place].dtype)
            column[...] = self._columns.get(place, column)
            self._columns[place] = column
            self._owned.add(place)
        return self._columns[place]

    def _write(self, place: int, lanes: _Lanes, rows: _Column) -> None:
        if isinstance(lanes, slice) and not self._loops and self._ops[place].name != "variable":
            self._columns[place] = (
                rows.copy() if self._ops[place].name in ("copy", "member", "load") else rows
            )
            self._owned.discard(place)
        else:
            self._own(place)[lanes] = rows

    def _compute(self, place: int, lanes: _Lanes) -> None:
        op = self._ops[place]
        if op.name not in ("load", "store"):
            self._write(
                place, lanes, _computed(self._ops, op, [self._read(each, lanes) for each in op.inputs])
            )
            return
        memory, at = op.inputs[0], self._read(op.inputs[1], lanes)
        if self._ops[memory].name == "table":
            self._write(place, lanes, self._columns[memory][at].astype(op.dtype))
            return
        rows = np.arange(self._count)[lanes]
        if op.name == "load":
            self._write(place, lanes, self._own(memory)[rows, at])
        else:
            self._own(memory)[rows, at] = self._read(op.inputs[2], lanes)


def _computed(ops: tuple[Op, ...], op: Op, inputs: list[_Column]) -> Any:
    name, first, count = op.name, inputs[0], max(map(len, inputs))
    if name == "copy":
        return first
    if name == "cast":
        return astype(first, op.dtype)
    if name in ("select", "where"):
        return np.where(first.reshape(-1, *[1] * op.dtype.ndim), inputs[1], inputs[2])
    if name == "assemble":
        whole = np.zeros(count, op.dtype)
        for place, part in enumerate(inputs):
            _member(whole, op.dtype, place)[...] = part
        return whole
    if name == "member":
        return _member(first, ops[op.inputs[0]].dtype, op.attribute)
    if name == "member_at":
        return first[np.arange(count) % len(first), inputs[1]]
    if name in ("is_index", "position"):
        index = np.where(first < 0, first + inputs[1], first)
        holds = (index >= 0) & (index < inputs[1])
        return holds if name == "is_index" else np.where(holds, index, 0)
    if name.endswith("fits"):
        return _fits(op, inputs)
    if (
        name == "power" and op.dtype.kind == "i"
    ):  # NumPy refuses a negative power, and a device drops the fraction
        powers = np.power(first, np.where(inputs[1] < 0, inputs[1] & 1, inputs[1]))
        return np.where((inputs[1] < 0) & (abs(first) != 1), 0, powers)
    if name == "reciprocal" and op.dtype.kind in "iu":
        return np.where(abs(first) == 1, first, 0)
    # NumPy has exact forms for a power whose exponent is a scalar.
    result = getattr(np, name)(
        first, *[each[0] if name == "power" and len(each) == 1 else each for each in inputs[1:]]
    )
    return result if op.attribute is None else result[op.attribute]


def _member(whole: _Column, dtype: np.dtype[Any], place: int) -> Any:
    if dtype.kind == "c":
        return whole.imag if place else whole.real
    return whole[:, place] if dtype.shape else whole[(dtype.names or ())[place]]


def _fits(op: Op, inputs: list[_Column]) -> Any:
    low, high = bounds.of_type(op.attribute or np.dtype(np.int64)) or (0, 0)
    if op.name == "fits":
        return (inputs[0] >= low) & (inputs[0] <= high)
    name, (a, b) = op.name.removesuffix("_fits"), np.broadcast_arrays(*inputs)
    # Floats settle all but the results near the limit.
    size = abs(
        np.ldexp(a.astype(float), np.clip(b, 0, 99))
        if name == "left_shift"
        else getattr(np, name)(a.astype(float), b)
    )
    holds, near = size < 2.0**62, (size >= 2.0**62) & (size < 2.0**64)
    exact = getattr(np, name)(a[near].astype(object), b[near].astype(object))
    holds[near] = (exact >= low) & (exact <= high)
    return holds & (b >= 0) if name in ("left_shift", "power") else holds
