"""Atomic updates of global memory, from OpenCL 1.2's functions."""

from __future__ import annotations

from pycompute.compiler.dtypes import DType, scalar_name
from pycompute.compiler.lowering.expressions import Helper

# What an element becomes, where OpenCL 1.2 has no single call for it.
_UPDATES = {
    "add": "pc_old + pc_x",
    "sub": "pc_old - pc_x",
    "min": "pc_old <= pc_x || pc_old != pc_old ? pc_old : pc_x",
    "max": "pc_old >= pc_x || pc_old != pc_old ? pc_old : pc_x",
    "and": "pc_old & pc_x",
    "or": "pc_old | pc_x",
    "xor": "pc_old ^ pc_x",
}
_RETRY = """
    volatile global {U} *pc_word = (volatile global {U} *)pc_at;
    {U} pc_seen = *pc_word, pc_assumed;
    do {{
        pc_assumed = pc_seen;
        const {T} pc_old = as_{T}(pc_assumed), pc_new = {update};
        pc_seen = {family}_cmpxchg(pc_word, pc_assumed, as_{U}(pc_new));
    }} while (pc_seen != pc_assumed);
    return as_{T}(pc_seen);
"""
# The ufuncs that have an atomic operation of their own.
OPERATIONS = {"add": "add", "subtract": "sub", "bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "xor"}


def atomic_helper(operation: str, dtype: DType) -> Helper:
    """A function of an address and one value, or two for "cmpxchg", that gives the element as it was."""
    ctype, (family, word) = scalar_name(dtype), _family(dtype)
    values = ["pc_expected", "pc_x"] if operation == "cmpxchg" else ["pc_x"]
    native = dtype.kind != "f" and (dtype.itemsize == 4 or operation in ("add", "sub"))
    if native or operation not in _UPDATES:
        held = word if dtype.kind == "f" else ctype
        arguments = ", ".join(f"as_{held}({value})" for value in values)
        body = (
            f"\n    return as_{ctype}({family}_{operation}((volatile global {held} *)pc_at, {arguments}));\n"
        )
    else:
        body = _RETRY.format(T=ctype, U=word, family=family, update=_UPDATES[operation])
    return _helper(
        f"pc_atomic_{operation}_{ctype}", dtype, ", ".join(f"{ctype} {each}" for each in values), body
    )


def update_helper(function: str, dtype: DType, value_type: str) -> Helper:
    """As `atomic_helper`, for the element that a C function makes of the old one and a value."""
    family, word = _family(dtype)
    body = _RETRY.format(T=scalar_name(dtype), U=word, family=family, update=f"{function}(pc_old, pc_x)")
    return _helper(f"{function}_atomically", dtype, f"{value_type} pc_x", body)


def _family(dtype: DType) -> tuple[str, str]:
    return ("atom", "ulong") if dtype.itemsize == 8 else ("atomic", "uint")


def _helper(name: str, dtype: DType, parameters: str, body: str) -> Helper:
    ctype, wide = scalar_name(dtype), dtype.itemsize == 8
    pragma = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n" if wide else ""
    text = f"{pragma}INLINE {ctype} {name}(global {ctype} *pc_at, {parameters}) {{{body}}}"
    return Helper(name, text, ("int64_atomics",) if wide else ())
