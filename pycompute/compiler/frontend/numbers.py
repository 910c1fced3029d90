"""Host numbers in a trace: their types, and whether each is a constant or a kernel argument."""

from __future__ import annotations

import math
import struct
import sys
from collections.abc import Hashable
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import BOOL, FLOAT16, FLOAT32, DType, element_type, members, offsets
from pycompute.compiler.frontend.bytecode import summarise
from pycompute.compiler.frontend.structs import assemble
from pycompute.compiler.frontend.symbols import Symbol, ValueNeededError, plain
from pycompute.compiler.frontend.traced import Traced
from pycompute.compiler.ir.code import NumberArgument, Step
from pycompute.compiler.ir.graph import compute, current
from pycompute.compiler.scalars import as_scalar, packer, scalar_bytes
from pycompute.errors import InvalidTypeError

# OpenCL promises only 1024 bytes of arguments, and the algorithm needs some of them.
MAX_ARGUMENTS = 64


def operand(value: Any) -> Any:
    """A Traced, a Symbol, or a NumPy or Python scalar; anything else is an error."""
    if isinstance(value, Traced) or (isinstance(value, Symbol) and not hasattr(value._value, "_regions")):
        return value
    value = as_scalar(value)
    if isinstance(value, np.generic | int | float | complex):
        return value
    name = type(value).__name__
    if hasattr(value, "_regions") or isinstance(value, np.ndarray):
        raise InvalidTypeError(
            f"a traced function cannot compute with a whole {name}; "
            "pass it through pc.views.zip, or index a device vector with a traced value"
        )
    raise InvalidTypeError(f"a traced function cannot compute with a value of type {name}")


def type_of(value: Any) -> Any:
    """The dtype of an operand, or int, float or complex for a Python number, whose type is weak."""
    value = plain(value)
    if isinstance(value, Traced):
        return value.dtype
    if isinstance(value, np.generic):
        return element_type(value.dtype)
    return BOOL if isinstance(value, bool) else type(value)


def fits(value: Any, dtype: DType) -> bool:
    """False for a Python integer outside an integer type."""
    if type(plain(value)) is not int or dtype.kind not in "iu":
        return True
    limits = np.iinfo(dtype)
    if limits.min <= plain(value) <= limits.max:
        return True
    if isinstance(value, Symbol):
        raise ValueNeededError
    return False


def constant(value: Any, dtype: DType) -> Traced:
    """A number that is compiled in."""
    if isinstance(value, Symbol):
        raise ValueNeededError
    return _literal(_to_bytes(value, dtype), dtype)


def zero(dtype: DType) -> Traced:
    """The element whose bits are all 0."""
    return _literal(bytes(dtype.itemsize), dtype)


def number(value: Any, dtype: DType) -> Traced:
    """A host number as a value of the trace: a constant if the program text fixes it, else an argument."""
    graph = current()
    data = _to_bytes(plain(value), dtype)
    identity: Hashable
    if isinstance(value, Symbol):
        identity = graph.identify(value)
    elif graph.symbolic or graph.lowering or isinstance(value, bool):
        return _literal(data, dtype)
    else:
        place = _place_unless_literal(value)
        if place is None:
            return _literal(data, dtype)
        identity = (place, graph.visit(place), data)
    step = Step("", dtype, (), NumberArgument(dtype))
    if len(graph.bound) >= MAX_ARGUMENTS and not graph.has(step, identity):
        if isinstance(value, Symbol):
            raise ValueNeededError
        return _literal(data, dtype)
    argument = graph.add(step, identity)
    graph.bound[argument._index] = value if isinstance(value, Symbol) else data
    return argument


def _place_unless_literal(value: Any) -> Hashable:
    """The instruction of the user's code that is running, or None if it has the value as a literal."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") in (__package__, "pycompute.errors"):
        if (
            frame.f_globals["__name__"] == "pycompute.compiler.frontend.tracing"
        ):  # the user's frame has returned
            return "result"
        frame = frame.f_back
    offset, literals = summarise(frame.f_code).instructions.get(frame.f_lasti, (-1, []))
    return None if any(value is literal for literal in literals) else (id(frame.f_code), offset)


def _to_bytes(value: Any, dtype: DType) -> bytes:
    if dtype.kind == "V":
        return scalar_bytes(value, dtype)
    try:
        return packer(dtype)(value)
    except (struct.error, OverflowError, TypeError):
        if dtype.kind == "f" and abs(value) <= sys.float_info.max:
            return packer(dtype)(math.copysign(math.inf, value))
        return scalar_bytes(value, dtype)


def _literal(data: bytes, dtype: DType) -> Traced:
    if dtype.kind in "Vc":
        places = zip(offsets(dtype), members(dtype), strict=True)
        result = assemble(dtype, [_literal(data[at : at + part.itemsize], part) for at, part in places])
    else:
        result = compute(_literal_text(data, dtype), dtype)
    current().constants[result._index] = np.frombuffer(data, dtype)[0]
    return result


def _literal_text(data: bytes, dtype: DType) -> str:
    bits = int.from_bytes(data, sys.byteorder, signed=dtype.kind in "imM")
    if dtype.kind != "f" or dtype == FLOAT16:
        return "LONG_MIN" if bits == -(2**63) else f"{bits}{'UL' if bits >= 2**63 else ''}"
    value: float = struct.unpack(dtype.char, data)[0]
    if math.isfinite(value):
        return value.hex() + ("f" if dtype == FLOAT32 else "")
    return f"as_float({bits:#x}U)" if dtype == FLOAT32 else f"as_double({bits:#x}UL)"
