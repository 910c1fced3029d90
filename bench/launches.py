"""The ways to launch one small kernel: ours, pyopencl's and plain C's."""

from ctypes import c_size_t, c_uint, c_void_p
from itertools import count, islice

import numpy as np

import pycompute as pc
from bench.checks import assert_same
from bench.series import SIZE, Series

X = np.arange(SIZE, dtype=np.uint32)
ZEROS = np.zeros_like(X)
B = 7
LOCAL_BYTES = 64
GRAPH_CALLS = 100

# Each launch feeds the next, so one that is lost, out of order or has a stale argument shows in y.
SOURCE = """
kernel void update(global const uint *x, global uint *y, uint a, uint b) {
    size_t i = get_global_id(0);
    y[i] = 3 * y[i] + a * x[i] + b;
}

kernel void update_with_local(global const uint *x, global uint *y, uint a, uint b, local uint *unused) {
    size_t i = get_global_id(0);
    y[i] = 3 * y[i] + a * x[i] + b;
}
"""

_scalars = count()


class Launches(Series):
    """Our call with our buffers. The subclasses change the arguments, or who calls."""

    name, extra = "update", ()

    def __init__(self, queue, peer):
        self.queue, self.peer = queue, peer
        self.program = pc.Program(queue.context, SOURCE).build()
        self.kernel = self.program.kernel(self.name)
        self.x, self.y = self.allocate(), self.allocate()
        queue.write(self.x, X)
        queue.write(self.y, ZEROS)
        self.slope = self.intercept = 0  # y must be slope * x + intercept.
        self.launch_queue, self.size = queue, SIZE
        self.prepare()

    def allocate(self):
        return pc.Buffer(self.queue.context, X.nbytes)

    def prepare(self):
        pass

    def expect(self, values):
        for a in values:
            self.slope, self.intercept = (3 * self.slope + a) % 2**32, (3 * self.intercept + B) % 2**32
        return values

    def take(self, count):
        return self.expect(list(islice(_scalars, count)))

    def run(self, values):
        kernel, queue, size, x, y, b = self.kernel, self.launch_queue, self.size, self.x, self.y, B
        if self.extra:
            (local,) = self.extra
            for a in values:
                kernel(queue, size, None, x, y, a, b, local)
        else:
            for a in values:
                kernel(queue, size, None, x, y, a, b)

    def finish(self):
        self.queue.finish()

    def check(self, result, value):
        y = np.empty_like(X)
        self.queue.read(self.y, y)
        assert_same(y, self.slope * X + self.intercept)


class WithVectors(Launches):
    def allocate(self):
        return pc.empty(SIZE, X.dtype)


class WithLocalMemory(Launches):
    name, extra = "update_with_local", (pc.LocalMemory(LOCAL_BYTES),)


class WithWrappedBuffers(Launches):
    def allocate(self):
        return pc.from_pyopencl(self.peer.buffer(X.nbytes))


class WithPyOpenCLBuffers(Launches):
    def allocate(self):
        return self.peer.buffer(X.nbytes)

    def prepare(self):
        self.launch_queue = self.peer.queue


class WithPyOpenCLArrays(WithPyOpenCLBuffers):
    def allocate(self):
        return self.peer.upload(ZEROS)


class Typed(WithPyOpenCLBuffers):
    """pyopencl's fastest call: a saved kernel that knows the types of its scalars."""

    def prepare(self):
        import pyopencl as cl

        self.kernel = cl.Kernel(cl.Program(self.peer.context, SOURCE).build(), self.name)
        self.extra = tuple(cl.LocalMemory(LOCAL_BYTES) for _ in self.extra)
        self.kernel.set_scalar_arg_dtypes([None, None, np.uint32, np.uint32, *(None for _ in self.extra)])
        self.launch_queue, self.size = self.peer.queue, (SIZE,)


class TypedWithLocalMemory(Typed, WithLocalMemory):
    pass


class Bound(Launches):
    def prepare(self):
        self.launch = self.kernel.bind(self.queue, SIZE, None, self.x, self.y, pc.ARG, B)

    def run(self, values):
        launch = self.launch
        for a in values:
            launch(a)


class FromC(Launches):
    """The values of a round are consecutive, so C gets only the first and their number."""

    def prepare(self):
        self.launch_queue, self.x_and_y = c_void_p(self.queue.int_ptr), _handles(self.x, self.y)
        self.kernels = _handles(self.kernel)

    def run(self, values):
        arguments = self.launch_queue, self.kernels, c_size_t(SIZE), self.x_and_y, c_uint(values[0]), B
        assert self.peer.launch(*arguments, len(values)) == 0


class BoundFromC(FromC):
    def prepare(self):
        super().prepare()
        assert self.peer.set_arguments(self.kernels, 1, self.x_and_y, 0, B) == 0

    def run(self, values):
        arguments = self.launch_queue, self.kernels, c_size_t(SIZE), c_uint(values[0])
        assert self.peer.launch_bound(*arguments, len(values)) == 0


class KernelGraph(Launches):
    """A graph freezes its scalars, so each of its launches has its own, the same in every run."""

    def prepare(self):
        with pc.Graph(self.queue) as self.graph:
            for a in range(GRAPH_CALLS):
                self.record(a)

    def record(self, a):
        self.kernel(self.queue, SIZE, None, self.x, self.y, a, B)

    def take(self, count):
        assert count == 1
        return self.expect(list(range(GRAPH_CALLS)))

    def run(self, values):
        self.graph.run()


class TransformGraph(KernelGraph, WithVectors):
    """Transforms that compute what the kernel does."""

    def record(self, a):
        pc.transform(pc.views.zip(self.x, self.y), lambda x, y: 3 * y + a * x + B, out=self.y)


class GraphFromC(KernelGraph):
    def prepare(self):
        self.own_kernels = [self.program.kernel(self.name) for _ in range(GRAPH_CALLS)]
        self.launch_queue, self.kernels = c_void_p(self.queue.int_ptr), _handles(*self.own_kernels)
        assert self.peer.set_arguments(self.kernels, GRAPH_CALLS, _handles(self.x, self.y), 0, B) == 0

    def run(self, values):
        assert self.peer.launch_each(self.launch_queue, self.kernels, c_size_t(SIZE), GRAPH_CALLS) == 0


def _handles(*objects):
    return (c_void_p * len(objects))(*(each.int_ptr for each in objects))
