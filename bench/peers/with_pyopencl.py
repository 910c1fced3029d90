"""pyopencl as a peer: prebuilt kernels, and its memory pool for whatever they allocate."""

import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.tools
from pyopencl.algorithm import RadixSort
from pyopencl.clrandom import PhiloxGenerator
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import GenericScanKernel, InclusiveScanKernel

import pycompute as pc
from bench.contenders import Contender
from bench.memories import BufferMemory, BufferRange

IN_LOWER_HALF, STARTS_RUN = "x[i] < 0x80000000u", "i == 0 || x[i] != x[i - 1]"


class PyOpenCL(Contender):
    """Each `case_` method builds its kernels, and returns the call that enqueues them.

    One that returns arrays, as a sort does, gives its results in those.
    """

    def __init__(self, queue: pc.Queue) -> None:
        self.memory = BufferMemory(queue)
        self.queue = queue.to_pyopencl()
        self.context = self.queue.context
        self.pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(self.queue))
        self.finish = self.queue.finish

    def buffer(self, nbytes: int) -> cl.Buffer:
        return cl.Buffer(self.context, cl.mem_flags.READ_WRITE, nbytes)

    def upload(self, array: np.ndarray) -> cl.array.Array:
        return cl.array.to_device(self.queue, array, allocator=self.pool)

    def download(self, array: cl.array.Array) -> np.ndarray:
        return array.get()

    def has(self, case):
        return hasattr(self, f"case_{case.name}")

    def array_over(self, part: BufferRange) -> cl.array.Array:
        buffer = part.buffer.to_pyopencl()
        return cl.array.Array(self.queue, len(part), part.dtype, data=buffer, allocator=self.pool)

    def prepare(self, case, ranges):
        self.pool.free_held()
        enqueue = getattr(self, f"case_{case.name}")(*map(self.array_over, ranges))

        def run():
            value = enqueue()
            self.queue.finish()
            return value

        return run

    def collect(self, value, ranges):
        if isinstance(value, list):
            for array, target in zip(value, ranges, strict=True):
                self.case_copy(array, self.array_over(target))().wait()

    def case_copy(self, x, out):
        return lambda: cl.enqueue_copy(self.queue, out.data, x.data, byte_count=x.nbytes)

    def case_transform(self, x, out):
        kernel = ElementwiseKernel(self.context, "const float *x, float *out", "out[i] = x[i] * 2 + 1")
        return lambda: kernel(x, out)

    def case_reduce(self, x):
        return lambda: cl.array.sum(x).get()

    def case_reduce_uint32(self, x):
        return lambda: cl.array.sum(x, np.dtype(np.uint64)).get()

    def case_inner_product(self, x, y):
        return lambda: cl.array.dot(x, y).get()

    def _sum_of(self, expression, x):
        kernel = ReductionKernel(self.context, np.uint32, "0", "a + b", expression, "const uint *x")
        return lambda: kernel(x).get()

    def case_transform_reduce(self, x):
        return self._sum_of("x[i] * x[i]", x)

    def case_count_if(self, x):
        return self._sum_of(IN_LOWER_HALF, x)

    def case_gather(self, x, indices, out):
        return lambda: cl.array.take(x, indices, out=out)

    def case_inclusive_scan(self, x, out):
        kernel = InclusiveScanKernel(self.context, x.dtype, "a + b", "0")
        return lambda: kernel(x, out)

    case_inclusive_scan_float32 = case_inclusive_scan

    def case_inclusive_scan_by_key(self, keys, values, out):
        kernel = GenericScanKernel(
            self.context,
            np.uint32,
            arguments="const uint *x, const uint *values, uint *out",
            input_expr="values[i]",
            is_segment_start_expr=STARTS_RUN,
            scan_expr="across_seg_boundary ? b : a + b",
            neutral="0",
            output_statement="out[i] = item;",
        )
        return lambda: kernel(keys, values, out)

    def _select(self, condition, x, out):
        # pyopencl's own copy_if and unique are such scans, but cannot be given their output.
        kernel = GenericScanKernel(
            self.context,
            np.uint32,
            arguments="const uint *x, uint *out, uint *kept",
            input_expr=condition,
            scan_expr="a + b",
            neutral="0",
            output_statement="if (item > prev_item) out[prev_item] = x[i]; if (i == N - 1) *kept = item;",
        )
        kept = cl.array.empty(self.queue, 1, np.uint32)

        def enqueue():
            kernel(x, out, kept)
            return kept.get()[0]

        return enqueue

    def case_copy_if(self, x, out):
        return self._select(IN_LOWER_HALF, x, out)

    def case_unique_copy(self, x, out):
        return self._select(STARTS_RUN, x, out)

    def _sort(self, key, *arrays):
        names = ["keys", "values"][: len(arrays)]
        types = [cl.tools.dtype_to_ctype(array.dtype) for array in arrays]
        arguments = ", ".join(f"{ctype} *{name}" for ctype, name in zip(types, names, strict=True))
        sort = RadixSort(self.context, arguments, key, names, key_dtype=f"u{arrays[0].dtype.itemsize}")
        return lambda: list(sort(*arrays)[0])

    def case_sort(self, *arrays):
        return self._sort("keys[i]", *arrays)

    case_sort_uint64 = case_sort_by_key = case_sort

    def case_sort_float32(self, x):
        # These floats are not negative, so their bits are in their order.
        return self._sort("as_uint(keys[i])", x)

    def case_random_uniform(self, _, out):
        generator = PhiloxGenerator(self.context, seed=1)
        return lambda: generator.fill_uniform(out)

    def case_random_normal(self, _, out):
        generator = PhiloxGenerator(self.context, seed=1)
        return lambda: generator.fill_normal(out)
