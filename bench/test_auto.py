"""Calls on NumPy arrays with on="auto", beside the two targets that it chooses between."""

import numpy as np
import pytest

import pycompute as pc
from bench.lineup import OURS

CALLS = {
    "reduce": (lambda x, on: pc.reduce(x, on=on), np.sum),
    "transform": (lambda x, on: pc.transform(x, lambda a: a * 3 + 1, on=on), lambda x: x * 3 + 1),
    "copy_if": (lambda x, on: pc.copy_if(x, lambda a: a > 0, on=on), lambda x: x[x > 0]),
    "sort": (lambda x, on: pc.sort(x, on=on), np.sort),
}


@pytest.mark.parametrize("target", ["auto", "host", "device"])
@pytest.mark.parametrize("power", range(4, 27, 2))
@pytest.mark.parametrize("case", CALLS)
def test_auto(benchmark, run, case, power, target):
    (call, reference), on = CALLS[case], run.queue if target == "device" else target
    x = np.random.default_rng(0).integers(-(2**31), 2**31, 2**power, np.int32)

    def setup():
        return (x.copy() if case == "sort" else x, on), {}

    with run.recording(benchmark, f"{case} on {target}", len(x), OURS):
        rounds = min(max(2**24 >> power, 3), 200)
        result = benchmark.pedantic(call, setup=setup, rounds=rounds, warmup_rounds=1)
        assert np.array_equal(result, reference(x))
