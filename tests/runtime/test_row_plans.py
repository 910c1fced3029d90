"""Work on the rows of an array runs by a reusable plan, whatever kernel their length selects."""

import numpy as np
import pytest

import pycompute.array as xp
from tests.array.support import assert_same, numbers


@pytest.mark.parametrize("n", [4, 100])
def test_fused_and_sorted_rows(n, strategy, rng, planned):
    host = numbers(rng, (37, n))
    x = xp.asarray(host)
    planned(lambda: assert_same(x - x.sum(axis=-1, keepdims=True), host - host.sum(axis=-1, keepdims=True)))
    planned(lambda: assert_same(xp.sort(x), np.sort(host)))
