"""The STL's algorithms for Python on any OpenCL device.

What this module exports is the public interface. Everything in its subpackages is private.
"""

from pycompute import cache, cl, types, views
from pycompute.algorithms.by_key import reduce_by_key
from pycompute.algorithms.creation import arange, asvector, empty, full, mapped_view, zeros
from pycompute.algorithms.elementwise import copy, fill, for_each, transform
from pycompute.algorithms.merging import inplace_merge, merge, merge_by_key
from pycompute.algorithms.reduction import reduce
from pycompute.algorithms.scans import exclusive_scan, inclusive_scan
from pycompute.algorithms.segment_sorting import segmented_sort
from pycompute.algorithms.selection import copy_if
from pycompute.algorithms.sets import (
    includes,
    is_permutation,
    set_difference,
    set_intersection,
    set_symmetric_difference,
    set_union,
)
from pycompute.algorithms.sorting import argsort, sort, sort_by_key, stable_sort, stable_sort_by_key
from pycompute.core import (
    ARG,
    SVM,
    Buffer,
    Context,
    Device,
    Event,
    Image,
    Kernel,
    LocalMemory,
    Pipe,
    Platform,
    Program,
    Queue,
    Sampler,
    UserEvent,
    default_context,
    default_device,
    default_queue,
    devices,
    pinned_empty,
    platforms,
    set_default_queue,
)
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

__all__ = [
    "ARG",
    "SVM",
    "Buffer",
    "BuildError",
    "Context",
    "Device",
    "Error",
    "Event",
    "Failure",
    "Image",
    "Kernel",
    "LocalMemory",
    "OutOfMemoryError",
    "Pipe",
    "Platform",
    "Program",
    "Queue",
    "Sampler",
    "Status",
    "UnsupportedError",
    "UserEvent",
    "Vector",
    "arange",
    "argsort",
    "asvector",
    "atomic",
    "cache",
    "cast",
    "cl",
    "copy",
    "copy_if",
    "default_context",
    "default_device",
    "default_queue",
    "devices",
    "empty",
    "error_policy",
    "exclusive_scan",
    "fill",
    "for_each",
    "from_pyopencl",
    "full",
    "function",
    "includes",
    "inclusive_scan",
    "inplace_merge",
    "is_permutation",
    "mapped_view",
    "merge",
    "merge_by_key",
    "pinned_empty",
    "platforms",
    "reduce",
    "reduce_by_key",
    "segmented_sort",
    "set_default_queue",
    "set_difference",
    "set_error_policy",
    "set_intersection",
    "set_symmetric_difference",
    "set_union",
    "sort",
    "sort_by_key",
    "stable_sort",
    "stable_sort_by_key",
    "status",
    "transform",
    "types",
    "views",
    "zeros",
]
