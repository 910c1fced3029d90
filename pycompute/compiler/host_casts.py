"""Casts on the host that give what lowering/casts.py gives on a device.

NumPy leaves NaN, and a float outside an integer type, to the processor.
Arm saturates, and x86 does not.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycompute.compiler.dtypes import INT32, INT64, UINT64, DType


def astype(values: NDArray[Any], dtype: DType) -> NDArray[Any]:
    """A new array, as `values.astype(dtype)`."""
    if values.dtype.kind not in "fc" or dtype.kind not in "iu":
        return values.astype(dtype)
    wide = INT32 if np.can_cast(dtype, INT32) else INT64
    floats, limit = values.real, np.float32(-np.iinfo(wide).min)
    if -limit < floats.min(initial=0) and floats.max(initial=0) < limit:
        return floats.astype(wide).astype(dtype, copy=False)
    signed = np.where(abs(floats) < limit, floats, -limit).astype(wide).astype(dtype, copy=False)
    if dtype != UINT64:
        return signed
    large = floats >= limit
    return np.where(large, np.where(large & (floats < 2 * limit), floats, 0).astype(UINT64), signed)
