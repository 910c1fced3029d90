"""Ctrl-C at each step of a call that writes the user's data leaves it all old or all new."""

import itertools
import signal
import sys

import numpy as np
import pytest

import pycompute as pc
from pycompute.compiler.frontend import tracer
from pycompute.errors import user_calls
from pycompute.opencl.base import hook
from pycompute.runtime.staging import ZERO_COPY_BYTES

LARGE = ZERO_COPY_BYTES // 4 + 3


def interrupted(nth, call):
    """Interrupts the nth return from a function of ours, and tells whether there was one."""
    steps = itertools.count(1)

    def step(frame, event, argument):
        if (
            event == "return"
            and frame.f_globals.get("__name__", "").startswith("pycompute")
            and frame.f_code.co_name != "__del__"
            and next(steps) == nth
        ):
            raise KeyboardInterrupt

    sys.setprofile(step)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return next(steps) > nth


FORMS = {
    "small arrays": (40, np.array, np.array),
    "lists": (40, np.ndarray.tolist, np.ndarray.tolist),
    "large arrays": (LARGE, np.array, np.array),
    "an array and a list": (LARGE, np.array, np.ndarray.tolist),
    "vectors": (LARGE, pc.asvector, pc.asvector),
}


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # steps inside finalisers
@pytest.mark.parametrize(
    ("form", "target"), [*((form, None) for form in FORMS), ("lists", "host"), ("small arrays", "group")]
)
def test_keys_and_values_move_together(form, target, rng, queue):
    n, make_keys, make_values = FORMS[form]
    on = pc.DeviceGroup(queue) if target == "group" else target
    keys = rng.permutation(n).astype("i4") * 1001
    pc.sort_by_key(make_keys(keys), make_values(-keys), on=on)
    outcomes = set()
    for nth in itertools.count(1, 1 if n < LARGE else 3):
        ours, values = make_keys(keys), make_values(-keys)
        if not interrupted(nth, lambda: pc.sort_by_key(ours, values, on=on)):  # noqa: B023
            break
        is_old = np.array_equal(ours, keys)
        assert is_old or np.array_equal(ours, np.sort(keys)), nth
        assert np.array_equal(values, -np.asarray(ours)), nth
        outcomes.add(is_old)
    assert outcomes == ({False} if form == "vectors" else {True, False})  # a plan is enqueued in one step


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_interrupted_call_leaves_no_mode_set(context):
    """One that is left set would blind the profiler, or make later calls think that they are traced."""
    x = pc.asvector(np.arange(100, dtype="i4"))
    variables = hook.chosen, tracer.active, user_calls._in_progress

    def call():
        context.pool.trim()  # so that the call makes a buffer
        pc.transform(x, eval("lambda v: v + 1"))

    with pc.profile():
        call()
        for nth in itertools.count(1):
            if not interrupted(nth, call):
                break
            assert [each.get() for each in variables] == [None] * 3, nth
    assert nth > 20


# Python can only report a signal that lands in a `__del__`.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_real_signal_during_a_sort_of_a_long_list(rng):
    original = rng.permutation(300_000).tolist()
    pc.sort(original.copy())
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for milliseconds in range(1, 60, 4):
            items = original.copy()
            try:
                signal.setitimer(signal.ITIMER_REAL, milliseconds / 1000)
                pc.sort(items)
                signal.setitimer(signal.ITIMER_REAL, 0)
            except KeyboardInterrupt:
                pass
            assert items in (original, list(range(300_000)))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
