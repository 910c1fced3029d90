"""Vectors that arrive in a process which was forked after the drivers were loaded.

Unpickling must not raise there: `multiprocessing` does it outside the task, so the worker would die and its
parent wait for ever. The error comes when the task uses the vector.
"""

from __future__ import annotations

from functools import cache
from typing import Any, NoReturn

import numpy as np

from pycompute.opencl.base.calls import fork_error
from pycompute.ranges.layout import memory_layouts


def without_memory(vector: Any, length: int, dtype: np.dtype[Any]) -> None:
    """Make a blank vector one that has a length and a type, and raises the fork error for any other use."""
    vector._code, vector._length = memory_layouts(dtype, False)[1], length
    vector.__class__ = _refusing(vector.__class__)


@cache
def _refusing(kind: type) -> type:
    """A subclass, so that ordinary vectors pay for no check."""

    def refuse(*_: object) -> NoReturn:
        raise fork_error()

    members = dict.fromkeys(("_args", "_regions", "_owner", "_synced"), property(refuse))
    return type(kind.__name__, (kind,), {**members, "__slots__": (), "__module__": kind.__module__})
