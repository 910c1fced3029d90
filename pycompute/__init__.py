"""The STL's algorithms for Python on any OpenCL device.

What this module exports is the public interface. Everything in its subpackages is private.
"""

from pycompute import cache, cl, types, views
from pycompute.algorithms.by_key import reduce_by_key
from pycompute.algorithms.creation import arange, asvector, empty, full, mapped_view, zeros
from pycompute.algorithms.elementwise import copy, fill, transform
from pycompute.algorithms.reduction import reduce
from pycompute.algorithms.scans import exclusive_scan, inclusive_scan
from pycompute.algorithms.selection import copy_if
from pycompute.algorithms.sorting import argsort, sort, sort_by_key
from pycompute.core import *
from pycompute.errors import (
    BuildError,
    Error,
    Failure,
    OutOfMemoryError,
    Status,
    UnsupportedError,
    error_policy,
    set_error_policy,
    status,
)
from pycompute.lang import atomic, cast, function
from pycompute.ranges.adopt import from_pyopencl
from pycompute.ranges.vector import Vector
