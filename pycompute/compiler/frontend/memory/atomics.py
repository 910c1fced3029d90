"""The calls of `pc.atomic` in a trace."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.compiler.dtypes import DType
from pycompute.compiler.frontend.memory.captured_memory import CapturedMemory
from pycompute.compiler.frontend.memory.tables import Table
from pycompute.compiler.frontend.outside import original_of
from pycompute.compiler.frontend.tracer import current, refusal
from pycompute.compiler.frontend.values.casts import promote
from pycompute.compiler.frontend.values.numbers import operand, type_of, weakness
from pycompute.compiler.frontend.values.traced import Traced


def update(operation: str, table: Any, index: Any, *values: Any) -> Traced:
    current()
    memory = table._memory if type(table) is Table else None
    if type(memory) is not CapturedMemory or not (memory.is_host or memory.source._value._code.addressable):
        raise refusal(
            "an atomic needs a captured pycompute Vector or an array, not "
            f"{original_of(table).__class__.__name__}"
        )
    dtype = memory.dtype
    kinds = "iu" if operation in ("and", "or", "xor") else "iuf"
    if dtype.kind not in kinds or dtype.itemsize < 4:
        numbers = "integers or floats" if "f" in kinds else "integers"
        raise refusal(f"this atomic needs a vector of 32-bit or 64-bit {numbers}, not {dtype}")
    keys = list(index) if type(index) is tuple else [index]
    if len(keys) != table.ndim or any(np.dtype(type_of(operand(each))).kind not in "iu" for each in keys):
        raise refusal("the index of an atomic must be an integer, or one for each dimension")
    operands = [_value(each, dtype) for each in values]
    result: Traced = table._narrowed(keys, index)._write("atomic", dtype, operands, operation)
    return result


def _value(value: Any, dtype: DType) -> Traced:
    value = operand(value)
    given = np.dtype(type_of(value))
    if given.kind not in ("biuf" if dtype.kind == "f" else "biu"):
        raise refusal(f"an atomic on {dtype} cannot take a {given}; convert it with pc.cast")
    return promote(value, dtype) if weakness(value) else promote(value, given).astype(dtype)
