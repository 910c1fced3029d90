"""What a call costs on the host: launches, and algorithms on a vector too small to take any time."""

from ctypes import c_float, c_size_t, c_void_p

import numpy as np
import pytest

import pycompute as pc
from bench.case import assert_same
from bench.lineup import OURS

SIZE = 1024
CALLS = 200  # In one round.
ROUNDS = 50
# Small whole numbers, so that float sums are exact.
X = (np.arange(SIZE) % 16).astype(np.float32)

# It adds to y, so a launch that is lost or gets a stale argument shows in the result.
SOURCE = """
kernel void add_line(global const float *x, global float *y, float a, float b) {
    size_t i = get_global_id(0);
    y[i] += a * x[i] + b;
}
"""


class Workbench:
    """A built kernel and its two buffers."""

    def __init__(self, queue):
        self.queue = queue
        self.program = pc.Program(queue.context, SOURCE).build()
        self.kernel = self.program.kernel("add_line")
        self.x, self.y = (pc.Buffer(queue.context, X.nbytes) for _ in range(2))
        queue.write(self.x, X)

    def time_enqueues(self, benchmark, enqueue_all):
        """Time rounds while the queue is held, so that the device does not compete with the host."""
        gates = []

        def hold():
            self.queue.write(self.y, np.zeros_like(X))
            gates.append(pc.UserEvent(self.queue.context))
            self.queue.barrier(wait_for=gates)

        def release():
            while gates:
                gates.pop().set_status(0)
            self.queue.finish()

        try:
            benchmark.pedantic(enqueue_all, setup=hold, teardown=release, rounds=ROUNDS, warmup_rounds=2)
        finally:
            release()

    def read_y(self):
        y = np.empty_like(X)
        self.queue.read(self.y, y)
        return y


@pytest.fixture
def bench(run):
    return Workbench(run.queue)


def launch_ours(bench, _):
    kernel, queue, x, y = bench.kernel, bench.queue, bench.x, bench.y

    def enqueue_all():
        for _ in range(CALLS):
            kernel(queue, SIZE, None, x, y, 2.0, 1.0)

    return enqueue_all


def launch_pyopencl(bench, peer):
    import pyopencl as cl

    kernel = cl.Program(peer.context, SOURCE).build().add_line
    kernel.set_scalar_arg_dtypes([None, None, np.float32, np.float32])
    queue, size, x, y = peer.queue, (SIZE,), bench.x.to_pyopencl(), bench.y.to_pyopencl()

    def enqueue_all():
        for _ in range(CALLS):
            kernel(queue, size, None, x, y, 2.0, 1.0)

    return enqueue_all


def launch_c(bench, library, calls=CALLS):
    queue, kernel, x, y = (c_void_p(item.int_ptr) for item in (bench.queue, bench.kernel, bench.x, bench.y))
    return lambda: library.launch(queue, kernel, c_size_t(SIZE), x, y, c_float(2), c_float(1), calls)


def bound_ours(bench, _):
    step = bench.kernel.bind(bench.queue, SIZE, None, bench.x, bench.y, 2.0, pc.ARG)
    values = [float(value) for value in range(CALLS)]

    def enqueue_all():
        for value in values:
            step(value)

    return enqueue_all


def bound_c(bench, library):
    launch_c(bench, library, calls=1)()
    queue, kernel = c_void_p(bench.queue.int_ptr), c_void_p(bench.kernel.int_ptr)
    return lambda: library.launch_bound(queue, kernel, c_size_t(SIZE), CALLS)


@pytest.mark.contenders({OURS: launch_ours, "pyopencl": launch_pyopencl, "c": launch_c})
def test_launch(benchmark, run, bench, name, form):
    with run.recording(benchmark, "launch (host time)", SIZE, name, CALLS):
        bench.time_enqueues(benchmark, form(bench, run.lineup.present[name]))
        assert_same(bench.read_y(), CALLS * (2 * X + 1))


@pytest.mark.contenders({OURS: bound_ours, "c": bound_c})
def test_bound_launch(benchmark, run, bench, name, form):
    with run.recording(benchmark, "bound launch (host time)", SIZE, name, CALLS):
        bench.time_enqueues(benchmark, form(bench, run.lineup.present[name]))
        assert_same(bench.read_y(), CALLS * 2 * X + sum(range(CALLS)))


def transform_ours(_, v, w):
    def enqueue_all():
        for a in map(float, range(CALLS)):
            pc.transform(v, lambda x: x * a, out=w)  # noqa: B023

    return enqueue_all


def transform_pyopencl(peer, v, w):
    from pyopencl.elementwise import ElementwiseKernel

    kernel = ElementwiseKernel(peer.context, "const float *v, float *w, float a", "w[i] = v[i] * a")

    def enqueue_all():
        for a in map(float, range(CALLS)):
            kernel(v, w, a)

    return enqueue_all


@pytest.mark.contenders({OURS: transform_ours, "pyopencl": transform_pyopencl})
def test_small_transform(benchmark, run, bench, name, form):
    contender = run.lineup.present[name]
    v, w = contender.upload(X), contender.upload(np.zeros_like(X))
    enqueue_all = form(contender, v, w)
    with run.recording(benchmark, "small transform (host time)", SIZE, name, CALLS):
        enqueue_all()
        contender.poison(w)
        bench.time_enqueues(benchmark, enqueue_all)
        assert_same(contender.download(w), X * (CALLS - 1))


def reduce_pyopencl():
    import pyopencl.array

    return lambda v: pyopencl.array.sum(v).get()


@pytest.mark.contenders({OURS: lambda: pc.reduce, "pyopencl": reduce_pyopencl})
def test_small_reduce(benchmark, run, name, form):
    v, reduce = run.lineup.present[name].upload(X), form()
    with run.recording(benchmark, "small reduce", SIZE, name):
        total = benchmark.pedantic(reduce, (v,), rounds=CALLS * 5, warmup_rounds=10)
        assert total == X.sum()
