"""The C expression of each operation that touches no memory."""

from __future__ import annotations

import math
import struct
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pycompute.compiler.dtypes import BOOL, FLOAT16, FLOAT32, DType, members, offsets, slots
from pycompute.compiler.ir import bounds
from pycompute.compiler.ir.code import Op
from pycompute.compiler.lowering.expressions import Helper
from pycompute.compiler.lowering.operations import expansion, is_spelt_out

if TYPE_CHECKING:
    from pycompute.compiler.lowering.source import Source

_SUM, _DIFFERENCE = "(long)((ulong){0} + (ulong){1})", "(long)((ulong){0} - (ulong){1})"
_TEMPLATES = {
    "copy": "{0}",
    "select": "{0} ? {1} : {2}",
    "where": "{0} ? {1} : {2}",
    "add_fits": f"(({{0}} ^ {_SUM}) & ({{1}} ^ {_SUM})) >= 0",
    "subtract_fits": f"(({{0}} ^ {{1}}) & ({{0}} ^ {_DIFFERENCE})) >= 0",
    "multiply_fits": "mul_hi({0}, {1}) == (long)((ulong){0} * (ulong){1}) >> 63",
    "left_shift_fits": "{1} >= 0 && ({1} < 64 ? (long)((ulong){0} << {1}) >> {1} == {0} : {0} == 0)",
}
_POWER_FITS = Helper(
    "pc_power_fits",
    """INLINE bool pc_power_fits(long pc_base, long pc_exponent) {
    if (pc_exponent < 0 || (pc_base >= -1 && pc_base <= 1)) return pc_exponent >= 0;
    for (long pc_power = 1; pc_exponent--; pc_power = (ulong)pc_power * (ulong)pc_base)
        if (mul_hi(pc_power, pc_base) != (long)((ulong)pc_power * (ulong)pc_base) >> 63) return false;
    return true;
}""",
)


def expression(source: Source, ops: Sequence[Op], op: Op, inputs: Sequence[str]) -> str:
    """`inputs` are the C names of the operation's own."""
    if op.name in _TEMPLATES:
        return _TEMPLATES[op.name].format(*inputs)
    if op.name == "c":
        template, helper = op.attribute
        return str(template.format(*inputs, T=source.type(op.dtype), helper=helper and helper.emit(source)))
    if is_spelt_out(op):
        return _spelt_out(source, ops, op, inputs)
    if op.name in ("math", "power_fits"):
        return f"{op.attribute or _POWER_FITS.emit(source)}({', '.join(inputs)})"
    if op.name == "assemble":
        items = ", ".join("{0}" if position is None else inputs[position] for position, _ in slots(op.dtype))
        return _compound(source, op.dtype, items)
    if op.name in ("member", "member_at"):
        is_array = ops[op.inputs[0]].dtype.shape
        member = f"pc_m[{inputs[1] if inputs[1:] else op.attribute}]" if is_array else f"pc_m{op.attribute}"
        # A struct keeps the bytes that it was given, and NumPy takes any byte but zero for True.
        return f"{inputs[0]}.{member}{' != 0' if op.dtype == BOOL else ''}"
    low, high = ops[op.inputs[0]].bounds or (0, 0)
    if op.name == "fits":
        least, most = bounds.of_type(op.attribute) or (0, 0)
        tests = [f"{inputs[0]} >= {least}"] * (low < least) + [f"{inputs[0]} <= {most}"] * (high > most)
        return " && ".join(tests)
    index, length = inputs
    place = f"(ulong){index}" if low >= 0 else f"((ulong){index} + ({index} < 0 ? {length} : 0))"
    return f"{place} < (ulong){length}" + ("" if op.name == "is_index" else f" ? {place} : 0")


def _spelt_out(source: Source, ops: Sequence[Op], op: Op, inputs: Sequence[str]) -> str:
    code = expansion(ops, op)
    last = code.ops[code.result]
    if code.body == (code.result,) and all(each < len(inputs) for each in last.inputs):
        return expression(source, code.ops, last, [inputs[each] for each in last.inputs])
    if code not in source.emitted:
        source.emitted[code] = code.emit(source, takes_env=False)
    return f"{source.emitted[code]}({', '.join(inputs)})"


def literal(source: Source, data: bytes, dtype: DType) -> str:
    """The element with these bytes."""
    if dtype.kind not in "Vc":
        return f"(({source.type(dtype)}){_scalar_literal(data, dtype)})"
    if not any(data):
        return f"({source.type(dtype)}){{0}}"
    parts, starts = members(dtype), offsets(dtype)
    items = [
        "{0}" if at is None else literal(source, data[starts[at] : starts[at] + size], parts[at])
        for at, size in slots(dtype)
    ]
    return _compound(source, dtype, ", ".join(items))


def _compound(source: Source, dtype: DType, items: str) -> str:
    return f"({source.type(dtype)}){{{f'{{{items}}}' if dtype.shape else items}}}"


def _scalar_literal(data: bytes, dtype: DType) -> str:
    bits = int.from_bytes(data, sys.byteorder, signed=dtype.kind in "imM")
    if dtype.kind != "f" or dtype == FLOAT16:
        return "LONG_MIN" if bits == -(2**63) else f"{bits}{'UL' if bits >= 2**63 else ''}"
    value: float = struct.unpack(dtype.char, data)[0]
    if math.isfinite(value):
        return value.hex() + ("f" if dtype == FLOAT32 else "")
    return f"as_float({bits:#x}U)" if dtype == FLOAT32 else f"as_double({bits:#x}UL)"
