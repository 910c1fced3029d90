"""Matrix products and other contractions, on the device."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from pycompute.algorithms.along_axis import matrix_products
from pycompute.array.conversion import array_over, as_arrays, asarray
from pycompute.array.core import Array, in_c_order
from pycompute.array.creation import zeros
from pycompute.array.elementwise import conj, multiply
from pycompute.array.manipulation import broadcast_to, moveaxis, permute_dims, stack
from pycompute.array.reductions import sum
from pycompute.array.shapes import Shape, as_axes, as_axis, broadcast, picked
from pycompute.array.values.steps import common_type
from pycompute.errors import InvalidTypeError, InvalidValueError, public
from pycompute.ranges.base import as_length
from pycompute.ranges.vector import Vector


class _Matrices(NamedTuple):
    vector: Vector
    is_transposed: bool
    batch_step: int


def _matrices(array: Array, extents: Shape, batch: Shape) -> _Matrices:
    """The array's own memory if it is in C order, transposed or not, and else a copy."""
    size = math.prod(extents)
    if array.size not in (size, size * math.prod(batch)):
        array = broadcast_to(array, batch + extents)
    place = array._place
    ndim, step = len(place.shape), size * (place.size > size)
    if place.vector is None and ndim > 1:
        swapped = place.permuted((*range(ndim - 2), ndim - 1, ndim - 2))
        if swapped.vector is not None:
            return _Matrices(swapped.vector, True, step)
    return _Matrices(in_c_order(place), False, step)


@public
def matmul(x1: Any, x2: Any, /) -> Array:
    """The products of matrices, whose other axes broadcast.

    A 1-D array counts as a row on the left, and as a column on the right.
    """
    left, right = as_arrays(x1, x2)
    ours, theirs, queue = left.shape, right.shape, left.device
    dtype = common_type((left._value, right._value), queue)
    if dtype.kind not in "biufc":
        raise InvalidTypeError(f"a matrix product takes numbers, not {dtype}")
    if not (ours and theirs) or ours[-1] != theirs[-min(len(theirs), 2)]:
        raise InvalidValueError(f"matrices of the shapes {ours} and {theirs} have no product")
    if len(ours) == len(theirs) == 1:
        return sum(left * right, dtype=dtype)
    batch = broadcast(ours[:-2], theirs[:-2])
    shape = batch + ours[-2:-1] + (theirs[-1:] if len(theirs) > 1 else ())
    if not (left.size and right.size):
        return zeros(shape, dtype, device=queue)
    rows, terms, columns = (1, *ours)[-2], ours[-1], theirs[-1] if len(theirs) > 1 else 1
    a = _matrices(asarray(left, dtype), (rows, terms), batch)
    b = _matrices(asarray(right, dtype), (terms, columns), batch)
    extents = math.prod(batch), rows, terms, columns, a.batch_step, b.batch_step
    return array_over(
        matrix_products(a.vector, b.vector, extents, a.is_transposed, b.is_transposed, on=queue), shape
    )


@public
def tensordot(x1: Any, x2: Any, /, axes: Any = 2) -> Array:
    """Sums of products over the last `axes` of `x1` and the first of `x2`, or over two lists of axes."""
    left, right = as_arrays(x1, x2)
    if not isinstance(axes, tuple | list):
        axes = range(-as_length(axes, "axes"), 0), range(axes)
    if len(axes) != 2:
        raise InvalidValueError(f"axes is a number or a pair, not {axes}")
    ours, theirs = as_axes(axes[0], left.ndim), as_axes(axes[1], right.ndim)
    if picked(left.shape, ours) != picked(right.shape, theirs):
        raise InvalidValueError(f"axes {ours} of {left.shape} and {theirs} of {right.shape} differ in extent")
    rows, columns = ([k for k in range(e.ndim) if k not in own] for e, own in ((left, ours), (right, theirs)))
    high, wide = picked(left.shape, rows), picked(right.shape, columns)
    terms = math.prod(picked(left.shape, ours))
    a = permute_dims(left, (*rows, *ours)).reshape(math.prod(high), terms)
    b = permute_dims(right, (*theirs, *columns)).reshape(terms, math.prod(wide))
    return matmul(a, b).reshape(high + wide)


@public
def dot(a: Any, b: Any, /) -> Array:
    """As `np.dot`: the sums of products over the last axis of `a` and the second last, or only, of `b`."""
    left, right = as_arrays(a, b)
    if not (left.shape and right.shape):
        return multiply(left, right)
    return matmul(left, right) if right.ndim <= 2 else tensordot(left, right, (-1, -2))


def _vectors(x1: Any, x2: Any, axis: int) -> list[Array]:
    """Both arrays, with `axis` moved to the end."""
    given = as_arrays(x1, x2)
    left, right = (e if as_axis(axis, e.ndim) == e.ndim - 1 else moveaxis(e, axis, -1) for e in given)
    if left.shape[-1] != right.shape[-1]:
        raise InvalidValueError(f"the shapes {given[0].shape} and {given[1].shape} differ in axis {axis}")
    return [left, right]


@public
def vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> Array:
    """The dot products along an axis, with `x1` conjugated."""
    left, right = _vectors(x1, x2, axis)
    products = (conj(left) if left.dtype.kind == "c" else left) * right
    return sum(products, -1, products.dtype)


@public
def outer(x1: Any, x2: Any, /) -> Array:
    """The product of each element of one flattened array with each of another."""
    left, right = as_arrays(x1, x2)
    return left.reshape(left.size, 1) * right.reshape(-1)


@public
def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> Array:
    """The cross products of vectors of three elements along an axis."""
    a, b = _vectors(x1, x2, axis)
    if a.shape[-1] != 3:
        raise InvalidValueError(f"a cross product takes vectors of 3 elements, not {a.shape[-1]}")
    return stack([a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)
