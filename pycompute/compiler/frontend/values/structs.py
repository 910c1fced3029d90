"""Taking apart and putting together structs, array members and complex numbers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pycompute.compiler.dtypes import DType, members, offsets
from pycompute.compiler.frontend.tracer import current
from pycompute.compiler.frontend.values.numbers import constant
from pycompute.compiler.frontend.values.traced import Traced, compute, index_of


def part(value: Traced, position: int) -> Traced:
    """One member of a value."""
    tracer = current()
    op, dtype = tracer.ops[index_of(value)], members(value.dtype)[position]
    if op.name == "assemble":
        return Traced(tracer, op.inputs[position])
    if op.name == "constant" and dtype.kind != "V":
        return constant(np.frombuffer(op.attribute, dtype, 1, offsets(value.dtype)[position])[0], dtype)
    return compute("member", dtype, value, attribute=position)


def parts(value: Traced) -> list[Traced]:
    """All members of a value."""
    return [part(value, position) for position in range(len(members(value.dtype)))]


def array_elements(value: Traced) -> list[Traced]:
    """The elements of an array member, in C order."""
    return [each for row in parts(value) for each in array_elements(row)] if value.dtype.shape else [value]


def assemble(dtype: DType, values: Sequence[Traced]) -> Traced:
    """The value with these members, which have the right types already. Padding is zero."""
    return compute("assemble", dtype, *values)


def is_assembled(value: Traced) -> bool:
    return value._tracer.ops[value._index].name == "assemble"
