"""Helpers for the tests of the OpenCL layer."""

import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import pycompute as pc
from pycompute._native import run_plan
from pycompute.opencl.enqueue.plan import Launch, Plan

ROOT = Path(__file__).parents[2]
PRELUDE = "import os, sys, time, numpy as np, pycompute as pc\n"
SET = "kernel void set(global int *x, int value) { x[get_global_id(0)] = value; }"


def start(script, **environment):
    """Start Python on a script. A variable set to None is removed."""
    merged = {**os.environ, **environment}
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(script)],
        env={name: str(value) for name, value in merged.items() if value is not None},
        cwd=ROOT,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def output_of(process):
    """The process must end with status 0 and nothing on stderr."""
    try:
        out, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    assert (process.returncode, errors) == (0, "")
    return out.strip()


def run(script, **environment):
    return output_of(start(script, **environment))


def need(device, capability):
    if not device.supports(capability):
        pytest.skip(f"the device lacks {capability}")


def refused(kind, words, call):
    """The call raises an error of that kind with those words, and gives the same as a code."""
    with pytest.raises(kind, match=words) as raised:
        call()
    with pc.error_policy("code"):
        assert pc.status(call()) == raised.value.code != 0


def need_pocl():
    if not pc.devices(name="portable"):
        pytest.skip("needs PoCL")


def upload(queue, array):
    buffer = pc.Buffer(queue.context, array.nbytes)
    queue.write(buffer, array)
    return buffer


def download(queue, buffer, dtype=np.int32):
    array = np.empty(buffer.nbytes // np.dtype(dtype).itemsize, dtype)
    queue.read(buffer, array)
    return array


@contextmanager
def held(queue):
    """Commands enqueued inside the block do not start until it ends."""
    gate = pc.UserEvent(queue.context)
    queue.barrier(wait_for=gate)
    try:
        yield gate
    finally:
        gate.complete()


def launch(launcher, queue, size, group, args, waits=None):
    return run_plan(Plan((Launch(launcher, size, group, None, args),), b""), queue, [], waits or [])
