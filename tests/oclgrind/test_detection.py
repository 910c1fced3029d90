"""A kernel with a planted fault must fail its test, although no result shows the fault."""

import pytest

import pycompute as pc
from tests.oclgrind.conftest import fail_on_report

FAULTS = {
    "data race at local memory": "local int m[4]; m[i] = i; x[i] = m[3 - i];",
    "data race at global memory": "x[i % 4] = i;",
    "Invalid write of size 4": "x[i + 1] = i;",
    "Invalid read of size 4": "int held[4] = {0}; x[i] = held[i + 1];",
    "divergence detected": "if (i < 2) barrier(CLK_LOCAL_MEM_FENCE);",
}


@pytest.mark.parametrize("report", FAULTS)
def test_a_planted_fault_is_reported(report, context, queue, capfd):
    source = f"kernel void faulty(global int *x) {{ int i = get_global_id(0); {FAULTS[report]} }}"
    kernel = pc.Program(context, source).build().kernel("faulty")
    groups = 2 if "global" in report else 1
    kernel(queue, 4 * groups, 4, pc.empty(4, "i4"))
    with pytest.raises(pytest.fail.Exception, match=report):
        fail_on_report(capfd)
