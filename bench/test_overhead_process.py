"""What a new process pays: the import, and the first sort with a warm disk cache."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bench.lineup import OURS

ROUNDS = 5

CHILD = """
import numpy as np
{before}
print("ready", flush=True)
input()
{timed}
print("done", flush=True)
input()
print({check})
"""

BEFORE_SORT = """
import pycompute as pc
keys = np.random.default_rng(1).integers(0, 2**32, 1024, np.uint32)
v = pc.asvector(keys)
v.queue.finish()
"""


def time_in_new_processes(benchmark, **parts):
    """Time one statement in each of some new processes, and return what the last one's check printed.

    The warm-up process fills the caches. The signals through the pipes add some tens of microseconds.
    """
    command = [sys.executable, "-c", CHILD.format(**parts)]
    # An installed package has its bytecode, so a checkout must be allowed to write its own.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    options = {"cwd": Path(__file__).parent.parent, "env": environment, "text": True}
    children, checks = [], []

    def start():
        children.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options))
        assert children[-1].stdout.readline() == "ready\n"

    def go():
        print(file=children[-1].stdin, flush=True)
        assert children[-1].stdout.readline() == "done\n"

    def stop():
        while children:
            checks.append(children.pop().communicate("\n")[0].strip())

    try:
        benchmark.pedantic(go, setup=start, teardown=stop, rounds=ROUNDS, warmup_rounds=1)
    finally:
        stop()
    return checks[-1]


@pytest.mark.contenders({OURS: "pycompute", "pyopencl": "pyopencl"})
def test_import(benchmark, run, name, form):
    with run.recording(benchmark, "import, after NumPy", None, name):
        printed = time_in_new_processes(
            benchmark, before="", timed=f"import {form}", check=f"{form}.__name__"
        )
        assert printed == form


def test_first_sort(benchmark, run):
    with run.recording(benchmark, "first sort, warm cache", 1024, OURS):
        printed = time_in_new_processes(
            benchmark,
            before=BEFORE_SORT,
            timed="pc.sort(v); v.queue.finish()",
            check="np.array_equal(v.to_numpy(), np.sort(keys)), 'builds:', pc.cache.stats().builds",
        )
        assert printed == "True builds: 0"
