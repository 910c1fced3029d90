"""Atomic updates of a captured vector, for functions given to `pc.for_each`.

Each call takes a vector, an index and a value, and gives the element as it was before. An index outside
the vector changes nothing and gives 0. The vector holds 32-bit or 64-bit integers or floats; the 64-bit
ones need the device's `cl_khr_int64_base_atomics`, or raise an UnsupportedError. No call blocks or takes
memory. Outside a traced function, or with another kind of vector, each raises a TypeError.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.compiler.dtypes import INT64, DType, scalar_name
from pycompute.compiler.frontend.choices import on_this_path
from pycompute.compiler.frontend.indexing import capture
from pycompute.compiler.frontend.numbers import operand, type_of
from pycompute.compiler.frontend.symbols import plain
from pycompute.compiler.frontend.traced import Traced
from pycompute.compiler.ir.code import Helper, Step
from pycompute.compiler.ir.graph import current, index_of, not_pure
from pycompute.compiler.lowering.casts import promote
from pycompute.errors import InvalidTypeError, public

__all__ = [
    "add",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "compare_exchange",
    "exchange",
    "max",
    "min",
    "subtract",
]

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


def _helper(operation: str, dtype: DType) -> Helper:
    ctype, wide = scalar_name(dtype), dtype.itemsize == 8
    family, word = ("atom", "ulong") if wide else ("atomic", "uint")
    values = ["pc_expected", "pc_x"] if operation == "cmpxchg" else ["pc_x"]
    native = dtype.kind != "f" and (not wide or operation in ("add", "sub"))
    if native or operation not in _UPDATES:
        held = word if dtype.kind == "f" else ctype
        arguments = ", ".join(f"as_{held}({value})" for value in values)
        body = (
            f"\n    return as_{ctype}({family}_{operation}((volatile global {held} *)pc_at, {arguments}));\n"
        )
    else:
        body = _RETRY.format(T=ctype, U=word, family=family, update=_UPDATES[operation])
    name = f"pc_atomic_{operation}_{ctype}"
    parameters = ", ".join(f"{ctype} {value}" for value in values)
    pragma = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n" if wide else ""
    text = f"{pragma}INLINE {ctype} {name}(global {ctype} *pc_at, {parameters}) {{{body}}}"
    return Helper(name, text, ("int64_atomics",) if wide else ())


def _value(value: Any, dtype: DType) -> Traced:
    value = operand(value)
    given = np.dtype(type_of(value))
    if given.kind not in ("biuf" if dtype.kind == "f" else "biu"):
        raise InvalidTypeError(f"an atomic on {dtype} cannot take a {given}; convert it with pc.cast")
    return (
        promote(value, dtype)
        if not isinstance(plain(value), np.generic)
        else promote(value, given).astype(dtype)
    )


def _update(operation: str, vector: Any, index: Any, *values: Any) -> Traced:
    graph = current()
    code = getattr(plain(vector), "_code", None)
    if code is None or not getattr(code, "addressable", False):
        raise InvalidTypeError(f"an atomic needs a pycompute Vector, not {type(plain(vector)).__name__}")
    dtype = code.dtype
    kinds = "iu" if operation in ("and", "or", "xor") else "iuf"
    if dtype.kind not in kinds or dtype.itemsize < 4:
        numbers = "integers or floats" if "f" in kinds else "integers"
        raise InvalidTypeError(f"this atomic needs a vector of 32-bit or 64-bit {numbers}, not {dtype}")
    if np.dtype(type_of(operand(index))).kind not in "iu":
        raise InvalidTypeError("the index of an atomic must be an integer")
    prefix, length = capture(vector)
    inputs = [on_this_path(), _value(index, INT64), length, prefix, *(_value(each, dtype) for each in values)]
    arguments = "{4}, {5}" if len(values) == 2 else "{4}"
    template = "{0} && (ulong){1} < {2} ? {need}({3}_address(e, {1}), " + arguments + ") : 0"
    step = Step(template, dtype, tuple(map(index_of, inputs)), _helper(operation, dtype))
    # Paths that share a beginning share its updates, but two equal calls on one path are two updates.
    position = graph.position("atomic")
    old = graph.add(step, position)
    if graph.effects.setdefault(position, old._index) != old._index:
        raise not_pure()
    graph.written.add(prefix._index)
    return old


@public
def add(vector: Any, index: Any, value: Any) -> Any:
    """Add `value` to `vector[index]`, and give the old element. Float sums depend on the device's order."""
    return _update("add", vector, index, value)


@public
def subtract(vector: Any, index: Any, value: Any) -> Any:
    """Subtract `value` from `vector[index]`, and give the old element."""
    return _update("sub", vector, index, value)


@public
def min(vector: Any, index: Any, value: Any) -> Any:
    """Lower `vector[index]` to `value`, as `np.minimum` does, and give the old element."""
    return _update("min", vector, index, value)


@public
def max(vector: Any, index: Any, value: Any) -> Any:
    """Raise `vector[index]` to `value`, as `np.maximum` does, and give the old element."""
    return _update("max", vector, index, value)


@public
def bitwise_and(vector: Any, index: Any, value: Any) -> Any:
    """Clear the bits of `vector[index]` that `value` lacks, and give the old element."""
    return _update("and", vector, index, value)


@public
def bitwise_or(vector: Any, index: Any, value: Any) -> Any:
    """Set the bits of `value` in `vector[index]`, and give the old element."""
    return _update("or", vector, index, value)


@public
def bitwise_xor(vector: Any, index: Any, value: Any) -> Any:
    """Flip the bits of `value` in `vector[index]`, and give the old element."""
    return _update("xor", vector, index, value)


@public
def exchange(vector: Any, index: Any, value: Any) -> Any:
    """Store `value` in `vector[index]`, and give the old element."""
    return _update("xchg", vector, index, value)


@public
def compare_exchange(vector: Any, index: Any, expected: Any, value: Any) -> Any:
    """Store `value` in `vector[index]` if that has the bits of `expected`, and give the old element."""
    return _update("cmpxchg", vector, index, expected, value)
