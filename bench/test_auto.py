"""Calls on NumPy arrays with on="auto", beside the two targets that it chooses between."""

import numpy as np
import pytest

import pycompute as pc
from bench import data
from bench.checks import assert_same
from bench.results import OURS
from bench.timing import Entrant

CALLS = {
    "reduce": (lambda x, on: pc.reduce(x, on=on), np.sum),
    "transform": (lambda x, on: pc.transform(x, lambda a: a * 3 + 1, on=on), lambda x: x * 3 + 1),
    "copy_if": (lambda x, on: pc.copy_if(x, lambda a: a > 0, on=on), lambda x: x[x > 0]),
    "sort": (lambda x, on: pc.sort(x, on=on), np.sort),
}


@pytest.mark.parametrize("who", [OURS, "host", "device"])
@pytest.mark.parametrize("power", range(4, 27, 2))
@pytest.mark.parametrize("name", CALLS)
def test_auto(measure, queue, name, power, who):
    call, reference = CALLS[name]
    x = data.load(data.words, 2**power).view(np.int32)
    expected, working = np.atleast_1d(reference(x)), x.copy()
    on = {OURS: "auto", "host": "host", "device": queue}[who]
    entrant = Entrant(
        lambda: call(working, on),
        lambda result: assert_same(np.atleast_1d(result), expected),
        before=lambda: np.copyto(working, x) if name == "sort" else None,
    )
    measure(name, len(x), entrant)
