"""The rows that the benchmarks time with a new length at every call must run by plans."""

import pytest

from bench.cases import BESIDE_CUB, BY_NAME
from bench.contenders import Ours
from bench.memories import OpenCLMemory
from bench.workload import Workload
from tests.runtime.conftest import slow as slow

# No strategy takes another course just below this length.
LENGTH = 100_000


@pytest.mark.parametrize("name", BESIDE_CUB)
def test_a_new_length_reuses_the_plan(name, slow, queue):
    entrant = Workload(BY_NAME[name], LENGTH).shrinking_entrant(Ours(queue, OpenCLMemory(queue)))
    # Counts of whole vectors or tiles may decide something once.
    for _ in range(2):
        entrant.rehearse()
    for _ in range(20):
        entrant.poison()
        entrant.before()
        slow.compiled = slow.bound = 0
        value = entrant.call()
        assert (slow.compiled, slow.bound) == (0, 0)
    entrant.check(value)
