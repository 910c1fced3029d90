"""The algorithms that can be split, each with its definition."""

from __future__ import annotations

import inspect
from typing import Any

from pycompute.algorithms import elementwise, selection
from pycompute.algorithms.folds import by_key, extremes, histograms, reduction, scans
from pycompute.algorithms.ordered import sorting
from pycompute.algorithms.searches import comparing
from pycompute.errors import InvalidTypeError, UnsupportedError
from pycompute.execution.split import folds, maps, sorts, summaries
from pycompute.execution.split.runner import Runner, Task

_DEFINITIONS: dict[Task, Task] = {
    elementwise.copy: maps.copy,
    elementwise.transform: maps.transform,
    elementwise.fill: maps.fill,
    elementwise.iota: maps.iota,
    elementwise.generate: maps.generate,
    elementwise.replace: maps.replace,
    elementwise.replace_if: maps.replace,
    elementwise.replace_copy: maps.replace_copy,
    selection.copy_if: maps.copy_if,
    selection.transform_if: maps.transform_if,
    reduction.reduce: folds.reduce,
    reduction.transform_reduce: folds.reduce,
    reduction.inner_product: folds.reduce,
    scans.inclusive_scan: folds.scan,
    scans.exclusive_scan: folds.scan,
    scans.partial_sum: folds.scan,
    by_key.reduce_by_key: folds.reduce_by_key,
    reduction.count: summaries.tally,
    reduction.count_if: summaries.tally,
    comparing.all_of: summaries.tally,
    comparing.any_of: summaries.tally,
    comparing.none_of: summaries.tally,
    extremes.min_element: summaries.extremes,
    extremes.max_element: summaries.extremes,
    extremes.minmax_element: summaries.extremes,
    histograms.histogram: summaries.histogram,
    sorting.sort: sorts.sort,
    sorting.sort_by_key: sorts.sort_by_key,
}
ALGORITHMS = {algorithm.__name__: algorithm for algorithm in _DEFINITIONS}


def named_arguments(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Every argument of a call by name, less `on` and `result`."""
    if name not in ALGORITHMS:
        raise UnsupportedError(
            f"{name} cannot be split into parts, so run it on one device. These can: "
            + ", ".join(sorted(ALGORITHMS))
        )
    try:
        bound = inspect.signature(ALGORITHMS[name]).bind(*args, **kwargs)
    except TypeError as error:
        raise InvalidTypeError(f"{name}: {error}") from None
    bound.apply_defaults()
    arguments = bound.arguments
    if arguments.pop("result", None) is not None:
        raise UnsupportedError("a call that is split into parts returns its value, and takes no result=")
    del arguments["on"]
    return arguments


def run(runner: Runner, name: str, arguments: dict[str, Any]) -> Any:
    algorithm = ALGORITHMS[name]
    return _DEFINITIONS[algorithm](runner, algorithm, **arguments)
