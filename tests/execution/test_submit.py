"""Every algorithm, with `result=` and through `submit`, on a queue that is held behind a user event."""

import asyncio
import concurrent.futures
import inspect
import threading
from contextlib import contextmanager

import numpy as np
import pytest

import pycompute as pc
from pycompute.runtime.dispatch import is_algorithm
from tests.algorithms.table.composed import positive

# The type and the predicate are the conformance table's, so that most kernels are built already.
X = np.int32([0, 0, 2, 4, 5, 5, 9])


def odd(a):
    return a % 2 == 1


ALGORITHMS = {name: getattr(pc, name) for name in pc.__all__ if is_algorithm(getattr(pc, name))}
# These read from the device between their plans.
STAGED = ["bincount", "factorize", "group_count", "group_reduce", "isin", "join", "repeat"]
NUMBERS = {
    "value": 5,
    "old": 5,
    "new": 6,
    "n": 2,
    "k": 2,
    "middle": 3,
    "pred": positive,
    "f": lambda a: a + 1,
}
RANGES = {"indices": [0, 1, 2, 3, 6, 5, 4], "offsets": [0, 3, 7], "pattern": [5, 5]}


def arguments(name):
    parameters = inspect.signature(ALGORITHMS[name]).parameters
    needed = [each for each in parameters if parameters[each].default is inspect.Parameter.empty]
    args = [NUMBERS.get(each) or pc.asvector(RANGES.get(each, X)) for each in needed]
    if name in ("lower_bound", "upper_bound", "binary_search", "equal_range"):
        args[1] = 5
    if name == "random_shuffle":
        args.append(5)
    if name == "for_each":
        totals = pc.zeros(1, np.int32)
        args[1] = lambda a: pc.atomic.add(totals, 0, 1)
    return [*args, positive] if name == "copy_if" else args


def plain(value):
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    return type(value), np.asarray(value).tolist()


@contextmanager
def held(queue):
    """A call that blocks inside is freed by a timer, and fails the test."""
    gate = pc.UserEvent(queue.context)
    queue.barrier(wait_for=gate)
    timer = threading.Timer(20, gate.complete)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        assert not gate.done, "a call blocked"
        gate.complete()


@pytest.mark.parametrize("name", STAGED)
def test_a_staged_algorithm_can_be_submitted(name):
    algorithm = ALGORITHMS[name]
    assert plain(pc.submit(algorithm, *arguments(name)).result(20)) == plain(algorithm(*arguments(name)))


@pytest.mark.parametrize("name", [name for name in ALGORITHMS if name not in STAGED])
def test_no_algorithm_blocks_with_result_or_when_submitted(queue, name):
    algorithm = ALGORITHMS[name]
    expected, options = algorithm(*arguments(name)), {}
    if "result" in inspect.signature(algorithm).parameters:
        options["result"] = pc.zeros(2, bool if type(expected) is bool else np.int64)
    first, second = arguments(name), arguments(name)
    with held(queue):
        algorithm(*first, **options)
        future = pc.submit(algorithm, *second)
        assert not future.done()
    assert plain(future.result(20)) == plain(expected)
    if np.isscalar(expected):
        assert options["result"][0] == expected


def test_a_future_keeps_queue_order_and_copies_host_input(queue):
    x, host = pc.asvector(X), np.arange(100_000)
    with held(queue):
        futures = [pc.submit(pc.reduce, x), pc.submit(pc.reduce, host)]
        kept, copied = pc.submit(pc.copy_if, host, odd), pc.submit(pc.copy, X)
        pc.fill(x, 0)
        host[:] = 0
    assert not concurrent.futures.wait(futures, 20).not_done
    assert {each.result() for each in concurrent.futures.as_completed(futures)} == {25, 4_999_950_000}
    assert plain(kept.result()) == plain(np.arange(1, 100_000, 2))
    assert plain(copied.result()) == plain(X)


def test_a_future_can_be_awaited_and_waited_for(queue):
    x, y, other = pc.asvector(X), pc.asvector(X), pc.Queue(queue.context)
    queue.finish()
    with held(queue):
        future = pc.submit(pc.reduce, x)
        later = pc.submit(pc.fill, y, 3, on=other, wait_for=[future])
        assert not concurrent.futures.wait([later, future], 0.1).done

    async def both():
        return await asyncio.gather(future, later)

    total, filled = asyncio.run(both())
    assert (total, filled is y, y[0]) == (25, True, 3)
    other.marker(wait_for=future).wait()


def test_errors_are_in_the_future():
    late, early = pc.submit(pc.gather, pc.asvector(X), pc.asvector([9])), pc.submit(pc.reduce, 3)
    assert isinstance(late.exception(), IndexError)
    with pc.error_policy("code"):
        assert isinstance(early.result().error, TypeError)
    with pytest.raises(TypeError, match="expected a range"):
        pc.reduce(X, wait_for=early)
    with pytest.raises(TypeError, match="algorithms"):
        pc.submit(print)


async def awaited(future):
    return await asyncio.wait_for(future, 20)


@pytest.mark.parametrize(
    "wait",
    [
        lambda future: future.result(20),
        lambda future: concurrent.futures.wait([future], 20).done.pop().result(),
        lambda future: asyncio.run(awaited(future)),
    ],
    ids=["result", "wait", "await"],
)
@pytest.mark.parametrize("of_future", [False, True], ids=["an event's", "a future's"])
def test_a_callback_can_wait_for_a_future(queue, wait, of_future):
    x, totals = pc.asvector(X), concurrent.futures.Future()

    def again(_):
        gate = pc.UserEvent(queue.context)
        inner = pc.submit(pc.reduce, x, wait_for=gate)
        threading.Timer(0.05, gate.complete).start()
        totals.set_result(wait(inner))

    first = pc.UserEvent(queue.context)
    if of_future:
        pc.submit(pc.reduce, x, wait_for=first).add_done_callback(again)
    else:
        first.add_callback(again)
    first.complete()
    assert totals.result(30) == X.sum()
