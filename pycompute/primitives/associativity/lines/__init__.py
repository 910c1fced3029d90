"""The check of an operator for the folds along an axis. They have many programs, so it has its own."""

from __future__ import annotations

from typing import Any

from pycompute.compiler import Source
from pycompute.primitives.associativity import check_operator, operator_check
from pycompute.primitives.axis import AxisShape
from pycompute.ranges.base import Operand, Range
from pycompute.ranges.inner_views import repeated_length
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive


class _CheckLines(Primitive):
    name = "associativity/lines"
    roles = ("in", "op", "init", "lines")

    def needs(self, codes: dict[str, Any], options: bool) -> Needs:
        return Needs("copy", codes["in"].dtype.itemsize, codes["in"].width, lambda _: 0, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: bool) -> dict[str, int | str]:
        return {"HAS_INIT": options}

    def generated(self, source: Source, codes: dict[str, Any], options: bool) -> dict[str, int | str]:
        return operator_check(source, codes["op"], True)


_CHECK_LINES = _CheckLines()


def check_lines(
    call: Call, source: Range, shape: AxisShape, op: Operand, init: Range, has_init: bool
) -> None:
    outer, n, inner = shape
    if n + has_init >= 3:
        kernels = call.kernels(_CHECK_LINES, (source, op, init, repeated_length(outer * inner, 1)), has_init)
        check_operator(kernels, n + has_init, inner, outer * inner)
