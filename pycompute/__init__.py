"""The STL's algorithms for Python on any OpenCL device.

What this module exports is the public interface. Everything in its subpackages is private.
"""

from pycompute import cache, cl, types, views
from pycompute.algorithms.bisection import (
    binary_search,
    equal_range,
    lower_bound,
    partition_point,
    upper_bound,
)
from pycompute.algorithms.by_key import (
    exclusive_scan_by_key,
    inclusive_scan_by_key,
    reduce_by_key,
    run_length_encode,
)
from pycompute.algorithms.comparing import (
    all_of,
    any_of,
    equal,
    is_partitioned,
    is_sorted,
    lexicographical_compare,
    mismatch,
    none_of,
)
from pycompute.algorithms.creation import arange, asvector, empty, full, mapped_view, zeros
from pycompute.algorithms.custom import Algorithm, with_error_policy
from pycompute.algorithms.elementwise import (
    adjacent_difference,
    copy,
    fill,
    for_each,
    generate,
    iota,
    replace,
    replace_copy,
    replace_if,
    transform,
)
from pycompute.algorithms.extremes import max_element, min_element, minmax_element
from pycompute.algorithms.finding import adjacent_find, find, find_end, find_if, find_if_not, search, search_n
from pycompute.algorithms.histograms import histogram
from pycompute.algorithms.indexed import gather, scatter, scatter_if
from pycompute.algorithms.merging import inplace_merge, merge, merge_by_key
from pycompute.algorithms.permutations import next_permutation, prev_permutation
from pycompute.algorithms.ranking import nth_element, top_k
from pycompute.algorithms.rearranging import reverse, reverse_copy, rotate, rotate_copy, swap_ranges
from pycompute.algorithms.reduction import (
    accumulate,
    count,
    count_if,
    inner_product,
    reduce,
    transform_reduce,
)
from pycompute.algorithms.scans import exclusive_scan, inclusive_scan, partial_sum
from pycompute.algorithms.segment_reduction import segmented_reduce
from pycompute.algorithms.segment_sorting import segmented_sort
from pycompute.algorithms.selection import (
    copy_if,
    partition,
    partition_copy,
    remove,
    remove_if,
    stable_partition,
    transform_if,
    unique,
    unique_copy,
)
from pycompute.algorithms.sets import (
    includes,
    is_permutation,
    set_difference,
    set_intersection,
    set_symmetric_difference,
    set_union,
)
from pycompute.algorithms.sorting import argsort, sort, sort_by_key, stable_sort, stable_sort_by_key
from pycompute.algorithms.sources import source_of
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
from pycompute.core.target import use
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
from pycompute.execution.explanation import explain_auto
from pycompute.execution.graph import Graph
from pycompute.execution.group import DeviceGroup
from pycompute.execution.profile import profile
from pycompute.execution.submission import submit
from pycompute.execution.synced import SyncedVector
from pycompute.lang import atomic, cast, function
from pycompute.ranges.adopt import from_pyopencl
from pycompute.ranges.vector import Vector

__all__ = [
    "ARG",
    "SVM",
    "Algorithm",
    "Buffer",
    "BuildError",
    "Context",
    "Device",
    "DeviceGroup",
    "Error",
    "Event",
    "Failure",
    "Graph",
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
    "SyncedVector",
    "UnsupportedError",
    "UserEvent",
    "Vector",
    "accumulate",
    "adjacent_difference",
    "adjacent_find",
    "all_of",
    "any_of",
    "arange",
    "argsort",
    "asvector",
    "atomic",
    "binary_search",
    "cache",
    "cast",
    "cl",
    "copy",
    "copy_if",
    "count",
    "count_if",
    "default_context",
    "default_device",
    "default_queue",
    "devices",
    "empty",
    "equal",
    "equal_range",
    "error_policy",
    "exclusive_scan",
    "exclusive_scan_by_key",
    "explain_auto",
    "fill",
    "find",
    "find_end",
    "find_if",
    "find_if_not",
    "for_each",
    "from_pyopencl",
    "full",
    "function",
    "gather",
    "generate",
    "histogram",
    "includes",
    "inclusive_scan",
    "inclusive_scan_by_key",
    "inner_product",
    "inplace_merge",
    "iota",
    "is_partitioned",
    "is_permutation",
    "is_sorted",
    "lexicographical_compare",
    "lower_bound",
    "mapped_view",
    "max_element",
    "merge",
    "merge_by_key",
    "min_element",
    "minmax_element",
    "mismatch",
    "next_permutation",
    "none_of",
    "nth_element",
    "partial_sum",
    "partition",
    "partition_copy",
    "partition_point",
    "pinned_empty",
    "platforms",
    "prev_permutation",
    "profile",
    "reduce",
    "reduce_by_key",
    "remove",
    "remove_if",
    "replace",
    "replace_copy",
    "replace_if",
    "reverse",
    "reverse_copy",
    "rotate",
    "rotate_copy",
    "run_length_encode",
    "scatter",
    "scatter_if",
    "search",
    "search_n",
    "segmented_reduce",
    "segmented_sort",
    "set_default_queue",
    "set_difference",
    "set_error_policy",
    "set_intersection",
    "set_symmetric_difference",
    "set_union",
    "sort",
    "sort_by_key",
    "source_of",
    "stable_partition",
    "stable_sort",
    "stable_sort_by_key",
    "status",
    "submit",
    "swap_ranges",
    "top_k",
    "transform",
    "transform_if",
    "transform_reduce",
    "types",
    "unique",
    "unique_copy",
    "upper_bound",
    "use",
    "views",
    "with_error_policy",
    "zeros",
]


def __getattr__(name: str) -> object:
    import importlib

    if name in ("random", "containers"):
        return importlib.import_module(f"pycompute.{name}")
    if name == "random_shuffle":
        return importlib.import_module("pycompute.random").random_shuffle
    raise AttributeError(f"module 'pycompute' has no attribute {name!r}")
