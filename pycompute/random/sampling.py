"""Shuffles, and samples with and without replacement."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.folds.reduction import reduce
from pycompute.algorithms.folds.scans import inclusive_scan
from pycompute.algorithms.groups.aggregation import widest_float
from pycompute.algorithms.ordered.ranking import top_k
from pycompute.algorithms.searches.bisection import upper_bound
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.primitives.copy import copy_range
from pycompute.primitives.random import SHUFFLE_ROUNDS, shuffle_range
from pycompute.ranges.base import Range, as_length, common_length
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Permuted, Zipped, read_as
from pycompute.ranges.makers import counting, transformed
from pycompute.runtime.call import Call
from pycompute.runtime.outputs import Output

if TYPE_CHECKING:
    from pycompute.opencl import Queue
    from pycompute.random.engines import Engine
    from pycompute.random.generator import Generator


def population_of(a: Any) -> Range:
    is_count = not hasattr(a, "__len__") or (isinstance(a, np.ndarray) and a.ndim == 0)
    return counting(as_length(a, "a, if it is no range,")) if is_count else as_input(a)


def shuffle_in_place(engine: Engine, items: Range, on: Any, wait_for: Any) -> None:
    with engine._lock, Call(on, wait_for, (items,)) as call:
        target = call.update(items)
        if target._length:
            source = call.vector(target._length, target.dtype)
            copy_range(call, target, source)
            shuffle_range(call, engine._words(call, SHUFFLE_ROUNDS), source, target)


def sample(
    rng: Generator, population: Range, n: int, replace: bool, p: Any, output: Output, on: Any, wait_for: Any
) -> None:
    total = population._length
    if n > total and not (replace and total):
        manner = "" if replace else " without replacement"
        raise InvalidValueError(f"cannot take {n} of {total} elements{manner}")
    chances = None if p is None else as_input(p)
    if chances is not None:
        common_length(a=population, p=chances)
    with Call(on, wait_for, (population,) if chances is None else (population, chances), (output,)) as call:
        target = output.open(call, n, population.dtype)
        if not n:
            return
        if chances is not None:
            if isinstance(p, list | tuple) and chances.dtype == np.float64:
                chances = as_input(np.array(p, widest_float(call.queue)))
            places = _weighted_places(rng, chances, n, replace, call.queue, wait_for)
        elif replace:
            places = rng.integers(total, size=n, on=call.queue)
        else:
            places = _distinct_places(rng.bit_generator, total, n, call.queue)
        copy_range(call, call.read(Permuted(population, places)), target)


def _distinct_places(engine: Engine, total: int, n: int, queue: Queue) -> Range:
    with engine._lock, Call(queue, None, ()) as call:
        everything = counting(total)
        places = call.vector(n, everything.dtype)
        shuffle_range(call, engine._words(call, SHUFFLE_ROUNDS), everything, places)
    return places


def _weighted_places(rng: Generator, p: Range, n: int, replace: bool, queue: Queue, wait_for: Any) -> Any:
    if p.dtype.kind not in "biuf":
        raise InvalidTypeError(f"p must hold real numbers, not {p.dtype}")
    real = widest_float(queue)
    chances = read_as(p, real)
    tally = transformed(chances, _tally_of_one)
    total, possible, invalid = reduce(tally, _added_tallies, on=queue, wait_for=wait_for)
    coarsest: Any = p.dtype if p.dtype.kind == "f" and p.dtype.itemsize < real.itemsize else real
    tolerance = math.sqrt(np.finfo(coarsest).eps)
    if invalid:
        raise InvalidValueError("p must not hold a negative number or NaN")
    if abs(total - 1) > tolerance:
        raise InvalidValueError(f"p must sum to 1, not {total}")
    if replace:
        return _by_running_total(rng, chances, n, queue)
    if possible < n:
        raise InvalidValueError(f"cannot take {n} elements without replacement: only {possible} have p > 0")
    # Efraimidis and Spirakis: draw an exponential variate with each chance as its rate, and take the n least.
    # As logarithms they stay finite for the smallest chance, which thus ranks ahead of a chance of 0.
    units = rng.random(len(chances), real, on=queue)
    waits = transformed(Zipped(units, chances), lambda unit, rate: np.log(-np.log1p(-unit)) - np.log(rate))
    return top_k(waits, n, reverse=True, on=queue)[1]


def _by_running_total(rng: Generator, chances: Range, n: int, queue: Queue) -> Any:
    # Float totals that are added in blocks can step down, or up where p is 0. Integers cannot.
    weights = transformed(chances, lambda chance: chance * 2.0**62, np.dtype(np.int64))
    totals = inclusive_scan(weights, on=queue)
    return upper_bound(totals, rng.integers(totals[-1], size=n, on=queue))


def _tally_of_one(chance: Any) -> Any:
    return chance, np.where(chance > 0, 1, 0), ~(chance >= 0)


def _added_tallies(a: Any, b: Any) -> Any:
    return a[0] + b[0], a[1] + b[1], a[2] | b[2]
