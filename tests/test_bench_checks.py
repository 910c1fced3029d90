"""The benchmarks' own checks must refuse wrong results."""

import numpy as np
import pytest

from bench.case import assert_same, assert_stable_order
from bench.cases import CASES
from bench.contenders import NumPy

KEYS = np.array([5, 3, 5, 3])


@pytest.mark.parametrize(
    "order", [[3, 1, 0, 2], [1, 1, 0, 2], [0, 2, 1, 3], [1, 3, 0], [-3, 3, 0, 2], [1, 3, 0, 4]]
)
def test_only_the_stable_order_passes(order):
    assert_stable_order(KEYS, np.array([1, 3, 0, 2]), np.sort(KEYS))
    with pytest.raises(AssertionError):
        assert_stable_order(KEYS, np.array(order))


def test_a_fault_between_two_blocks_is_seen():
    order = np.arange(2**20 + 1)
    order[-2:] = order[-1], order[-2]
    with pytest.raises(AssertionError):
        assert_stable_order(np.zeros_like(order), order)
    with pytest.raises(AssertionError):
        assert_same(order, np.arange(2**20 + 1))


def spoil(result, statistical):
    """Only a share of wrong values can show in a distribution."""
    if statistical:
        result[: len(result) // 2] = 0
    elif result.dtype == bool:
        result[-1] = not result[-1]
    else:
        result[-1] += 1


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_each_case_refuses_a_wrong_result(case):
    size, numpy = 1000, NumPy()
    ranges = [array.copy() for array in case.load(size)]
    ranges += [np.empty(len(ranges[0]), dtype) for dtype in case.outputs]
    results = case.results(ranges, numpy.prepare(case, ranges)(), numpy.download)
    case.check(size, results)
    for index in range(len(results)):
        wrong = [result.copy() for result in results]
        spoil(wrong[index], statistical=case.name.startswith("random_"))
        with pytest.raises(AssertionError):
            case.check(size, wrong)
