"""Host arrays that transfer fast."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.errors import public
from pycompute.memory.pinned import Pinned
from pycompute.opencl.base.checks import device_dtype, sizes_argument
from pycompute.opencl.target import resolve_queue

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


@public
def pinned_empty(n: int | Sequence[int], dtype: "DTypeLike", *, on: Any = None) -> np.ndarray[Any, Any]:
    """An uninitialised NumPy array in page-locked memory, which a GPU reads and writes at full speed.

    `n` is a length or a shape. The memory is freed with the last view of the array. It cannot be swapped out,
    and is slow to allocate, so keep it for arrays that are transferred many times. Blocks.
    """
    queue, shape, element = resolve_queue(on), sizes_argument(n, "n"), device_dtype(dtype)
    nbytes = math.prod(shape) * element.itemsize
    if not nbytes:
        return np.empty(shape, element)
    return np.ndarray(shape, element, Pinned(queue, nbytes).array())
