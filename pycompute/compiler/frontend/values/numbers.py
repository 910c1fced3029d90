"""Host numbers in a trace: their types, and whether each is a constant or a kernel argument."""

from __future__ import annotations

import math
import struct
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import BOOL, INT32, DType, element_type
from pycompute.compiler.frontend.tracer import current, refusal
from pycompute.compiler.frontend.values.symbols import Symbol, fixed, plain, tested
from pycompute.compiler.frontend.values.traced import PYTHON_TYPES, STRONG, WEAK, Traced, compute
from pycompute.compiler.ir import bounds
from pycompute.compiler.scalars import as_scalar, packer, scalar_bytes


def operand(value: Any) -> Any:
    """A Traced, a Symbol, or a NumPy or Python scalar; anything else is an error."""
    if type(value) is Traced or type(value) is Symbol:
        return value
    if hasattr(type(value), "_as_operand"):
        return value._as_operand()
    value = as_scalar(value)
    if isinstance(value, np.generic | int | float | complex):
        return value
    name = type(value).__name__
    if hasattr(value, "_regions") or isinstance(value, np.ndarray):
        raise whole_range(name)
    raise refusal(f"a traced function cannot compute with a value of type {name}")


def array_among(values: Sequence[Any]) -> Any:
    """The first of the values that is a private array, a row or a slice, or None."""
    present = (each._value if hasattr(type(each), "_required") else each for each in values)
    return next((each for each in present if hasattr(type(each), "_elementwise")), None)


def whole_range(name: str) -> Exception:
    return refusal(
        f"a traced function cannot compute with a whole {name}; pass it through pc.views.zip, or index it"
    )


def weakness(value: Any) -> int:
    if type(value) is Traced:
        return value._weak
    return WEAK if type(plain(value)) in (bool, int, float, complex) else STRONG


def type_of(value: Any) -> Any:
    """The dtype of an operand, or int, float or complex for a Python number, whose type is weak."""
    value = plain(value)
    if type(value) is Traced:
        return PYTHON_TYPES[value.dtype.kind] if value._weak and value.dtype != BOOL else value.dtype
    if isinstance(value, np.generic):
        return element_type(value.dtype)
    return BOOL if isinstance(value, bool) else type(value)


def kind_of(value: Any) -> str:
    dtype: np.dtype[Any] = np.dtype(type_of(value))
    return dtype.kind


@cache
def _lies_within(dtype: DType) -> Callable[[Any], bool]:
    low, high = bounds.of_type(dtype) or (0, 0)
    return lambda value: bool(low <= value <= high)


def fits(value: Any, dtype: DType) -> bool:
    """False for a Python integer of the host's that lies outside an integer type."""
    if type(plain(value)) is not int or dtype.kind not in "iu":
        return True
    return tested(value, _lies_within(dtype))


def constant(value: Any, dtype: DType) -> Traced:
    """A number that is compiled in."""
    data = _to_bytes(fixed(value), dtype)
    whole = int(np.frombuffer(data, dtype)[0]) if dtype.kind in "biu" else None
    return compute("constant", dtype, attribute=data, limits=None if whole is None else (whole, whole))


def constant_of(value: Traced) -> Any:
    """The number behind a constant, or else None."""
    op = value._tracer.ops[value._index]
    return np.frombuffer(op.attribute, op.dtype)[0] if op.name == "constant" else None


def zero(dtype: DType) -> Traced:
    """The element whose bits are all 0."""
    return compute("constant", dtype, attribute=bytes(dtype.itemsize), limits=(0, 0))


def number(value: Any, dtype: DType) -> Traced:
    """A host number as a value of the trace: a kernel argument if it was captured, and else a constant."""
    if type(value) is not Symbol:
        return constant(value, dtype)
    try:
        packer(dtype)(value._value)
    except (struct.error, OverflowError, TypeError):
        return constant(value, dtype)
    tracer = current()
    place = tracer.add("argument", dtype, identity=value._key)
    tracer.inputs[place] = value
    return Traced(tracer, place)


def narrow_number(value: Any, dtype: DType) -> Traced:
    """As `number`, where it helps to know that a captured integer has only 32 bits."""
    if type(value) is Symbol and type(value._value) is int and dtype.kind == "i" and fits(value, INT32):
        return number(value, INT32).astype(dtype)
    return number(value, dtype)


def _to_bytes(value: Any, dtype: DType) -> bytes:
    if dtype.kind == "V":
        return scalar_bytes(value, dtype)
    try:
        return packer(dtype)(value)
    except (struct.error, OverflowError, TypeError):
        if dtype.kind == "f" and abs(value) <= sys.float_info.max:
            return packer(dtype)(math.copysign(math.inf, value))
        return scalar_bytes(value, dtype)
