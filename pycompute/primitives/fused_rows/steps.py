"""An expression in which some steps fold rows, and the text of its phases."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pycompute.compiler.dtypes import DType
from pycompute.compiler.ir.code import Code
from pycompute.ranges.base import Range
from pycompute.ranges.computed import Computed
from pycompute.ranges.layout import LAYOUTS_KEPT, Layout, Writer, is_struct

# What a value varies with. A step's level joins those of its operands.
UNIFORM, ROW, COLUMN, ELEMENT = range(4)


class RowFold(NamedTuple):
    """The code of a step that folds each row of its first operand by `op`, the code of `ufunc`."""

    op: Code
    ufunc: np.ufunc
    dtype: DType


class _Value(NamedTuple):
    """A member, or a step of other values. Its `phase` is the depth of the folds that it needs."""

    name: str
    dtype: DType
    level: int
    phase: int
    source: Any  # a member's layout, or a step's code
    operands: tuple[int, ...] = ()


class RowsLayout(Layout):
    """Arguments: each member's in turn. A member is indexed by its level, and None stands for no member.

    It has no elements to load. It defines ALL_DECLARATIONS, ALL_FETCHES and ALL_PHASES, which use the
    macros of cpu.cl and gpu.cl.
    """

    readable = False

    def __init__(self, steps: tuple[Any, ...], levels: tuple[int | None, ...], *members: Layout) -> None:
        super().__init__(steps[-1][0].dtype)
        self.steps, self.levels = steps, levels
        self.values = values = _numbered(steps, levels, members)
        self.is_per_row = values[-1].level == ROW
        self.folds = [each for each in values if type(each.source) is RowFold]
        codes = [each.source for each in values if type(each.source) is Code]
        self.cost = sum(code.cost for code in codes)
        self.straight_line = all(c.is_total for c in codes) and not any(is_struct(v.dtype) for v in values)
        self.staged_bytes = sum(member.staged_bytes for member in members)
        # The steps whose elements outlast their phase's loop.
        self.kept = {len(values) - 1} | {
            place for each in values for place in each.operands if values[place].phase < each.phase
        }
        # At most what one element takes in private arrays.
        self.held_bytes = sum(
            each.dtype.itemsize
            for place, each in enumerate(values)
            if each.level == ELEMENT and (place in self.kept if each.operands else each.source.is_staged)
        )

    def define(self, writer: Writer) -> None:
        phases = _Phases(self, writer)
        lines = [line for phase in range(self.values[-1].phase + 1) for line in phases.lines(phase)]
        lines.append(f"{'STORE_ROWS' if self.is_per_row else 'STORE_ELEMENTS'}({self.values[-1].name})")
        writer.source.add(" ".join(["#define ALL_DECLARATIONS", *phases.declarations()]))
        writer.source.add(" ".join(["#define ALL_FETCHES", *phases.fetches()]))
        writer.source.add(" \\\n  ".join(["#define ALL_PHASES", *lines]))


def _numbered(steps: Sequence[Any], levels: Sequence[int | None], members: Sequence[Layout]) -> list[_Value]:
    """The members and the distinct steps, each after its operands."""
    values: list[_Value] = []
    places: dict[Any, int] = {}
    for k, (level, member) in enumerate(zip(levels, members, strict=True)):
        if level is not None:
            places[~k] = len(values)
            values.append(_Value(f"x{k}", member.dtype, level, 0, member))
    for k, (code, reads) in enumerate(steps):
        operands = tuple(places[each] for each in reads if each in places)
        places[k] = places.setdefault((code, operands), len(values))
        if places[k] == len(values):
            level, phase = UNIFORM, max(values[each].phase for each in operands)
            for each in operands:
                level |= values[each].level
            if type(code) is RowFold:
                level, phase = ROW, phase + 1
            else:
                level = ELEMENT if level & COLUMN else ROW
            values.append(_Value(f"t{k}", code.dtype, level, phase, code, operands))
    return values


class _Phases:
    """A phase folds what the one before it left, takes the steps on rows, and then those on elements."""

    def __init__(self, layout: RowsLayout, writer: Writer) -> None:
        source, self._values, self._kept = writer.source, layout.values, layout.kept
        self._types = [source.type(each.dtype) for each in self._values]
        self._names = [getattr(each.source, "op", each.source).emit(source) for each in self._values]
        self._opened: set[int] = set()
        self._first_fold = layout.folds[0].name

    def declarations(self) -> list[str]:
        """What all rows share."""
        places = range(len(self._values))
        folds = [k for k in places if type(self._values[k].source) is RowFold]
        lines = [f"DECLARE_FOLD({self._types[k]}, {self._values[k].name})" for k in folds]
        return lines + [self._macro("DECLARE_COLUMN", k) for k in places if self._values[k].level == COLUMN]

    def fetches(self) -> list[str]:
        members = [k for k, each in enumerate(self._values) if each.level == ELEMENT and not each.operands]
        return [f"FETCH_MEMBER({self._names[k]})" for k in members]

    def lines(self, phase: int) -> list[str]:
        due = [(k, each) for k, each in enumerate(self._values) if each.phase == phase]
        lines = []
        for k, (name, _, level, _, source, operands) in due:
            kind, function = self._types[k], self._names[k]
            if type(source) is RowFold:
                lines += self._opening(operands[0])
                element, is_first = self._read(operands[0], phase), int(name == self._first_fold)
                lines.append(f"FOLD({kind}, {name}, {function}, {element}, {is_first})")
            elif level == ROW and operands:
                lines.append(f"ROW_VALUE({kind}, {name}, {self._call(k, phase)})")
            elif level == ROW:
                lines.append(f"ROW_VALUE({kind}, {name}, {function}_load(e, ROW_INDEX))")
        steps = [k for k, each in due if each.level == ELEMENT and each.operands]
        if not steps:
            return lines
        reads = dict.fromkeys(place for k in steps for place in self._values[k].operands)
        lines += [line for place in reads for line in self._opening(place)]
        lines += [f"ELEMENTS({self._types[k]}, {self._values[k].name})" for k in steps if k in self._kept]
        lines.append("EACH_VECTOR {")
        lines += [self._macro("COLUMN_VECTOR", k) for k in reads if self._values[k].level == COLUMN]
        lines.append("EACH_ELEMENT {")
        for k in steps:
            name = self._values[k].name
            lines.append(f"  const {self._types[k]} {name}_now = {self._call(k, phase)};")
            lines += [f"  {name}[AT] = {name}_now;"] * (k in self._kept)
        return [*lines, "}}"]

    def _macro(self, macro: str, place: int) -> str:
        return f"{macro}({self._types[place]}, {self._values[place].name}, {self._names[place]})"

    def _opening(self, place: int) -> list[str]:
        """What comes before the first loop over elements that reads this value."""
        value = self._values[place]
        if (
            place in self._opened
            or value.level in (UNIFORM, COLUMN)
            or (value.level == ELEMENT and value.operands)
        ):
            return []
        self._opened.add(place)
        if value.level == ROW:
            return [f"SPREAD({self._types[place]}, {value.name})"]
        return [self._macro("OPEN_STAGED" if value.source.is_staged else "OPEN_MEMBER", place)]

    def _call(self, place: int, phase: int) -> str:
        step = self._values[place]
        operands = [self._read(each, phase, step.level) for each in step.operands]
        return f"{self._names[place]}(e, {', '.join(operands)})"

    def _read(self, place: int, phase: int, level: int = ELEMENT) -> str:
        value, prefix = self._values[place], self._names[place]
        if value.level == UNIFORM:
            return f"{prefix}_load(e, 0)"
        if value.level == ROW:
            return f"{'OF_ROW' if level == ROW else 'SPREAD_AT'}({value.name})"
        if value.operands:
            return f"{value.name}_now" if value.phase == phase else f"{value.name}[AT]"
        if value.level == COLUMN:
            return f"COLUMN_AT({value.name}, {prefix})"
        return f"{value.name}[AT]" if value.source.is_staged else f"MEMBER_AT({value.name}, {prefix})"


_layout = lru_cache(maxsize=LAYOUTS_KEPT)(RowsLayout)


class RowSteps(Computed):
    """Steps on members of these levels. The operand of each fold varies by element."""

    __slots__ = ()
    _code: Any

    def __init__(
        self, steps: tuple[Any, ...], members: Sequence[Range], length: int, levels: tuple[int | None, ...]
    ) -> None:
        self._bind(_layout, steps, levels, members, length)

    def _over(self, members: Sequence[Range], length: int) -> Range:
        return RowSteps(self._code.steps, members, length, self._code.levels)
