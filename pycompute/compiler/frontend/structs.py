"""Taking apart and putting together structs, array members and complex numbers."""

from __future__ import annotations

from collections.abc import Sequence

from pycompute.compiler.dtypes import BOOL, DType, members, slots
from pycompute.compiler.frontend.traced import Traced
from pycompute.compiler.ir.graph import compute, current, index_of


def part(value: Traced, position: int) -> Traced:
    """One member of a value."""
    known = current().members.get(index_of(value))
    if known is not None:
        return known[position]
    member = f"pc_m[{position}]" if value.dtype.shape else f"pc_m{position}"
    return read_member("{0}." + member, members(value.dtype)[position], value)


def read_member(template: str, dtype: DType, *inputs: Traced) -> Traced:
    """A struct keeps the bytes that it was given, and NumPy takes any byte but zero for True."""
    return compute(f"{template} != 0" if dtype == BOOL else template, dtype, *inputs)


def parts(value: Traced) -> list[Traced]:
    """All members of a value."""
    return [part(value, position) for position in range(len(members(value.dtype)))]


def assemble(dtype: DType, values: Sequence[Traced]) -> Traced:
    """The value with these members, which have the right types already. Padding is zero."""
    items = ", ".join("{{0}}" if position is None else f"{{{position}}}" for position, _ in slots(dtype))
    if dtype.shape:
        items = "{{" + items + "}}"
    whole = compute("{{" + items + "}}", dtype, *values)
    current().members[whole._index] = values
    return whole
