"""Ctrl-C at each step of a call. Host memory must outlive any command that was enqueued on it."""

import itertools
import sys
import weakref

import numpy as np

import pycompute as pc
from pycompute._native import register
from pycompute.opencl.base import waiting
from tests.opencl.support import held


def test_ctrl_c_at_each_step(on_shim):
    on_shim(each_step)


def interrupt(awaited):
    raise KeyboardInterrupt


def interrupted(nth, call, array):
    """Interrupts the nth return from a function, or else the first wait. Gives whether the nth came."""
    steps = itertools.count(1)
    came = False

    def step(frame, event, argument):
        nonlocal came
        if event in ("return", "c_return") and next(steps) == nth:
            came = True
            raise KeyboardInterrupt

    register(wait_interruptibly=interrupt)
    try:
        sys.setprofile(step)
        try:
            call(array)
        finally:
            sys.setprofile(None)
    except KeyboardInterrupt:
        return came
    finally:
        register(wait_interruptibly=waiting._wait_interruptibly)
    raise AssertionError("the call did not wait")


def each_step(shim):
    sys.unraisablehook = id  # some steps are in finalisers, from which Python drops any exception
    queue = pc.default_queue()
    buffer = pc.Buffer(queue.context, 1 << 17)
    calls = {"clEnqueueReadBuffer": lambda array: queue.read(buffer, array)}
    if queue.device._is_cpu:  # where a kernel works on the array itself
        calls["clEnqueueNDRangeKernel"] = lambda array: pc.reduce(array)

    for command, call in calls.items():
        call(np.empty(1 << 15, np.int32))
        pending = 0
        for nth in itertools.count(1):
            array = np.empty(1 << 15, np.int32)
            alive = weakref.ref(array)
            with held(queue):
                with shim.recording() as made:
                    came = interrupted(nth, call, array)
                del array
                shim.live()
                pending += command in made
                assert alive() is not None or command not in made, f"{command}, at step {nth}"
            queue.finish()
            if not came:
                break
        assert pending > 3
