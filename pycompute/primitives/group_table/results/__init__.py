"""Turns a filled table's cells into results."""

from __future__ import annotations

from typing import Any, NamedTuple

from pycompute.compiler.dtypes import DType
from pycompute.primitives.common import divide_up, split_chunks
from pycompute.primitives.group_table.cells import FilledTable, TableShape, cell_constants
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive

# A group's results take about as long as a copy of this many elements.
_COST = 4


class _ResultOptions(NamedTuple):
    word: DType
    kinds: tuple[int, ...]


class _GroupResults(Primitive):
    name = "group_table/results"
    roles = ("result", "out")

    def needs(self, codes: dict[str, Any], options: _ResultOptions) -> Needs:
        return Needs("copy", 4, 4, lambda _: 0, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: _ResultOptions) -> dict[str, int | str]:
        return {**cell_constants(*options), "WORD": "uint" if options.word.itemsize == 4 else "ulong"}


_GROUP_RESULTS = _GroupResults()


def read_table(
    call: Call,
    table: FilledTable,
    kinds: tuple[int, ...],
    shape: TableShape,
    origin: int,
    result: Operand,
    out: Range,
) -> None:
    """Writes `result(word, *totals)` for each slot in `table.used`, or nothing if `out` is too short."""
    kernels = call.kernels(_GROUP_RESULTS, (result, out), _ResultOptions(table.listed.dtype, kinds))
    module, n = kernels.module, out._length
    groups = split_chunks(module, _COST * n)[0] if module.chunked else divide_up(n, module.group)
    status, cells, used, listed = (each._args[0] for each in table)
    layout = *shape.strides(module), shape.size, table.cells._length // max(shape.size, 1), *shape.packed()
    kernels.launch("finish", groups, status, cells, used, listed if shape.bits else 0, origin, *layout, n)
