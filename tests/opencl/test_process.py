"""Threads; and fork, exit and Ctrl-C, each in a process of its own."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pycompute as pc
from tests.opencl.support import SET, run

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs POSIX processes and signals")

SET_UP = f"""
import signal, threading, warnings
warnings.simplefilter("ignore", DeprecationWarning)  # of fork in a process with threads

def use():
    queue = pc.default_queue()
    buffer, result = pc.Buffer(queue.context, 4), np.zeros(1, np.int32)
    kernel = pc.Program(queue.context, {SET!r}).build().kernel("set")
    kernel(queue, 1, None, buffer, 7)
    queue.read(buffer, result)
    assert result[0] == 7
    return queue, buffer, kernel

def in_child(work):
    sys.stdout.flush()
    child = os.fork()
    if not child:
        signal.alarm(30)
        work()
        sys.exit()
    print(os.waitpid(child, 0)[1])
"""


def test_fork():
    script = """
in_child(use)
queue, buffer, kernel = use()
event, step = queue.marker(), kernel.bind(queue, 1, None, buffer, 1)
event.add_callback(lambda event: None)
in_child(lambda: None)

def busy():
    for call in (use, queue.finish, event.wait, step, lambda: kernel(queue, 1, None, buffer, 1), pc.devices):
        try:
            call()
        except pc.Error as error:
            print("spawn" in str(error), end=" ")

in_child(busy)
use()
"""
    assert run(SET_UP + script).split() == ["0", "0", *["True"] * 6, "0"]


def test_exit_with_work_under_way():
    script = """
queue, buffer, kernel = use()
big, pinned = pc.Buffer(queue.context, 1 << 26), pc.pinned_empty(100, "f4")
mapping = queue.map(buffer)
queue.read_async(big, np.empty(1 << 26, np.uint8)).add_callback(lambda event: time.sleep(0.01))
step = kernel.bind(queue, 1, None, pc.Buffer(queue.context, 4, host=bytearray(4)), 1)
step()
svm = pc.SVM(queue.context, 4) if queue.device.supports("svm") else None
"""
    assert run(SET_UP + script) == ""


def test_exit_with_objects_that_outlive_the_packages_modules():
    script = """
queue, buffer, kernel = use()
step = kernel.bind(queue, 1, None, pc.Buffer(queue.context, 4, host=bytearray(4)), 1)
os.kept = [step, pc.UserEvent(queue.context), pc.asvector([1, 2])]
if importlib.util.find_spec("pyopencl"):
    os.kept.append(pc.mapped_view(np.zeros(4)).to_pyopencl())
sys.kept = list(sys.modules.values())  # Python clears the globals of modules that are still alive
"""
    assert run(SET_UP + "import importlib.util" + script) == ""


def test_exit_while_a_dropped_queue_compiles():
    script = f"""
def main():
    queue = pc.Queue(pc.Context(pc.default_device()))
    kernel = pc.Program(queue.context, {SET!r}).build().kernel("set")
    kernel(queue, 24, 12, pc.Buffer(queue.context, 96), 1)
main()
"""
    assert run(script, PYCOMPUTE_CACHE=0, POCL_KERNEL_CACHE=0) == ""


def test_exit_behind_an_event_that_never_ends():
    script = """
pc.opencl.base.lifetime.EXIT_SECONDS = 0.05
queue, buffer, kernel = use()
gate = pc.UserEvent(queue.context)
queue.read_async(buffer, bytearray(4), wait_for=gate).add_callback(print)
"""
    assert run(SET_UP + script) == ""


def test_ctrl_c_gets_through_and_the_queue_goes_on():
    script = """
queue, buffer, kernel = use()
vector = pc.asvector(np.int32([1]))
read = lambda: queue.read(buffer, bytearray(4))
for wait in (queue.finish, lambda: queue.marker().wait(), read, vector.to_numpy):
    for _ in range(20):
        queue.finish()
    gate = pc.UserEvent(queue.context)
    queue.marker(wait_for=gate)
    signal.alarm(30)
    try:
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        wait()
    except KeyboardInterrupt:
        print("interrupted")
    gate.complete()
use()
"""
    handler = "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    assert run(SET_UP + handler + script).split() == ["interrupted"] * 4


def test_ctrl_c_gets_through_a_long_kernel_that_follows_short_ones(device):
    if not device._is_cpu:
        pytest.skip("an endless kernel could hold up a GPU after its process has ended")
    script = """
signal.signal(signal.SIGINT, signal.default_int_handler)
spin = pc.function("ulong spin(long n) { ulong x = 1; while (n--) x = x * x + n; return x; }")
x = pc.asvector(np.int64([1 << 62]))
for _ in range(20):
    x.queue.finish()
endless = pc.transform(x, spin)
signal.alarm(30)
try:
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    endless[0]
except KeyboardInterrupt:
    print("interrupted", flush=True)
os._exit(0)
"""
    assert run(SET_UP + script) == "interrupted"


def test_a_child_forked_during_another_threads_build_gets_its_error():
    script = """
x = pc.asvector(np.int32([1]))
pc.reduce(x)  # the child finds its modules loaded, and with `out` needs no memory before the build
program = pc.Program(x.queue.context, "kernel void idle(int a) {}")
inside, forked = threading.Event(), threading.Event()
pc.opencl.building.disk_cache.load = lambda key: (inside.set(), forked.wait(), None)[-1]
threading.Thread(target=pc.transform, args=(x, abs)).start()
inside.wait()

def busy():
    for call in (program.build, lambda: pc.transform(x, abs, out=x)):
        try:
            call()
        except pc.Error as error:
            print("spawn" in str(error), end=" ")

in_child(busy)
forked.set()
"""
    assert run(SET_UP + script).split() == ["True", "True", "0"]


def test_threads_fill_and_sum_their_own_vectors(context):
    def sums(number):
        # Half share the default queue.
        x = pc.empty(1000 + number, np.int32, on=pc.Queue(context) if number % 2 else None)
        return [pc.reduce(pc.fill(x, number + turn)) for turn in range(200)]

    with ThreadPoolExecutor(8) as threads:
        for number, found in enumerate(threads.map(sums, range(8))):
            assert found == [(1000 + number) * (number + turn) for turn in range(200)]
