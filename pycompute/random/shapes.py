"""Draws and shuffles of arrays. A draw of a shape has the values of a flat one, in C order."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from pycompute import upward
from pycompute.errors import InvalidValueError
from pycompute.opencl.target import resolve_queue
from pycompute.random.engines import Engine
from pycompute.random.sampling import shuffle_in_place
from pycompute.ranges.base import ShapedData
from pycompute.runtime.dispatch import has_shape

_Draw = TypeVar("_Draw", bound=Callable[..., Any])
_PARAMETERS = ("low", "high", "loc", "scale", "p")


def _is_shaped(value: Any) -> bool:
    return (
        isinstance(value, ShapedData) or has_shape(value) or (type(value) in (tuple, list) and len(value) > 1)
    )


def takes_shapes(draw: _Draw) -> _Draw:
    signature = inspect.signature(draw)
    # The chances of `choice` go with its population.
    parameters = () if "a" in signature.parameters else _PARAMETERS

    @functools.wraps(draw)
    def call(*args: Any, **kwargs: Any) -> Any:
        if not (any(map(_is_shaped, args)) or any(map(_is_shaped, kwargs.values()))):
            return draw(*args, **kwargs)
        given = signature.bind(*args, **kwargs).arguments
        size, out = given.get("size"), given.get("out")
        ranges = {name: given[name] for name in parameters if hasattr(given.get(name), "__len__")}
        arrays: list[Any] = [
            each for each in (out, *ranges.values()) if isinstance(each, ShapedData) or has_shape(each)
        ]
        if not (arrays or _is_shaped(size)):
            return draw(*args, **kwargs)

        xp = upward.array
        if size is None:
            size = xp.broadcast_shapes(*map(np.shape, ranges.values())) if out is None else out.shape
        shape = xp.broadcast_shapes(size)
        if out is not None and getattr(out, "shape", None) != shape:
            raise InvalidValueError(f"out must be an array of the shape {shape}")
        queue = given.get("on") or next((each.queue for each in arrays if hasattr(each, "queue")), None)
        for name, values in ranges.items():
            given[name] = xp.broadcast_to(xp.asarray(values, device=queue), shape).reshape(-1)._as_vector()
        given.update(size=math.prod(shape), out=None, on=resolve_queue(queue))
        if out is None:
            return xp.asarray(draw(**given)).reshape(shape)
        given["dtype"] = out.dtype if given.get("dtype") is None else given["dtype"]
        return upward.store_result(out, xp.asarray(draw(**given)).reshape(shape))

    return cast(_Draw, call)


def shuffle_along(engine: Engine, array: Any, axis: int, on: Any, wait_for: Any) -> None:
    """Moves whole slices, as NumPy does."""
    slices = upward.array.moveaxis(upward.conversion.seen_from(array, on), axis, 0)
    order = upward.array.arange(len(slices), device=slices.device)
    shuffle_in_place(engine, order._as_vector(), slices.device, wait_for)
    slices[...] = slices[order]
