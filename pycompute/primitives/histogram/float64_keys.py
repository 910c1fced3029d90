"""Compares numbers as float64 would, on a device that has none.

A number's key is an int64: the bits of its float64 magnitude, negated if it is negative. Keys have the order
and the ties of the float64 values. Every NaN has the least int64 as its key.
"""

from __future__ import annotations

from pycompute.compiler.dtypes import FLOAT32, FLOAT64, INT64, UINT64
from pycompute.compiler.frontend.opencl import function
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import read_as
from pycompute.ranges.makers import transformed
from pycompute.ranges.vector import Vector

# The key of x * 2**exponent, rounded to nearest even. The leading 1 carries into the exponent's field.
_SCALED = function("""
long scaled_key(ulong x, int exponent) {
  const int zeros = clz(x | 1);
  const ulong top = x << zeros, kept = top >> 11, up = (top & 0x7FF) + (kept & 1) > 0x400;
  return x ? ((ulong)(1085 - zeros + exponent) << 52) + kept + up : 0;
}""")
_OF_UNSIGNED = function("long unsigned_key(ulong x) { return scaled_key(x, 0); }", uses=[_SCALED])
_OF_SIGNED = function(
    "long signed_key(long x) { const long key = scaled_key(abs(x), 0); return x < 0 ? -key : key; }",
    uses=[_SCALED],
)
# It works on the bits, since such a device may also flush subnormals to zero.
_OF_FLOAT32 = function(
    """
long float32_key(float x) {
  const uint bits = as_uint(x), field = bits >> 23 & 0xFF, fraction = bits & 0x7FFFFF;
  const long finite = field ? scaled_key(fraction | 0x800000, (int)field - 150) : scaled_key(fraction, -149);
  const long key = field == 0xFF ? 0x7FF0000000000000 : finite;
  return field == 0xFF && fraction ? LONG_MIN : bits >> 31 ? -key : key;
}""",
    uses=[_SCALED],
)
_OF_FLOAT64_BITS = function("""
long float64_key(long bits) {
  const long key = bits & LONG_MAX;
  return key > 0x7FF0000000000000 ? LONG_MIN : bits < 0 ? -key : key;
}""")


def float64_keys(numbers: Range) -> Range:
    """Float64 itself must be a vector: a view would have to compute in it."""
    if numbers.dtype == FLOAT64:
        return transformed(without_float64(numbers), _OF_FLOAT64_BITS)
    if numbers.dtype.kind == "f":
        return transformed(read_as(numbers, FLOAT32), _OF_FLOAT32)
    if numbers.dtype.kind == "u":
        return transformed(read_as(numbers, UINT64), _OF_UNSIGNED)
    return transformed(read_as(numbers, INT64), _OF_SIGNED)


def without_float64(numbers: Range) -> Range:
    """A vector of float64 as its bits, which any device can move. Any other range stays as it is."""
    return numbers.view(INT64) if isinstance(numbers, Vector) and numbers.dtype == FLOAT64 else numbers
