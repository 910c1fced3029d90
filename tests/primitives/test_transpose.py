"""The transposing copy."""

import numpy as np
import pytest

import pycompute as pc
from tests.primitives import drivers
from tests.primitives.shape_checks import check_transpose
from tests.support import assert_same

SHAPES = [(1, 128, 192), (3, 257, 129), (1, 2, 40_001), (2, 20_001, 3), (9001, 2, 3), (50, 17, 9), (2, 1, 5)]


def test_shapes(strategy, rng):
    extents = (2 ** rng.uniform(0, [5, 9, 9], (12, 3))).astype(int)
    for shape in SHAPES + extents.tolist():
        check_transpose(rng, shape)


@pytest.mark.parametrize("dtype", ["u1", [("a", "u1"), ("b", "u2", 19)]])
def test_element_sizes(dtype, strategy, rng):
    for shape in SHAPES[1:5]:
        check_transpose(rng, shape, dtype)


def test_a_computed_source(strategy):
    found = drivers.transpose(pc.views.counting(2 * 70 * 90), 2, 70, 90)
    assert_same(found, np.arange(2 * 70 * 90).reshape(2, 70, 90).mT.ravel())
