"""Groups and membership on device groups, and streamed."""

import numpy as np
import pytest

import pycompute as pc
from tests.algorithms.table.groups import counted, folded, scattered
from tests.execution.groups import MIB
from tests.support import assert_same, few_values

N = 100_000


@pytest.fixture(scope="module", params=[None, 2 * MIB], ids=["resident", "streamed"])
def group(request, queue):
    return pc.DeviceGroup([queue] * 3, memory=request.param)


@pytest.mark.parametrize("n", [0, N])
def test_aggregates(group, rng, n):
    keys, values = scattered(rng, n, "i4", 300), few_values(rng, n, "f4")
    distinct, (sums, means, counts) = pc.group_reduce(keys, values, ("sum", "mean", "count"), on=group)
    assert_same(distinct, counted(keys)[0])
    assert_same(sums, folded(keys, values)[1])
    assert_same(counts, counted(keys)[1])
    assert_same(means, sums / counts.astype("f4"))
    assert_same(pc.group_count(keys, on=group)[1], counts)


def test_an_operator_need_not_commute(group, rng):
    keys = scattered(rng, N, "i4", 30)
    distinct, last = pc.group_reduce(keys, np.arange(N), lambda a, b: b, on=group)
    assert_same(last, [np.flatnonzero(keys == key)[-1] for key in distinct])


def test_a_mean_of_timedeltas_does_not_wrap(group):
    keys, years = np.zeros(N, "i4"), np.full(N, 365 * 86400 * 10**9, "m8[ns]")
    assert_same(pc.group_reduce(keys, years, "mean", on=group)[1], years[:1])


def test_isin(group, rng):
    keys = scattered(rng, N, "i4", 300)
    for values in (keys[:99], pc.asvector(keys[:99]), []):
        assert_same(pc.isin(keys, values, on=group), np.isin(keys, np.asarray(values)))
