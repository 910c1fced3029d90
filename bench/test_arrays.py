"""Calls on NumPy arrays, which a CPU device uses in place, beside the same calls on resident vectors."""

import pytest

from bench.contenders import Ours
from bench.device import is_cpu
from bench.memories import HostMemory
from bench.results import OURS
from bench.workload import Workload

NAMES = ["sort", "sort_by_key", "transform", "reduce", "inclusive_scan", "copy_if"]


@pytest.mark.parametrize("who", [OURS, "resident vectors"])
@pytest.mark.parametrize("case", NAMES, indirect=True)
def test_on_arrays(measure, lineup, queue, case, who, size):
    if not is_cpu(queue.device):
        pytest.skip("only a CPU device works on arrays in place")
    contender = Ours(queue, HostMemory()) if who == OURS else lineup.ours
    measure(f"{case.name} of NumPy arrays", size, Workload(case, size).entrant(contender))
