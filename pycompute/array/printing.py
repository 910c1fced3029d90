"""Prints an array as NumPy does, and reads from the device only the elements that are shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pycompute.opencl.base.calls import is_forked

if TYPE_CHECKING:
    from pycompute.array.core import Array

_SHOWN_IN_FULL = 1000
_SHOWN_AT_EACH_END = 3


def elements_text(array: Array, separator: str, prefix: str) -> str:
    if is_forked():  # a pool's worker dies if it can neither pickle nor show its result
        return "..."
    part, ends = array, _SHOWN_AT_EACH_END
    for axis, extent in enumerate(array.shape if array.size > _SHOWN_IN_FULL else ()):
        if extent > 2 * ends:  # NumPy shows the one in the middle as "..."
            part = part.take([*range(ends + 1), *range(-ends, 0)], axis)
    most = _SHOWN_IN_FULL * (part is array)
    return np.array2string(
        part.to_numpy(), separator=separator, prefix=prefix, threshold=most, edgeitems=ends
    )
