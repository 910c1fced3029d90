"""A range whose elements are an expression of those of other ranges."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from pycompute.compiler.ir.code import Code
from pycompute.ranges.base import Range, Relocate
from pycompute.ranges.layout import LAYOUTS_KEPT, Layout, Writer, is_struct
from pycompute.ranges.lazy import View
from pycompute.ranges.shaped import ShapedLayout

# A function with no kernel arguments, and its operands: k is the result of step k, and ~k is member k.
Step: TypeAlias = tuple[Code, tuple[int, ...]]


class ComputedLayout(Layout):
    """Arguments: each member's in turn.

    A member's leader is the first member with the same extents, whose coordinates it reuses.
    """

    def __init__(self, steps: tuple[Step, ...], leaders: tuple[int | None, ...], *members: Layout) -> None:
        super().__init__(steps[-1][0].dtype)
        self.steps, self.members = steps, members
        self.leaders = leaders or (None,) * len(members)
        self.cost = sum(code.cost for code, _ in steps) + sum(member.cost for member in members)
        self.width = max(member.width for member in members)
        dtypes = [code.dtype for code, _ in steps] + [member.dtype for member in members]
        self.straight_line = all(code.is_total for code, _ in steps) and not any(map(is_struct, dtypes))
        self.staged_bytes = sum(member.staged_bytes for member in members)

    def define(self, writer: Writer) -> None:
        source, own = writer.source, writer.prefix
        names = [member.emit(source) for member in self.members]
        types = [source.type(member.dtype) for member in self.members]
        self._define_value(writer, types)
        writer.follows(*names)
        writer.wide(" && ".join(f"{name}_wide(e)" for name in names))

        def value(operands: list[str]) -> str:
            return f"{own}_value(e, {', '.join(operands)})"

        located, loads = [], []
        for k, (name, member, leader) in enumerate(zip(names, self.members, self.leaders, strict=True)):
            if isinstance(member, ShapedLayout) and leader == k:
                located.append(f"{member.index} c{k}[{member.rank}]; {name}_locate(e, i, c{k});")
            loads.append(f"{name}_load(e, i)" if leader is None else f"{name}_load_at(e, c{leader})")
        vectors = [
            f"{kind} x{k}[{writer.vector_width}]; {name}_load_vector(e, i, x{k});"
            for k, (name, kind) in enumerate(zip(names, types, strict=True))
        ]
        writer.load(
            f"{' '.join(located)} return {value(loads)};",
            " ".join(vectors) + writer.each(f"v[k] = {value([f'x{k}[k]' for k in range(len(names))])};"),
        )
        staged = [name for name, member in zip(names, self.members, strict=True) if member.is_staged]
        if staged:
            loads = [f"{n}_staged(e, &s->{n}, i, k)" if n in staged else f"{n}_load(e, i + k)" for n in names]
            writer.stage(
                " ".join(f"{name}_stage_t {name};" for name in staged),
                " ".join(f"count = {name}_stage(e, i, count, &s->{name});" for name in staged),
                f"return {value(loads)};",
            )

    def _define_value(self, writer: Writer, types: list[str]) -> None:
        source, steps = writer.source, self.steps
        functions = {code: code.emit(source) for code in dict.fromkeys(code for code, _ in steps)}
        lines = []
        for place, (code, reads) in enumerate(steps):
            operands = ", ".join(f"x{~each}" if each < 0 else f"t{each}" for each in reads)
            lines.append(f"const {source.type(code.dtype)} t{place} = {functions[code]}(e, {operands});")
        parameters = ", ".join(f"{kind} x{k}" for k, kind in enumerate(types))
        writer.define(
            writer.type,
            f"value(const Env *e, {parameters})",
            "\n  ".join([*lines, f"return t{len(steps) - 1};"]),
        )


_layout = lru_cache(maxsize=LAYOUTS_KEPT)(ComputedLayout)


class Computed(View):
    """The result of the last of some steps, over members of this length.

    A constant's own length is ignored.
    """

    __slots__ = ("_members",)
    _code: ComputedLayout

    def __init__(
        self,
        steps: tuple[Step, ...],
        members: Sequence[Range],
        length: int,
        leaders: tuple[int | None, ...] = (),
    ) -> None:
        self._bind(_layout, steps, leaders, members, length)

    def _bind(self, layout: Any, steps: Any, traits: Any, members: Sequence[Range], length: int) -> None:
        codes = []
        args: tuple[Any, ...] = ()
        regions: tuple[Any, ...] = ()
        for member in members:
            codes.append(member._code)
            args += member._args
            regions += member._regions
        self._code, self._members = layout(steps, traits, *codes), members
        self._args, self._regions, self._length = args, regions, length

    def _part(self, start: int, length: int, step: int = 1) -> Range:
        return Computed(self._code.steps, [each._part(start, length, step) for each in self._members], length)

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        return self._over([member._relocated(relocate, use) for member in self._members], self._length)

    def _over(self, members: Sequence[Range], length: int) -> Range:
        """The same, over other members that have the same layouts and extents."""
        return Computed(self._code.steps, members, length, self._code.leaders)
