"""Calls on NumPy arrays, which a CPU device uses in place, beside the same calls on resident vectors."""

import pytest

from bench.cases import BY_NAME
from bench.contenders import Ours
from bench.memories import HostMemory
from bench.results import OURS
from bench.workload import Workload

NAMES = ["sort", "sort_by_key", "transform", "reduce", "inclusive_scan", "copy_if"]


@pytest.mark.parametrize("case", [BY_NAME[name] for name in NAMES], ids=NAMES)
def test_on_arrays(run, case, size):
    if not run.on_cpu:
        pytest.skip("only a CPU device works on arrays in place")
    workload = Workload(case, size)
    contenders = {OURS: Ours(run.queue, HostMemory()), "resident vectors": run.lineup.ours}
    entrants = {name: workload.entrant(contender) for name, contender in contenders.items()}
    run.compare(f"{case.name} of NumPy arrays", size, entrants)
