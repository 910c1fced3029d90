"""Extents are a plan's parameters, and may pass 32 bits in product."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.runtime.call import Kernels
from tests.primitives import drivers, shape_checks as checks
from tests.support import assert_same

CALLS = {
    "reduce rows": lambda rng, i: checks.check_sums(rng, (700 + i, 21 + 2 * i, 1)),
    "reduce columns": lambda rng, i: checks.check_sums(rng, (1, 9000 + i, 35 + 2 * i)),
    "scan": lambda rng, i: checks.check_running_sums(rng, (2, 9000 + i, 35 + 2 * i)),
    "transpose": lambda rng, i: checks.check_transpose(rng, (2, 300 + i, 200 + i)),
    "sort": lambda rng, i: checks.check_sort(rng, (50 + i, 20 + i)),
    "top": lambda rng, i: checks.check_top(rng, (50 + i, 300 + i), 4 + i),
    "top by sorting": lambda rng, i: checks.check_top(rng, (3, 300 + i), 40 + i),
    "product": lambda rng, i: checks.check_product(rng, (1, 70 + i, 50 + i, 70 + i)),
    "product with a vector": lambda rng, i: checks.check_product(rng, (1, 70 + i, 51 + 2 * i, 1)),
}


@pytest.mark.parametrize("name", CALLS)
def test_like_shapes_share_a_plan(name, strategy, rng, monkeypatch):
    launches, launch = [], Kernels.launch
    monkeypatch.setattr(Kernels, "launch", lambda *args, **named: launches.append(launch(*args, **named)))
    CALLS[name](rng, 0)
    assert launches
    launches.clear()
    for i in (1, 2):
        CALLS[name](rng, i)
    assert not launches


@pytest.mark.parametrize("shape", [(1025, 1 << 22, 1), (1, (1 << 22) + 4099, 1024)])
def test_more_than_four_billion_elements(shape):
    outer, n, inner = shape
    found = drivers.reduce_lines(pc.views.counting(outer * n * inner), *shape, np.maximum)
    assert_same(found, ((np.arange(outer)[:, None] * n + n - 1) * inner + np.arange(inner)).ravel())
