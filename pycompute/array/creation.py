"""Makes arrays. None of these blocks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms import creation
from pycompute.array.conversion import array_over, as_array, as_arrays, asarray, copied
from pycompute.array.core import Array, wrap
from pycompute.array.elementwise import floor, where
from pycompute.array.shapes import as_shape, broadcast, broadcast_strides, numpy_errors
from pycompute.array.values.fusion import new_placement
from pycompute.array.values.steps import on_device
from pycompute.compiler import element_type
from pycompute.compiler.scalars import as_scalar
from pycompute.errors import InvalidValueError, public
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.base import as_integer, as_length
from pycompute.ranges.makers import type_of

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


@public
def empty(shape: Any, dtype: DTypeLike | None = None, *, device: Any = None) -> Array:
    """An array with uninitialised values. Raises OutOfMemoryError at once if it does not fit."""
    queue = resolve_queue(device)
    extents = as_shape(shape)
    element = on_device(float, queue) if dtype is None else element_type(dtype)
    return wrap(new_placement(queue, extents, element))


@public
def full(shape: Any, fill_value: Any, dtype: DTypeLike | None = None, *, device: Any = None) -> Array:
    """An array of one value, or of an array that broadcasts to the shape."""
    if np.ndim(fill_value) or type(fill_value) is Array:
        fill_value = asarray(fill_value, dtype, device=device)
        dtype, device = fill_value.dtype, fill_value.device
    elif dtype is None:
        dtype = type_of(fill_value)
        dtype = dtype if isinstance(fill_value, np.generic) else on_device(dtype, resolve_queue(device))
    made = empty(shape, dtype, device=device)
    made[...] = fill_value
    return made


@public
def zeros(shape: Any, dtype: DTypeLike | None = None, *, device: Any = None) -> Array:
    """An array of zeros."""
    made = empty(shape, dtype, device=device)
    made[...] = 0 if made.dtype.kind in "iuf" else np.zeros((), made.dtype)[()]
    return made


@public
def ones(shape: Any, dtype: DTypeLike | None = None, *, device: Any = None) -> Array:
    """An array of ones."""
    made = empty(shape, dtype, device=device)
    made[...] = 1 if made.dtype.kind in "iuf" else np.ones((), made.dtype)[()]
    return made


def _like(x: Any, dtype: DTypeLike | None, device: Any, shape: Any) -> dict[str, Any]:
    model = as_array(x)
    return {
        "shape": model.shape if shape is None else shape,
        "dtype": model.dtype if dtype is None else dtype,
        "device": model.device if device is None else device,
    }


@public
def empty_like(x: Any, /, dtype: DTypeLike | None = None, *, device: Any = None, shape: Any = None) -> Array:
    """`empty` with the shape, type and device of `x`."""
    return empty(**_like(x, dtype, device, shape))


@public
def zeros_like(x: Any, /, dtype: DTypeLike | None = None, *, device: Any = None, shape: Any = None) -> Array:
    """`zeros` with the shape, type and device of `x`."""
    return zeros(**_like(x, dtype, device, shape))


@public
def ones_like(x: Any, /, dtype: DTypeLike | None = None, *, device: Any = None, shape: Any = None) -> Array:
    """`ones` with the shape, type and device of `x`."""
    return ones(**_like(x, dtype, device, shape))


@public
def full_like(
    x: Any, /, fill_value: Any, dtype: DTypeLike | None = None, *, device: Any = None, shape: Any = None
) -> Array:
    """`full` with the shape, type and device of `x`."""
    return full(fill_value=fill_value, **_like(x, dtype, device, shape))


@public
def copy(x: Any, /) -> Array:
    """A copy in C order."""
    return asarray(x, copy=True)


@public
def array(
    obj: Any, /, dtype: DTypeLike | None = None, *, device: Any = None, copy: bool | None = True
) -> Array:
    """`asarray`, but a copy by default."""
    return asarray(obj, dtype, device=device, copy=copy)


def _number(value: Any) -> Any:
    return value.to_numpy()[()] if type(value) is Array and not value.shape else as_scalar(value)


@public
def arange(
    start: Any, /, stop: Any = None, step: Any = 1, dtype: DTypeLike | None = None, *, device: Any = None
) -> Array:
    """The values of `np.arange` for integers or floats."""
    bounds, queue = [_number(each) for each in (start, stop, step)], resolve_queue(device)
    if dtype is None and any(isinstance(each, float | np.floating) for each in bounds):
        dtype = on_device(float, queue)
    if dtype is not None and (wanted := element_type(dtype)).kind == "c":
        return asarray(arange(start, stop, step, np.finfo(wanted).dtype, device=queue), wanted)
    return array_over(creation.arange(bounds[0], bounds[1], bounds[2], dtype, on=queue))


@public
def linspace(
    start: Any,
    stop: Any,
    /,
    num: int = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike | None = None,
    device: Any = None,
) -> Array:
    """`num` evenly spaced values from one number to another."""
    start, stop, count, queue = _number(start), _number(stop), as_length(num, "num"), resolve_queue(device)
    if np.ndim(start) or np.ndim(stop):
        raise InvalidValueError("linspace goes from one number to another, not between arrays")
    with numpy_errors(), np.errstate(all="ignore"):
        working = on_device(np.result_type(start, stop, 1.0), queue)
        first, last = np.array([start, stop], working)
        gaps, positions = max(count - bool(endpoint), 1), arange(count, device=queue).astype(working)
        step = (last - first) / gaps
        values = (positions * step if step else positions / gaps * (last - first)) + first
    if endpoint and count > 1:
        values[-1] = last
    if dtype is not None and element_type(dtype).kind in "iu":
        values = floor(values)
    return copied(asarray(values, dtype)._value)


def _diagonals(rows: int, columns: int, device: Any) -> Array:
    """The number of the diagonal on which each element of a matrix lies."""
    return arange(columns, device=device) - arange(rows, device=device)[:, None]


@public
def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    device: Any = None,
) -> Array:
    """A matrix with ones on diagonal `k`, and zeros elsewhere."""
    (rows, columns), queue = as_shape((n_rows, n_rows if n_cols is None else n_cols)), resolve_queue(device)
    is_one = _diagonals(rows, columns, queue) == as_integer(k, "k")
    return copied(asarray(is_one, on_device(float, queue) if dtype is None else dtype)._value)


def _triangle(x: Any, k: int, is_lower: bool) -> Array:
    matrices, k = as_array(x), as_integer(k, "k")
    if not matrices.shape:
        raise InvalidValueError("an array of no dimensions has no triangle")
    rows, columns = (matrices.shape * 2)[-2:]
    diagonals = _diagonals(rows, columns, matrices.device)
    kept: Array = where(
        diagonals <= k if is_lower else diagonals >= k, matrices, np.zeros((), matrices.dtype)
    )
    return kept


@public
def tril(x: Any, /, k: int = 0) -> Array:
    """Each matrix with zeros above diagonal `k`."""
    return _triangle(x, k, True)


@public
def triu(x: Any, /, k: int = 0) -> Array:
    """Each matrix with zeros below diagonal `k`."""
    return _triangle(x, k, False)


@public
def meshgrid(*arrays: Any, indexing: str = "xy") -> tuple[Array, ...]:
    """The coordinates of a grid. With "xy" the first two axes are swapped, and with "ij" they are not."""
    if indexing not in ("xy", "ij"):
        raise InvalidValueError(f'indexing is "xy" or "ij", not {indexing!r}')
    axes = list(range(len(arrays)))
    axes[:2] = axes[1::-1] if indexing == "xy" else axes[:2]
    lines = [
        line.reshape([line.size if other == axis else 1 for other in range(len(axes))])._place
        for line, axis in zip(as_arrays(*arrays), axes, strict=True)
    ]
    shape = broadcast(*[line.shape for line in lines])
    return tuple(
        copied(line.viewed(shape, broadcast_strides(line.shape, line.strides, shape))) for line in lines
    )
