"""What a new process pays: the import, and the first sort with a warm disk cache."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bench.results import OURS
from bench.timing import Entrant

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


def in_new_processes(printed, **parts):
    """An entrant that times one statement in a new process each round. Its check must print `printed`.

    The warm-up process fills the caches. The signals through the pipes add some tens of microseconds.
    """
    command = [sys.executable, "-c", CHILD.format(**parts)]
    # An installed package has its bytecode, so a checkout must be allowed to write its own.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    options = {"cwd": Path(__file__).parent.parent, "env": environment, "text": True}
    children = []

    def stop():
        return children.pop().communicate("\n")[0].strip()

    def start():
        if children:
            stop()
        children.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options))
        assert children[-1].stdout.readline() == "ready\n"

    def go():
        print(file=children[-1].stdin, flush=True)
        assert children[-1].stdout.readline() == "done\n"

    def check(_):
        assert stop() == printed

    return Entrant(go, check, before=start)


@pytest.mark.parametrize("who", [OURS, "pyopencl"])
def test_import(measure, who):
    package = "pycompute" if who == OURS else who
    entrant = in_new_processes(package, before="", timed=f"import {package}", check=f"{package}.__name__")
    measure("import, after NumPy", None, entrant, ROUNDS)


@pytest.mark.parametrize("who", [OURS])
def test_first_sort(measure, who):
    entrant = in_new_processes(
        "True builds: 0",
        before=BEFORE_SORT,
        timed="pc.sort(v); v.queue.finish()",
        check="np.array_equal(v.to_numpy(), np.sort(keys)), 'builds:', pc.cache.stats().builds",
    )
    measure("first sort, warm cache", 1024, entrant, ROUNDS)
