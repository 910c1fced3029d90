"""Loops, as the IR's own or unrolled."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from pycompute.compiler.dtypes import INT64
from pycompute.compiler.frontend.control.joins import Join
from pycompute.compiler.frontend.control.optional import required
from pycompute.compiler.frontend.control.regions import Left, advance, in_region
from pycompute.compiler.frontend.control.state import Snapshot
from pycompute.compiler.frontend.memory.sequences import Counted, Indexed
from pycompute.compiler.frontend.tracer import MAX_OPERATIONS, LimitError, Retrace, current, refusal
from pycompute.compiler.frontend.values.indexing import as_integer
from pycompute.compiler.frontend.values.symbols import Symbol, plain
from pycompute.compiler.frontend.values.traced import Traced, index_of
from pycompute.compiler.ir.code import Loop
from pycompute.errors import Error

# Fixed loops are unrolled while the rounds of a nest of them are no more than this.
_UNROLLED_ROUNDS, _UNROLLED_INNER_ROUNDS = 16, 32
# An unrolled `while` loop whose test depends on the data must end within this many.
MOST_TESTED_ROUNDS = 256
_MAX_PROMOTIONS = 16
# Each loop traces its body at least twice, so the time doubles with each level.
MAX_LOOP_DEPTH = 12


def each(site: Hashable, items: Any, body: Callable[[Any], None]) -> None:
    """Run `body` on each of some items."""
    tracer, items = current(), required(items)
    if hasattr(type(items), "_each"):
        items._each(body)
        return
    items = Counted(items.start, items.stop, items.step) if type(items) is range else items
    if not isinstance(items, Indexed):
        _unroll(items, body)
        return
    start, stop, item_at = items._rounds()
    if type(start) is Traced or type(stop) is Traced or not items._can_unroll:
        if site in tracer.on_host:
            raise refusal(tracer.on_host[site])
        roll(site, lambda counter: body(item_at(counter)), start, stop)
        return
    count, is_fixed = plain(stop) - plain(start), Symbol not in (type(start), type(stop))
    # A short inner loop is compiled for its length, so that its loads can be kept out of the loop around it.
    is_inner = type(start) is not Symbol and any(region.is_loop for region in tracer.regions)
    most = (_UNROLLED_INNER_ROUNDS if is_inner else _UNROLLED_ROUNDS) // tracer.unrolled
    if site in tracer.on_host or ((is_fixed or is_inner) and stop - start <= most):
        if count > MAX_OPERATIONS:
            raise refusal(tracer.on_host[site])
        _unroll(items, body, count)
        return
    with optionally_rolled(site, lambda: is_fixed):
        roll(site, lambda counter: body(item_at(counter)), start, stop)


@contextmanager
def optionally_rolled(site: Hashable, is_fixed: Callable[[], bool]) -> Iterator[None]:
    """Surrounds a loop that will be unrolled instead if it fails, or if the host computes it better."""
    tracer = current()
    wide = tracer.wide_operations
    tracer.optional[site] = None
    try:
        yield
    except Error:
        tracer.blamed = tracer.blamed or site
        raise
    finally:
        if is_fixed() and tracer.wide_operations > wide:
            tracer.better_on_host[site] = None


def _unroll(items: Any, body: Callable[[Any], None], count: int = 1) -> None:
    tracer = current()
    outer, tracer.unrolled = tracer.unrolled, tracer.unrolled * max(count, 1)
    advance(items)
    try:
        for item in items:
            tracer.count_work()
            body(item)
    finally:
        tracer.unrolled = outer


def roll(site: Hashable, body: Callable[[Any], None], start: Any = None, stop: Any = None) -> None:
    """A loop of the IR, over `range(start, stop)` or without end.

    The body is traced again until the variables that it changes, and their types, hold all that it gives
    them.
    """
    tracer, counter, ends = current(), None, []
    if sum(region.is_loop for region in tracer.regions) == MAX_LOOP_DEPTH:
        raise LimitError(f"loops nest past the limit of {MAX_LOOP_DEPTH}: make one loop of several")
    if stop is not None:
        ends = [as_integer(start), as_integer(stop)]
        low, high = (ends[0]._bounds or (0, 0))[0], (ends[1]._bounds or (0, 0))[1]
        counter = Traced(tracer, tracer.add_distinct("counter", INT64, limits=(low, max(low, high - 1))))
        tracer.counted[counter._index] = ends
    states = [Snapshot(tracer.frames)]
    header = Join(states, site, is_loop=True)
    counts = tracer.size, tracer.wide_operations
    marks = [(len(each.arrivals), len(each.effects)) for each in tracer.regions]
    for _ in range(_MAX_PROMOTIONS):
        before: list[Any] = []
        block: list[Any] = []
        with tracer.inside(before):
            header.assign(states[0])
        with tracer.inside(block):
            header.install(copies=True)
            try:
                in_region(site, lambda _: body(counter), is_loop=True)
            except Left:
                break
            states = [*states, Snapshot(tracer.frames, states[0])]
            following = Join(states, site, is_loop=True)
            if following.signature() == header.signature():
                header.assign(states[-1])
                break
        header, (tracer.size, tracer.wide_operations) = following, counts
        for region, (arrivals, effects) in zip(tracer.regions, marks, strict=True):
            del region.arrivals[arrivals:], region.effects[effects:]
    else:
        raise Retrace(site, "the types of a loop's variables keep changing; give them types before it")
    tracer.block += [before, Loop(block, *(() if counter is None else map(index_of, (counter, *ends))))]
    if counter is None:
        raise Left
    header.install()
