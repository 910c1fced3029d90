"""A driver may block in a launch while its queue is full. A stand-in for such a queue does so every time."""

import ctypes
import subprocess
import sys
import threading
import time

import pytest

import pycompute as pc
from pycompute._native import Native, lib
from pycompute.opencl.base import waiting

FULL_QUEUE = """
#include <unistd.h>
_Atomic int inside, opened;
static int launch(void) {
    inside++;
    for (int waited = 0; !opened && waited < 5000; waited++)
        usleep(1000);
    return opened ? 0 : -5;
}
static void *table[256] = {[SLOT] = launch};
void *queue = table;
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is an ICD handle, built with cc")
@pytest.mark.parametrize("foreign", [False, True], ids=["ours", "pyopencl's"])
def test_a_blocked_launch_lets_other_threads_end_a_user_event(context, tmp_path, foreign):
    waiting.open_user_events.clear()  # of what earlier tests shared with pyopencl
    slot, path = lib.pc_slot_of(b"clEnqueueNDRangeKernel"), tmp_path / "full.so"
    command = ["cc", "-shared", "-fPIC", f"-DSLOT={slot}", "-xc", "-", "-o", path]
    subprocess.run(command, input=FULL_QUEUE, text=True, check=True)
    driver = ctypes.CDLL(path)
    inside, opened = (ctypes.c_int.in_dll(driver, name) for name in ("inside", "opened"))
    full = Native()
    full._ptr, full._runs_in = ctypes.addressof(ctypes.c_void_p.in_dll(driver, "queue")), context.int_ptr
    kernel = pc.Program(context, "kernel void idle(int a) {}").build().kernel("idle")
    kernel(pc.default_queue(), 1, None, 0).wait()

    gate = (
        pytest.importorskip("pyopencl").UserEvent(context.to_pyopencl()) if foreign else pc.UserEvent(context)
    )
    events = []
    threads = [threading.Thread(target=lambda: events.append(kernel(full, 1, None, 0))) for _ in range(2)]
    for thread in threads:
        thread.start()
    while not inside.value:
        time.sleep(0.001)
    time.sleep(0.05)
    at_once = inside.value
    gate.set_status(0)
    opened.value = 1
    for thread in threads:
        thread.join()
    assert at_once == 1  # the second would have changed the arguments of the first
    assert len(events) == 2
