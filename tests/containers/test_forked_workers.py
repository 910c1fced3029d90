"""A pool that was forked after the drivers were loaded reports the fork error, and its workers live on."""

import os

import pytest

from tests.opencl.support import run

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

SET_UP = """
import copy, multiprocessing, pickle, warnings
from concurrent.futures import ProcessPoolExecutor
warnings.simplefilter("ignore", DeprecationWarning)  # of fork in a process with threads
fork = multiprocessing.get_context("fork")

with open("tests/containers/format_1.pickle", "rb") as file:
    things = pickle.load(file)
things |= {"empty": pc.empty(0, "f4"), "synced": pc.SyncedVector(np.arange(3)), "nested": [pc.arange(2)]}

def use(thing):
    if isinstance(thing, list):
        return pc.reduce(thing[0])
    if isinstance(thing, pc.random.Generator):
        return thing.random(3)
    return thing.random_raw() if hasattr(thing, "random_raw") else copy.copy(thing)

def describe(vector):
    return len(vector), str(vector.dtype), isinstance(vector, pc.Vector)

def apply(code, x):
    return eval(code, globals() | {"x": x})

def give_back(thing):
    return thing

def inherited(name):
    return things[name]

def expect_fork_error(call, function, *args):
    try:
        call(function, *args)
    except Exception as error:
        assert "spawn" in str(error), (args, error)
        assert isinstance(error, pc.Error) or function in (give_back, inherited), (args, error)
    else:
        raise AssertionError(f"{function.__name__}{args} gave a result")

def check(call):
    worker = call(os.getpid)
    for name, thing in things.items():
        expect_fork_error(call, use, thing)
        if not type(thing).__module__.endswith("random") and name != "empty":
            expect_fork_error(call, give_back, thing)
            if name != "synced":  # its host array is current, so it pickles with no driver
                expect_fork_error(call, inherited, name)
    for code in ("x[0]", "x[:1]", "x + 1", "list(x)", "np.asarray(x)", "pc.sort(x)", "x.append(1)", "x.queue",
                 "pc.transform([0], lambda i: x[i])", "pc.reduce(pc.views.zip(x, x))", "x.__dlpack__()"):
        expect_fork_error(call, apply, code, things["numbers"])
    expect_fork_error(call, apply, "x.host()", things["synced"])
    assert call(describe, things["numbers"]) == (3, "int16", True)
    assert call(os.getpid) == worker
    print(pc.reduce(things["numbers"]))
"""
POOL = """
with fork.Pool(1) as pool:
    check(lambda function, *args: pool.starmap_async(function, [args]).get(20)[0])
"""
EXECUTOR = """
with ProcessPoolExecutor(1, fork) as pool:
    check(lambda function, *args: pool.submit(function, *args).result(20))
"""


@pytest.mark.parametrize("pool", [POOL, EXECUTOR], ids=["Pool", "ProcessPoolExecutor"])
def test_the_fork_error_reaches_the_parent(pool):
    assert run(SET_UP + pool) == "2"
