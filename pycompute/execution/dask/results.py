"""The `Delayed` that pycompute.dask returns, and its place among the results of `dask.compute`.

Importing this module imports Dask, and corrects the order of its results.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import dask.array
from dask.delayed import Delayed


class DelayedValue(Delayed):  # type: ignore[misc]
    """Optimised with arrays, so that the input's tasks are fused, and run once for all results of a call."""

    __slots__ = ()
    __dask_optimize__ = staticmethod(dask.array.optimize)

    def _rebuild(self, graph: Any, **options: Any) -> Any:
        """Dask 2024 looks for this value's layer in an optimised graph, and fusion has merged it away."""
        return super()._rebuild(dict(graph), **options)


def _in_order(regroup: Callable[[Any], Any], group_type: Any) -> Callable[[Any], Any]:
    """Dask 2026.11 groups collections by optimiser, and then hands out results in the order of the groups.

    So a value between two arrays, or between two plain `Delayed`s, changes places with the second. No choice
    of optimiser avoids both, and Dask has no hook for a collection to keep its place.
    """

    @wraps(regroup)
    def regroup_in_order(sequence: Any) -> Any:
        grouped, keys = regroup(sequence), sequence.__dask_keys__()
        if grouped is None or grouped.__dask_keys__() == keys:
            return grouped
        return type(sequence)(group_type(dsk=grouped._optimized_dsk, output_keys=keys))

    return regroup_in_order


with suppress(ImportError, AttributeError):  # older releases of Dask do not regroup
    from dask import _expr

    _expr._HLGExprSequence._tune_down = _in_order(_expr._HLGExprSequence._tune_down, _expr._HLGExprGroup)
