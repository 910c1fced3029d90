"""pyopencl as a peer: prebuilt kernels, and its memory pool for whatever they allocate."""

import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.tools
from pyopencl.algorithm import RadixSort
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.scan import GenericScanKernel, InclusiveScanKernel

import pycompute as pc
from bench.contenders import Contender, poison_value


class PyOpenCL(Contender):
    """Each `case_` method builds its kernels, and returns the call that enqueues them."""

    def __init__(self, queue: pc.Queue) -> None:
        self.queue = queue.to_pyopencl()
        self.context = self.queue.context
        self.pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(self.queue))

    def has(self, case):
        return hasattr(self, f"case_{case.name}")

    def prepare(self, case, ranges):
        enqueue = getattr(self, f"case_{case.name}")(ranges)

        def run():
            value = enqueue()
            self.queue.finish()
            return value

        return run

    def upload(self, array):
        return cl.array.to_device(self.queue, array, allocator=self.pool)

    def empty(self, length, dtype):
        return cl.array.empty(self.queue, length, dtype, allocator=self.pool)

    def copy(self, source, target):
        cl.enqueue_copy(self.queue, target.data, source.data, byte_count=source.nbytes).wait()

    def poison(self, target):
        target.fill(poison_value(target.dtype)).finish()

    def download(self, source):
        return source.get()

    def free(self):
        self.pool.free_held()

    def case_copy(self, ranges):
        return lambda: self.copy(*ranges)

    def case_transform(self, ranges):
        kernel = ElementwiseKernel(self.context, "const float *x, float *out", "out[i] = x[i] * 2 + 1")
        return lambda: kernel(*ranges)

    def case_reduce(self, ranges):
        return lambda: cl.array.sum(ranges[0]).get()

    def case_reduce_uint32(self, ranges):
        return lambda: cl.array.sum(ranges[0], np.dtype(np.uint64)).get()

    def case_inclusive_scan(self, ranges):
        kernel = InclusiveScanKernel(self.context, np.uint32, "a + b", "0")
        return lambda: kernel(*ranges)

    def case_copy_if(self, ranges):
        # pyopencl's own copy_if is such a scan, but cannot be given its output.
        kernel = GenericScanKernel(
            self.context,
            np.uint32,
            arguments="const uint *x, uint *out, uint *kept",
            input_expr="x[i] < 0x80000000u",
            scan_expr="a + b",
            neutral="0",
            output_statement="if (item > prev_item) out[prev_item] = x[i]; if (i == N - 1) *kept = item;",
        )
        kept = self.empty(1, np.uint32)

        def enqueue():
            kernel(*ranges, kept)
            return kept.get()[0]

        return enqueue

    def case_sort(self, ranges):
        names = ["keys", "values"][: len(ranges)]
        sort = RadixSort(self.context, ", ".join(f"uint *{name}" for name in names), "keys[i]", names)

        def enqueue():
            ranges[:], _ = sort(*ranges)

        return enqueue

    case_sort_by_key = case_sort
