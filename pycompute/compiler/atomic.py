"""Atomic updates of a captured vector or array, for functions given to `pc.for_each`.

Each call takes a vector, an index and a value, and gives the element as it was before. A negative index
counts from the end, and one out of range is a fault. The vector holds 32-bit or 64-bit integers or floats;
the 64-bit ones need the device's `cl_khr_int64_base_atomics`, or raise an UnsupportedError. No call blocks or
needs extra memory. Outside a traced function, or with another kind of vector, each raises a TypeError.
"""

from __future__ import annotations

from typing import Any

from pycompute import upward
from pycompute.errors import public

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


@public
def add(vector: Any, index: Any, value: Any) -> Any:
    """Add `value` to `vector[index]`, and give the old element. Float sums depend on the device's order."""
    return upward.atomics.update("add", vector, index, value)


@public
def subtract(vector: Any, index: Any, value: Any) -> Any:
    """Subtract `value` from `vector[index]`, and give the old element."""
    return upward.atomics.update("sub", vector, index, value)


@public
def min(vector: Any, index: Any, value: Any) -> Any:
    """Lower `vector[index]` to `value`, as `np.minimum` does, and give the old element."""
    return upward.atomics.update("min", vector, index, value)


@public
def max(vector: Any, index: Any, value: Any) -> Any:
    """Raise `vector[index]` to `value`, as `np.maximum` does, and give the old element."""
    return upward.atomics.update("max", vector, index, value)


@public
def bitwise_and(vector: Any, index: Any, value: Any) -> Any:
    """Clear the bits of `vector[index]` that `value` lacks, and give the old element."""
    return upward.atomics.update("and", vector, index, value)


@public
def bitwise_or(vector: Any, index: Any, value: Any) -> Any:
    """Set the bits of `value` in `vector[index]`, and give the old element."""
    return upward.atomics.update("or", vector, index, value)


@public
def bitwise_xor(vector: Any, index: Any, value: Any) -> Any:
    """Flip the bits of `value` in `vector[index]`, and give the old element."""
    return upward.atomics.update("xor", vector, index, value)


@public
def exchange(vector: Any, index: Any, value: Any) -> Any:
    """Store `value` in `vector[index]`, and give the old element."""
    return upward.atomics.update("xchg", vector, index, value)


@public
def compare_exchange(vector: Any, index: Any, expected: Any, value: Any) -> Any:
    """Store `value` in `vector[index]` if that has the bits of `expected`, and give the old element."""
    return upward.atomics.update("cmpxchg", vector, index, expected, value)
