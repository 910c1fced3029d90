"""Algorithms over one-dimensional Dask arrays, with one device for each worker.

Each takes the parameters of its namesake in `pycompute`, less `out`, `result`, `on` and `wait_for`. It only
builds a graph: a range comes back as a new Dask array, also from a sort, and anything else as a `Delayed`.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from pycompute.errors import UnsupportedError, public
from pycompute.execution.split import table

__all__ = [
    "all_of",
    "any_of",
    "copy_if",
    "count",
    "count_if",
    "exclusive_scan",
    "histogram",
    "inclusive_scan",
    "inner_product",
    "max_element",
    "min_element",
    "minmax_element",
    "none_of",
    "partial_sum",
    "reduce",
    "reduce_by_key",
    "replace",
    "replace_copy",
    "replace_if",
    "sort",
    "sort_by_key",
    "stable_sort",
    "stable_sort_by_key",
    "transform",
    "transform_if",
    "transform_reduce",
]

_ABSENT = ("out", "result", "on", "wait_for")


def _over_blocks(name: str) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            from pycompute.execution.dask.runner import DaskRunner, frozen
        except ImportError as error:
            raise UnsupportedError("this needs Dask: pip install 'pycompute-cl[dask]'") from error

        for parameter in _ABSENT:
            if parameter in kwargs:
                raise UnsupportedError(
                    f"pycompute.dask takes no {parameter}=: Dask places and orders the work"
                )
        arguments = table.named_arguments(name, args, kwargs)
        del arguments["wait_for"]
        runner = DaskRunner(name)
        arguments = {parameter: frozen(value) for parameter, value in arguments.items()}
        return runner.collection(table.run(runner, name, arguments))

    signature = inspect.signature(table.ALGORITHMS[name])
    kept = [each for each in signature.parameters.values() if each.name not in _ABSENT]
    vars(call)["__signature__"] = inspect.Signature(kept)
    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"`pycompute.{name}` over Dask arrays. It changes no input, and computes nothing yet."
    return public(call)


transform = _over_blocks("transform")
replace = _over_blocks("replace")
replace_if = _over_blocks("replace_if")
replace_copy = _over_blocks("replace_copy")
copy_if = _over_blocks("copy_if")
transform_if = _over_blocks("transform_if")
reduce = _over_blocks("reduce")
transform_reduce = _over_blocks("transform_reduce")
inner_product = _over_blocks("inner_product")
count = _over_blocks("count")
count_if = _over_blocks("count_if")
all_of = _over_blocks("all_of")
any_of = _over_blocks("any_of")
none_of = _over_blocks("none_of")
min_element = _over_blocks("min_element")
max_element = _over_blocks("max_element")
minmax_element = _over_blocks("minmax_element")
histogram = _over_blocks("histogram")
inclusive_scan = _over_blocks("inclusive_scan")
exclusive_scan = _over_blocks("exclusive_scan")
partial_sum = _over_blocks("partial_sum")
reduce_by_key = _over_blocks("reduce_by_key")
sort = stable_sort = _over_blocks("sort")
sort_by_key = stable_sort_by_key = _over_blocks("sort_by_key")
