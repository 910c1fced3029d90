"""The public interface. `__init__.py` reads these imports, and carries each out at its first use."""

from pycompute import (
    array as array,
    cache as cache,
    cl as cl,
    containers as containers,
    random as random,
    types as types,
    views as views,
)
from pycompute.algorithms.creation import (
    arange as arange,
    asvector as asvector,
    empty as empty,
    full as full,
    mapped_view as mapped_view,
    zeros as zeros,
)
from pycompute.algorithms.custom import Algorithm as Algorithm
from pycompute.algorithms.elementwise import (
    adjacent_difference as adjacent_difference,
    copy as copy,
    fill as fill,
    for_each as for_each,
    generate as generate,
    iota as iota,
    replace as replace,
    replace_copy as replace_copy,
    replace_if as replace_if,
    transform as transform,
)
from pycompute.algorithms.folds.by_key import (
    exclusive_scan_by_key as exclusive_scan_by_key,
    inclusive_scan_by_key as inclusive_scan_by_key,
    reduce_by_key as reduce_by_key,
    run_length_encode as run_length_encode,
)
from pycompute.algorithms.folds.extremes import (
    max_element as max_element,
    min_element as min_element,
    minmax_element as minmax_element,
)
from pycompute.algorithms.folds.histograms import histogram as histogram
from pycompute.algorithms.folds.reduction import (
    accumulate as accumulate,
    count as count,
    count_if as count_if,
    inner_product as inner_product,
    reduce as reduce,
    transform_reduce as transform_reduce,
)
from pycompute.algorithms.folds.scans import (
    exclusive_scan as exclusive_scan,
    inclusive_scan as inclusive_scan,
    partial_sum as partial_sum,
)
from pycompute.algorithms.folds.segment_reduction import segmented_reduce as segmented_reduce
from pycompute.algorithms.folds.segment_scans import (
    segmented_exclusive_scan as segmented_exclusive_scan,
    segmented_inclusive_scan as segmented_inclusive_scan,
)
from pycompute.algorithms.groups.aggregation import (
    bincount as bincount,
    factorize as factorize,
    group_count as group_count,
    group_reduce as group_reduce,
)
from pycompute.algorithms.groups.joins import isin as isin, join as join
from pycompute.algorithms.groups.repetition import repeat as repeat
from pycompute.algorithms.indexed import gather as gather, scatter as scatter, scatter_if as scatter_if
from pycompute.algorithms.ordered.merging import (
    inplace_merge as inplace_merge,
    merge as merge,
    merge_by_key as merge_by_key,
)
from pycompute.algorithms.ordered.permutations import (
    next_permutation as next_permutation,
    prev_permutation as prev_permutation,
)
from pycompute.algorithms.ordered.ranking import nth_element as nth_element, top_k as top_k
from pycompute.algorithms.ordered.segment_sorting import segmented_sort as segmented_sort
from pycompute.algorithms.ordered.sets import (
    includes as includes,
    is_permutation as is_permutation,
    set_difference as set_difference,
    set_intersection as set_intersection,
    set_symmetric_difference as set_symmetric_difference,
    set_union as set_union,
)
from pycompute.algorithms.ordered.sorting import (
    argsort as argsort,
    sort as sort,
    sort_by_key as sort_by_key,
    stable_sort as stable_sort,
    stable_sort_by_key as stable_sort_by_key,
)
from pycompute.algorithms.rearranging import (
    reverse as reverse,
    reverse_copy as reverse_copy,
    rotate as rotate,
    rotate_copy as rotate_copy,
    swap_ranges as swap_ranges,
)
from pycompute.algorithms.searches.bisection import (
    binary_search as binary_search,
    equal_range as equal_range,
    lower_bound as lower_bound,
    partition_point as partition_point,
    upper_bound as upper_bound,
)
from pycompute.algorithms.searches.comparing import (
    all_of as all_of,
    any_of as any_of,
    equal as equal,
    is_partitioned as is_partitioned,
    is_sorted as is_sorted,
    lexicographical_compare as lexicographical_compare,
    mismatch as mismatch,
    none_of as none_of,
)
from pycompute.algorithms.searches.finding import (
    adjacent_find as adjacent_find,
    find as find,
    find_end as find_end,
    find_if as find_if,
    find_if_not as find_if_not,
    search as search,
    search_n as search_n,
)
from pycompute.algorithms.selection import (
    copy_if as copy_if,
    partition as partition,
    partition_copy as partition_copy,
    remove as remove,
    remove_if as remove_if,
    stable_partition as stable_partition,
    transform_if as transform_if,
    unique as unique,
    unique_copy as unique_copy,
)
from pycompute.algorithms.sources import source_of as source_of
from pycompute.compiler import atomic as atomic, cast as cast, function as function
from pycompute.errors import (
    BuildError as BuildError,
    Error as Error,
    Failure as Failure,
    OutOfMemoryError as OutOfMemoryError,
    Status as Status,
    UnsupportedError as UnsupportedError,
    error_policy as error_policy,
    set_error_policy as set_error_policy,
    status as status,
    with_error_policy as with_error_policy,
)
from pycompute.execution.devices.group import DeviceGroup as DeviceGroup
from pycompute.execution.futures.submission import submit as submit
from pycompute.execution.graphs.graph import Graph as Graph
from pycompute.execution.host.auto import explain_auto as explain_auto
from pycompute.execution.profiling.profile import profile as profile
from pycompute.execution.results import get as get, wait as wait
from pycompute.execution.synced.vector import SyncedVector as SyncedVector
from pycompute.memory.host_memory import pinned_empty as pinned_empty
from pycompute.opencl import (
    ARG as ARG,
    SVM as SVM,
    Buffer as Buffer,
    Context as Context,
    Device as Device,
    Event as Event,
    Image as Image,
    Kernel as Kernel,
    LocalMemory as LocalMemory,
    Pipe as Pipe,
    Platform as Platform,
    Program as Program,
    Queue as Queue,
    Sampler as Sampler,
    UserEvent as UserEvent,
    default_context as default_context,
    default_device as default_device,
    default_queue as default_queue,
    devices as devices,
    platforms as platforms,
    set_default_queue as set_default_queue,
)
from pycompute.opencl.target import use as use
from pycompute.random.generator import random_shuffle as random_shuffle
from pycompute.ranges.interop.adopt import from_pyopencl as from_pyopencl
from pycompute.ranges.vector import Vector as Vector

__version__: str
from pycompute.array.conversion import evaluate as evaluate
from pycompute.array.core import Array as Array
