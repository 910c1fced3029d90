"""Every algorithm benchmark, and the named selections. Each file in `families` has a list called CASES."""

import importlib
from pathlib import Path

_FAMILIES = sorted(file.stem for file in Path(__file__).with_name("families").glob("[a-z]*.py"))
CASES = [case for name in _FAMILIES for case in importlib.import_module(f"bench.families.{name}").CASES]
BY_NAME = {case.name: case for case in CASES}

SELECTIONS = {
    "gpu_table": [
        "transform",
        "reduce",
        "inclusive_scan",
        "inclusive_scan_float32",
        "copy_if",
        "unique_copy",  # CUB's Unique does not work in place.
        "reduce_by_key",
        "merge",
        "histogram",
        "sort",
        "sort_float32",
        "sort_uint64",
        "sort_by_key",
        "sort_less",
        "segmented_reduce",
        "segmented_sort",
    ],
    # Only CUB 3.6 and later has them all.
    "gpu_table_newer": ["top_k", "segmented_scan", "find", "lower_bound_batched"],
    "tuple_sorts": ["sort_zip", "sort_tuple_key"],
    "cpu_table": [
        "transform",
        "reduce",
        "inclusive_scan",
        "copy_if",
        "histogram",
        "sort",
        "sort_by_key",
        "argsort",
        "lower_bound_batched",
        "top_k",
        "random_normal",
    ],
    "tuned_numpy": [
        "transform_beside_blocks",
        "reduce_beside_einsum",
        "copy_if_beside_blocks",
        "sort_by_key_beside_packing",
        "argsort_beside_packing",
    ],
}
BESIDE_CUB = [*SELECTIONS["gpu_table"], *SELECTIONS["gpu_table_newer"]]
