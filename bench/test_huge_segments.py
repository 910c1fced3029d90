"""Times `segmented_sort` with huge segments beside our `sort` of the same keys."""

import pytest

from bench.cases import BY_NAME
from bench.results import OURS
from bench.workload import Workload

pytestmark = pytest.mark.huge_segments


@pytest.mark.parametrize("who", [OURS, "sort"])
@pytest.mark.parametrize("name", ["segmented_sort_huge", "segmented_sort_few_huge"])
def test_huge_segments(measure, lineup, name, who, size):
    measure(name, size, Workload(BY_NAME[name if who == OURS else who], size).entrant(lineup.ours))
