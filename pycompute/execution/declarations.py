"""What "host", "auto", device groups and Dask know of each algorithm. One that is not here needs a device."""

from __future__ import annotations

import inspect
from functools import partial
from typing import Any

import numpy as np

from pycompute.algorithms import elementwise, selection
from pycompute.algorithms.folds import by_key, extremes, histograms, reduction, scans
from pycompute.algorithms.groups import aggregation, joins
from pycompute.algorithms.ordered import sorting
from pycompute.algorithms.searches import comparing, finding
from pycompute.errors import InvalidTypeError, UnsupportedError
from pycompute.execution.host import algorithms as host
from pycompute.execution.host.costs import Probe
from pycompute.execution.split import folds, groups, maps, sorts, summaries
from pycompute.execution.split.runner import Runner, Task


class Declaration:
    """The ways to run `algorithm` other than on one queue.

    `host` is its NumPy version. "auto" chooses between that and a device by timing `probe`, or `keyed_probe`
    for a call with `key=`. `split` runs it in blocks, for device groups and streaming. pycompute.dask offers
    `split` too, under the algorithm's name and its `aliases`, unless `dask` is false.
    """

    def __init__(
        self,
        algorithm: Task,
        *,
        host: Task | None = None,
        probe: Probe | None = None,
        keyed_probe: Probe | None = None,
        split: Task | None = None,
        dask: bool = True,
        aliases: tuple[str, ...] = (),
    ) -> None:
        assert (host is None) == (probe is None)
        self.algorithm, self.name = algorithm, algorithm.__name__
        # A float that overflows or an integer divided by zero does not warn on a device either.
        self.host = None if host is None else np.errstate(all="ignore")(host)
        self.probe, self.keyed_probe = probe, keyed_probe or probe
        self.split = split
        self.dask_names = (self.name, *aliases) if split and dask else ()
        self.signature = inspect.signature(algorithm)
        # Whether a second positional argument is applied to each element, as a fold's operator is not.
        self.maps_elements = list(self.signature.parameters)[1] in ("f", "pred")

    def named_arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Every argument of a call that is to be split, by name, less `on` and `result`."""
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise InvalidTypeError(f"{self.name}: {error}") from None
        bound.apply_defaults()
        arguments = bound.arguments
        if arguments.pop("result", None) is not None:
            raise UnsupportedError("a call that is split into parts returns its value, and takes no result=")
        del arguments["on"]
        arguments.pop("axis", None)
        return arguments

    def run_split(self, runner: Runner, arguments: dict[str, Any]) -> Any:
        assert self.split is not None
        return self.split(runner, self.algorithm, **arguments)


# Algorithms that cost about the same share a probe, and so its measurements.
_ANY = Probe(comparing.any_of, (lambda a: a > 100,))
_ARGSORT = Probe(sorting.argsort, sorts=True)
_COUNT = Probe(reduction.count_if, (lambda a: a > 50,))
_EXTREME = Probe(extremes.min_element)
_SCAN = Probe(scans.inclusive_scan)

_DECLARED = (
    Declaration(elementwise.copy, host=host.copy, probe=Probe(elementwise.copy), split=maps.copy, dask=False),
    Declaration(
        elementwise.fill, host=host.fill, probe=Probe(elementwise.fill, (1,)), split=maps.fill, dask=False
    ),
    Declaration(
        elementwise.transform,
        host=host.transform,
        probe=Probe(elementwise.transform, (lambda a: a * a,)),
        split=maps.transform,
    ),
    Declaration(elementwise.iota, split=maps.iota, dask=False),
    Declaration(elementwise.generate, split=maps.generate, dask=False),
    Declaration(elementwise.replace, split=maps.replace),
    Declaration(elementwise.replace_if, split=maps.replace),
    Declaration(elementwise.replace_copy, split=maps.replace_copy),
    Declaration(
        selection.copy_if,
        host=host.copy_if,
        probe=Probe(selection.copy_if, (lambda a: a > 50,)),
        split=maps.copy_if,
    ),
    Declaration(selection.transform_if, split=maps.transform_if),
    Declaration(reduction.reduce, host=host.reduce, probe=Probe(reduction.reduce), split=folds.reduce),
    Declaration(
        reduction.transform_reduce,
        host=host.transform_reduce,
        probe=Probe(reduction.transform_reduce, (lambda a: a * a,)),
        split=folds.reduce,
    ),
    Declaration(reduction.inner_product, split=folds.reduce),
    Declaration(scans.inclusive_scan, host=host.inclusive_scan, probe=_SCAN, split=folds.scan),
    Declaration(scans.exclusive_scan, host=host.exclusive_scan, probe=_SCAN, split=folds.scan),
    Declaration(scans.partial_sum, host=host.inclusive_scan, probe=_SCAN, split=folds.scan),
    Declaration(by_key.reduce_by_key, split=folds.reduce_by_key),
    Declaration(aggregation.group_reduce, split=groups.group_reduce),
    Declaration(aggregation.group_count, split=groups.group_count),
    Declaration(joins.isin, split=groups.isin),
    Declaration(reduction.count, host=host.count, probe=_COUNT, split=partial(summaries.tally, sum)),
    Declaration(reduction.count_if, host=host.count_if, probe=_COUNT, split=partial(summaries.tally, sum)),
    Declaration(comparing.all_of, host=host.all_of, probe=_ANY, split=partial(summaries.decide, all)),
    Declaration(comparing.any_of, host=host.any_of, probe=_ANY, split=partial(summaries.decide, any)),
    Declaration(comparing.none_of, host=host.none_of, probe=_ANY, split=partial(summaries.decide, all)),
    Declaration(finding.find, host=host.find, probe=_ANY),
    Declaration(finding.find_if, host=host.find_if, probe=_ANY),
    Declaration(finding.find_if_not, host=host.find_if_not, probe=_ANY),
    Declaration(extremes.min_element, host=host.min_element, probe=_EXTREME, split=summaries.extremes),
    Declaration(extremes.max_element, host=host.max_element, probe=_EXTREME, split=summaries.extremes),
    Declaration(extremes.minmax_element, split=summaries.extremes),
    Declaration(
        histograms.histogram,
        host=host.histogram,
        probe=Probe(histograms.histogram, (100, (0, 100))),
        split=summaries.histogram,
    ),
    Declaration(
        sorting.sort,
        host=host.sort,
        probe=Probe(sorting.sort, sorts=True, in_place=True),
        keyed_probe=_ARGSORT,
        split=sorts.sort,
        aliases=("stable_sort",),
    ),
    Declaration(
        sorting.sort_by_key,
        host=host.sort_by_key,
        probe=_ARGSORT,
        split=sorts.sort_by_key,
        aliases=("stable_sort_by_key",),
    ),
    Declaration(sorting.argsort, host=host.argsort, probe=_ARGSORT),
)
ON_HOST = {each.name: each for each in _DECLARED if each.host}
SPLITTABLE = {each.name: each for each in _DECLARED if each.split}
