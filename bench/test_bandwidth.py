"""Our copy and the driver's. The faster one gives the bandwidth that the other tables refer to."""

import numpy as np
import pytest

import pycompute as pc
from bench.results import OURS
from bench.timing import Entrant


@pytest.mark.parametrize("who", [OURS, "driver"])
def test_bandwidth(measure, lineup, queue, size, who):
    source, target = pc.arange(size, dtype=np.uint32), pc.empty(size, np.uint32)

    def copy():
        pc.copy(source, out=target) if who == OURS else queue.copy(source, target)
        queue.finish()

    def check(_):
        assert pc.equal(source, target)

    entrant = Entrant(copy, check, poison=lambda: lineup.ours.memory.poison(target))
    measure("copy", size, entrant, moved=2 * size * source.dtype.itemsize)
