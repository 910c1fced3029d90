"""Arrow's PyCapsule protocol for a range, by way of pyarrow."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.compiler.time_units import unit_of
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.opencl.base.peer import import_extra
from pycompute.ranges.interop.sequences import require_fitting_times


def to_arrow(values: np.ndarray[Any, Any]) -> Any:
    """pyarrow's array of a host copy. Numbers are not copied again."""
    if not values.ndim:
        raise InvalidValueError("an Arrow array has a length, and this has no dimensions: use reshape(1)")
    arrow = import_extra("pyarrow", "arrow")
    try:
        return _column(arrow, values)
    except arrow.ArrowNotImplementedError as error:
        raise InvalidTypeError(f"Arrow has no type for {values.dtype}: {error}") from None


def _column(arrow: Any, values: np.ndarray[Any, Any]) -> Any:
    if values.ndim > 1:
        flat = values.reshape(-1, *values.shape[2:])
        return arrow.FixedSizeListArray.from_arrays(_column(arrow, flat), values.shape[1])
    if values.dtype.names:
        fields = [_column(arrow, values[name]) for name in values.dtype.names]
        return arrow.StructArray.from_arrays(fields, values.dtype.names)
    if values.dtype.kind in "mM":
        # pyarrow overlooks the multiple in a unit such as ten seconds.
        unit, nulls = np.dtype(f"{values.dtype.char}8[{unit_of(values.dtype)}]"), np.isnat(values)
        require_fitting_times(values, unit)
        single = values.astype(unit, copy=False)
        if unit == "M8[D]" and ((days := single[~nulls].view(np.int64)) != days.astype(np.int32)).any():
            raise InvalidValueError("Arrow counts days in 32 bits, which some of these dates do not fit")
        return arrow.array(single, mask=nulls)
    return arrow.array(np.ascontiguousarray(values))
