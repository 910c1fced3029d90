"""The time of linear algorithms at one size, beside their time at a tenth of it."""

import pytest

from bench.cases import BY_NAME
from bench.report import TENTH
from bench.results import OURS
from bench.workload import Workload

NAMES = [
    "transform",
    "reduce",
    "inclusive_scan",
    "copy_if",
    "unique_copy",
    "reduce_by_key",
    "merge",
    "histogram",
]
# A tenth of this is 100 MB for each range, which is beyond most caches.
LEAST_SIZE = 250_000_000


@pytest.mark.parametrize("who", [OURS, TENTH])
@pytest.mark.parametrize("name", NAMES)
def test_tenfold(measure, lineup, name, who, size):
    if size < LEAST_SIZE:
        pytest.skip(f"part of the data would stay in cache; give --size {LEAST_SIZE} or more")
    workload = Workload(BY_NAME[name], size if who == OURS else size // 10)
    measure(name, size, workload.entrant(lineup.ours))
