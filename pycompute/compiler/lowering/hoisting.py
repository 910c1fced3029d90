"""Proves a counted loop's checks before it starts, from the first and last value of each index.

The loop then has two versions: one without those checks, and one with all of them, for when the proof fails.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pycompute.compiler.ir import bounds
from pycompute.compiler.ir.code import Assign, Check, Loop, Op, walk

# Within these, a sum or a product of two integers cannot overflow.
_ADDENDS, _FACTORS = (-(2**62), 2**62 - 1), (-(2**31), 2**31)
_INT32 = (-(2**31), 2**31 - 1)
_ARITHMETIC = ("add", "subtract", "multiply")

_Ends = tuple[str, str]


class Proof:
    """If all `conditions` hold after `lines`, the operations in `proven` are true throughout the loop."""

    def __init__(self, ops: Sequence[Op], loop: Loop, name: Callable[[int], str], known: set[int]) -> None:
        self._ops, self._name = ops, name
        inside = list(walk([loop]))
        self._loops = {each.counter: each for each in inside if type(each) is Loop}
        self._varying = {each for each in inside if type(each) is int} | set(self._loops)
        self._varying |= {each.variable for each in inside if type(each) is Assign}
        self._ends: dict[int, _Ends] = {}
        self._provable: dict[int, bool] = {}
        self.lines: list[str] = []
        self.conditions: dict[str, None] = {}
        self.proven: set[int] = set()
        for each in inside:
            if type(each) is Check and each.holds not in known and self._prove(each.holds):
                self.proven.add(each.holds)
        if self.proven:  # so that this version may count in 32 bits
            for end in (loop.start, loop.stop):
                self._require(end, _INT32)

    def _prove(self, place: int) -> bool:
        op = self._ops[place]
        if op.name == "bitwise_or" and self._prove(
            op.inputs[1]
        ):  # as for a check that has left an inner loop
            self.proven.add(op.inputs[1])
            return True
        arithmetic = op.name.removesuffix("_fits")
        is_known = op.name in ("is_index", "fits") or (
            op.name.endswith("_fits") and arithmetic in _ARITHMETIC
        )
        if not (is_known and all(map(self._is_provable, op.inputs))):
            return False
        if op.name == "is_index":
            (low, high), length = map(self._ends_of, op.inputs)
            self.conditions[f"{low} >= 0 && {high} < {length[0]}"] = None
        elif op.name == "fits":
            self._require(op.inputs[0], bounds.of_type(op.attribute))
        else:
            self._require_operands(arithmetic, op)
        return True

    def _is_provable(self, place: int) -> bool:
        if place not in self._provable:
            op = self._ops[place]
            parts = self._loops[place][2:] if place in self._loops else op.inputs
            follows = op.name in ("counter", "cast", "copy", *_ARITHMETIC)
            self._provable[place] = bounds.within(op.bounds, (-(2**63), 2**63 - 1)) and (
                place not in self._varying or (follows and all(map(self._is_provable, parts)))
            )
        return self._provable[place]

    def _ends_of(self, place: int) -> _Ends:
        """C expressions for the least and the greatest value of an integer in the loop."""
        if place not in self._varying:
            return (f"(long){self._name(place)}",) * 2
        if place not in self._ends:
            low, high = self._computed_ends(place)
            self.lines.append(f"const long pc_low{place} = {low}, pc_high{place} = {high};")
            self._ends[place] = ends = f"pc_low{place}", f"pc_high{place}"
            if self._ops[place].dtype.itemsize < 8:  # it must not wrap
                least, most = bounds.of_type(self._ops[place].dtype) or (0, 0)
                self.conditions[f"{ends[0]} >= {least} && {ends[1]} <= {most}"] = None
        return self._ends[place]

    def _computed_ends(self, place: int) -> _Ends:
        op = self._ops[place]
        if op.name == "counter":
            loop = self._loops[place]
            return self._ends_of(loop.start)[0], f"(ulong){self._ends_of(loop.stop)[1]} - 1"
        a, b = self._ends_of(op.inputs[0]), self._ends_of(op.inputs[-1])
        if op.name in ("cast", "copy"):
            return a
        self._require_operands(op.name, op)
        if op.name == "add":
            return f"(ulong){a[0]} + {b[0]}", f"(ulong){a[1]} + {b[1]}"
        if op.name == "subtract":
            return f"(ulong){a[0]} - {b[1]}", f"(ulong){a[1]} - {b[0]}"
        corners = [f"(long)((ulong){x} * {y})" for x in a for y in b]
        return "min(min({}, {}), min({}, {}))".format(*corners), "max(max({}, {}), max({}, {}))".format(
            *corners
        )

    def _require_operands(self, name: str, op: Op) -> None:
        for each in op.inputs:
            self._require(each, _FACTORS if name == "multiply" else _ADDENDS)

    def _require(self, place: int, limits: tuple[int, int] | None) -> None:
        assert limits is not None
        low, high = self._ends_of(place)
        if place in self._varying or not bounds.within(self._ops[place].bounds, limits):
            self.conditions[f"{low} >= {limits[0]}L && {high} <= {min(limits[1], 2**63 - 1)}L"] = None
