"""The cast of a value to an output's type, which faults where a time would wrap in a finer unit."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from pycompute.compiler.dtypes import INT64, DType, members
from pycompute.compiler.frontend.tracing import code_of
from pycompute.compiler.frontend.values.faults import check
from pycompute.compiler.frontend.values.traced import Traced
from pycompute.compiler.ir.code import Code
from pycompute.compiler.time_units import fitting_counts


def can_wrap(source: DType, target: DType) -> bool:
    """Whether a time of this type, or in a struct of it, may not fit `target`. Structs go by position."""
    if source.kind == target.kind == "V":
        return any(map(can_wrap, members(source), members(target)))
    return fitting_counts(source, target) is not None


@lru_cache(maxsize=256)
def checked_cast(source: DType, target: DType) -> Code:
    return code_of(lambda value: _checked(value, target), (source,), target)


def _checked(value: Traced, target: DType) -> Traced:
    if value.dtype.kind == target.kind == "V":
        for member, dtype in zip(value, members(target), strict=True):
            _checked(member, dtype)
    elif limits := fitting_counts(value.dtype, target):
        count = value.astype(INT64)
        holds = (count >= limits[0]) & (count <= limits[1]) | np.isnat(value)
        check(holds, OverflowError, f"a {value.dtype} does not fit {target}")
    return value
