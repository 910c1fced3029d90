"""Shapes, axes and strides, and the errors that NumPy gives for bad ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from pycompute.compiler.scalars import OutOfRangeError
from pycompute.errors import Error, InvalidIndexError, InvalidTypeError, InvalidValueError
from pycompute.ranges.base import MAX_LENGTH, as_integer
from pycompute.ranges.region import SHAPES_KEPT

Shape: TypeAlias = tuple[int, ...]

MAX_DIMENSIONS = 64


class AxisError(InvalidValueError, InvalidIndexError, np.exceptions.AxisError):
    """An array has no such axis."""

    def __str__(self) -> str:
        return str(self.args[0])


class LinAlgError(InvalidValueError, np.linalg.LinAlgError):
    """A matrix is singular or has the wrong shape, or a method did not converge."""


_OURS: dict[type[Exception], type[Error]] = {
    np.linalg.LinAlgError: LinAlgError,
    np.exceptions.AxisError: AxisError,
    OverflowError: OutOfRangeError,
    IndexError: InvalidIndexError,
    TypeError: InvalidTypeError,
    ValueError: InvalidValueError,
}


class _NumPyErrors:
    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None or isinstance(error, Error):
            return
        for theirs, ours in _OURS.items():
            if isinstance(error, theirs):
                raise ours(str(error)) from None


def numpy_errors() -> _NumPyErrors:
    """What NumPy raises in the block becomes the `Error` of the same class."""
    return _NumPyErrors()


def integers(values: Any, name: str) -> Shape:
    """One integer or several, as a tuple."""
    several = isinstance(values, (tuple, list, range)) or getattr(values, "ndim", 0) == 1
    given = values if several else (values,)
    return tuple([each if type(each) is int else as_integer(each, name) for each in given])


def as_shape(values: Any) -> Shape:
    shape = integers(values, "an extent")
    if shape and min(shape) < 0:
        raise InvalidValueError(f"a shape cannot have a negative extent, as {shape} has")
    return within_limits(shape)


def within_limits(shape: Shape) -> Shape:
    if len(shape) > MAX_DIMENSIONS:
        raise InvalidValueError(f"an array has at most {MAX_DIMENSIONS} dimensions, not {len(shape)}")
    if math.prod(filter(None, shape)) > MAX_LENGTH:
        raise InvalidValueError(f"an array has at most 2**62 elements, and the shape {shape} has more")
    return shape


def as_axis(axis: Any, ndim: int) -> int:
    place = axis if type(axis) is int else as_integer(axis, "an axis")
    if not -ndim <= place < ndim:
        raise AxisError(f"axis {place} is out of bounds for an array of {ndim} dimensions")
    return place % ndim


def as_axes(axes: Any, ndim: int) -> Shape:
    """Distinct axes, counted from 0. None stands for all of them."""
    if axes is None:
        return tuple(range(ndim))
    if type(axes) is int:
        return (as_axis(axes, ndim),)
    places = tuple([as_axis(axis, ndim) for axis in integers(axes, "an axis")])
    if len(set(places)) < len(places):
        raise InvalidValueError(f"an axis is repeated in {axes}")
    return places


@lru_cache(maxsize=SHAPES_KEPT)
def broadcast(*shapes: Shape) -> Shape:
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, extent in enumerate(shape, len(result) - len(shape)):
            if extent != 1 and result[axis] not in (1, extent):
                raise InvalidValueError(f"the shapes {' and '.join(map(str, shapes))} do not broadcast")
            result[axis] = result[axis] if extent == 1 else extent
    return within_limits(tuple(result))


@lru_cache(maxsize=SHAPES_KEPT)
def broadcast_strides(shape: Shape, strides: Shape, wanted: Shape) -> Shape:
    """The strides with which an array has the `wanted` shape, to which it broadcasts."""
    own = [stride * (extent != 1) for extent, stride in zip(shape, strides, strict=True)]
    return (0,) * (len(wanted) - len(shape)) + tuple(own)


def merged(shape: Sequence[int], strides: Sequence[int]) -> list[tuple[int, int]]:
    """The extents and strides of the fewest axes that give the same elements in the same order."""
    axes: list[tuple[int, int]] = []
    for extent, stride in zip(shape, strides, strict=True):
        if axes and axes[-1][1] == extent * stride:
            axes[-1] = axes[-1][0] * extent, stride
        elif extent != 1:
            axes.append((extent, stride))
    return axes


def picked(values: Sequence[int], axes: Sequence[int]) -> Shape:
    return tuple(map(values.__getitem__, axes))


def inverse(order: Sequence[int]) -> Shape:
    return tuple(sorted(range(len(order)), key=order.__getitem__))
