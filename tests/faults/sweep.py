"""Fails each OpenCL call of an algorithm in turn: in its first call, and in those that repeat it."""

import gc
import itertools
from contextlib import contextmanager
from functools import lru_cache, partial
from queue import SimpleQueue

import numpy as np

import pycompute as pc
from pycompute.opencl.base import callbacks
from pycompute.primitives.common import SMALLEST_CHUNK
from tests.algorithms.entry import all_entries
from tests.faults import entries
from tests.support import assert_same

ENTRIES = {entry.name: entry for entry in (*all_entries(), *entries.ENTRIES)}
# Each policy meets another code: one that the library may answer by freeing memory, and two that it cannot.
CODES = {"raise": -9999, "code": pc.Status.OUT_OF_HOST_MEMORY, "handler": pc.Status.INVALID_COMMAND_QUEUE}
# A policy, and whether all later calls fail too.
WAYS = list(itertools.product(CODES, (False, True)))
# How the inputs are given, how many calls in a row take them, and their length. Calls on vectors run by a
# plan that is kept. A CPU works on a long array where it lies, and copies a short one.
PLACES = {
    "vectors": (pc.asvector, 2, 2 * SMALLEST_CHUNK),
    "long arrays": (np.copy, 1, 2 * SMALLEST_CHUNK),
    "short arrays": (np.copy, 1, 100),
}


def under(policy, job):
    """The job's result and None, or None and its error, which must arrive as the policy says."""
    handled = []
    with pc.error_policy(policy if policy != "handler" else lambda error: handled.append(error) or handled):
        if policy == "raise":
            try:
                return job(), None
            except pc.Error as error:
                return None, error.with_traceback(None)
        result = job()
    if handled:
        assert result is handled
        assert len(handled) == 1
        return None, handled[0]
    return (None, result.error) if pc.status(result) else (result, None)


def assert_code(error, code):
    out_of_memory = code == pc.Status.OUT_OF_HOST_MEMORY and isinstance(error, pc.OutOfMemoryError)
    assert error.code == code or out_of_memory, repr(error)


def at_rest(shim):
    """The driver's objects that are left when no work and no vector is."""
    queue = pc.default_queue()
    queue.finish()
    # The library's threads hold events until they have been through them.
    callbacks._POLL_MILLISECONDS = 1
    while watcher := callbacks._watcher:
        watcher.join()
    if callbacks._start_runner.cache_info().currsize:
        caught_up = SimpleQueue()
        callbacks._due.put((caught_up.put, None))
        caught_up.get(timeout=60)
    shim.live()
    queue.context.pool.trim()
    queue._fault_words.clear()
    return shim.live()


@contextmanager
def noted(shim, *facts):
    try:
        yield
    except BaseException as problem:
        problem.add_note(f"after {shim.failed_call} failed: {facts}")
        raise


def each_of(value):
    return value if isinstance(value, tuple) else (value,)


def read(result):
    return [np.asarray(each) for each in each_of(result)]


@lru_cache(maxsize=1)
def case(entry, n):
    """The inputs, what they should be afterwards, and the results."""
    arrays = entry.inputs(np.random.default_rng(3), min(n, entry.longest), np.dtype(entry.dtypes[0]))
    after = [array.copy() for array in arrays]
    return arrays, after, each_of(entry.expect(*after))


def attempt(entry, place, policy, failing):
    """Calls the algorithm while `failing` lasts, and once more. Returns how many calls gave an error."""
    wrap, repeats, n = PLACES[place]
    arrays, after, expected = case(entry, n)
    given = [[wrap(array) for array in arrays] for _ in range(repeats + 1)]
    with failing:
        outcomes = [under(policy, partial(entry.run, *ranges)) for ranges in given[:-1]]
    # A wait that failed within the call, as it retired a fault word, is reported by the result's read.
    outcomes = [(result, error or under("raise", partial(read, result))[1]) for result, error in outcomes]
    outcomes.append((entry.run(*given[-1]), None))

    for ranges, (result, error) in zip(given, outcomes, strict=True):
        if error is None:
            for found, wanted in zip((*each_of(result), *ranges), (*expected, *after), strict=True):
                assert_same(found, wanted)
            continue
        assert_code(error, CODES[policy])
        for found, before, wanted in zip(ranges, arrays, after, strict=True):
            if before.tobytes() == wanted.tobytes() or error.call == "clCreateBuffer":
                assert_same(found, before)
    return sum(error is not None for _, error in outcomes)


def sweep(shim, name, place, thorough):
    """Each call fails in each of the WAYS. Unless `thorough`, those take turns."""
    entry, showed = ENTRIES[name], set()
    attempt(entry, place, "raise", shim.failing(0, 0))
    objects = at_rest(shim)
    gc.freeze()  # spares the many collections what the first call has imported
    for nth in itertools.count(1):
        for policy, lasting in WAYS if thorough else [WAYS[nth % len(WAYS)]]:
            with noted(shim, name, place, nth, policy, lasting):
                if attempt(entry, place, policy, shim.failing(nth, CODES[policy], lasting=lasting)):
                    showed.add(shim.failed_call)
                assert at_rest(shim) == objects, (shim.live(), objects)
        if shim.failed_call is None:
            assert {"clSetKernelArg", "clEnqueueNDRangeKernel"} <= showed
            print(f"{name} on {place}: {nth - 1} calls")
            return


def sweep_all(shim, names, thorough):
    for name, place in itertools.product(names, PLACES):
        sweep(shim, name, place, thorough)


def without_memory(shim, names):
    """Each allocation in turn is refused for good. `attempt` sees that the data is then as it was."""
    for name, place in itertools.product(names, PLACES):
        for nth in itertools.count(1):
            pc.default_context().pool.trim()
            failing = shim.failing(nth, CODES["code"], lasting=True, only="clCreateBuffer")
            with noted(shim, name, place, nth):
                errors = attempt(ENTRIES[name], place, "code", failing)
            if shim.failed_call is None:
                break
            assert errors or nth > 1, f"{name} on {place} found memory"
        assert nth > 1, f"{name} on {place} took no memory"
