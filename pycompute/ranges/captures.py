"""Moves the vectors that a bound function has captured."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pycompute.compiler.ir.code import Code, intern_code
from pycompute.errors import UnsupportedError
from pycompute.ranges.base import Operand, Range, Relocate
from pycompute.ranges.layout import LAYOUTS_KEPT, Layout, Prelude


class _Rebound:
    __slots__ = ("_args", "_code", "_regions")

    def __init__(self, code: Code, args: tuple[Any, ...], regions: tuple[Any, ...]) -> None:
        self._code, self._args, self._regions = code, args, regions


class _Pointer(NamedTuple):
    place: int
    svm: bool


def relocated_function(function: Operand, relocate: Relocate) -> Operand:
    """`function` reading its captured vectors where `relocate` puts them, which keeps their layouts."""
    if not function._regions:
        return function
    return rebound_function(
        function._code, function._args, [relocate(region, 0) for region in function._regions]
    )


def rebound_function(code: Code, args: Sequence[Any], regions: Sequence[Any]) -> Operand:
    """The function of this code and these arguments, reading its captured vectors from `regions`."""
    args = list(args)
    for region, pointer in zip(regions, _pointers(code), strict=True):
        if region.storage.svm != pointer.svm:
            raise UnsupportedError("a function cannot read SVM that the same call writes: capture a pc.copy")
        args[pointer.place : pointer.place + 2] = region.storage.handle, region.offset
    return _Rebound(code, tuple(args), tuple(regions))


def with_table(
    function: Operand, table: int, region: int, vector: Range, layout: Layout, *args: Any
) -> Operand:
    """`function` with `vector` for a contiguous table: that operation of its code, and that of its regions.

    `layout` takes the vector's arguments and then `args`.
    """
    place, regions = _pointers(function._code)[region].place, function._regions
    return _Rebound(
        _with_layout(function._code, table, layout),
        (*function._args[:place], *vector._args, *args, *function._args[place + 2 :]),
        (*regions[:region], *vector._regions, *regions[region + 1 :]),
    )


@lru_cache(maxsize=LAYOUTS_KEPT)
def _with_layout(code: Code, table: int, layout: Layout) -> Code:
    ops = (*code.ops[:table], code.ops[table]._replace(attribute=layout), *code.ops[table + 1 :])
    return intern_code(code.parameters, ops, code.body, code.result)


@lru_cache(maxsize=LAYOUTS_KEPT)
def _pointers(code: Code) -> list[_Pointer]:
    source = Prelude(fp64=True, vector_width=1)
    code.emit(source)
    return [_Pointer(place, kind == "S") for place, kind in enumerate(source.codes) if kind in ("P", "S")]
