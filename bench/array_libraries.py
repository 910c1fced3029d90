"""Each contender in test_array_code.py, as the few NumPy functions that the jobs use."""

import os

import numpy as np

import pycompute as pc
import pycompute.array
from bench.results import OURS


class NumPyStyle:
    def __init__(self, module=np):
        self.module = module

    def __getattr__(self, name):
        return getattr(self.module, name)

    def compiled(self, work):
        return lambda *arrays: work(self, *arrays)

    def start(self, result):
        """Have the work enqueued."""

    def wait(self, result):
        pass

    def top(self, x, k):
        return self.sort(self.partition(x, -k, axis=1)[:, -k:], axis=1)[:, ::-1]

    def packed(self, x):
        return x.copy()

    download = staticmethod(np.asarray)


class OurArrays(NumPyStyle):
    amax, start = staticmethod(pycompute.array.max), staticmethod(pc.evaluate)

    def __init__(self):
        super().__init__(pycompute.array)

    def wait(self, result):
        result.device.finish()

    def top(self, x, k):
        return pc.top_k(x, k, axis=1)[0]


class CuPyArrays(NumPyStyle):
    def __init__(self):
        import cupy

        super().__init__(cupy)
        self.download = cupy.asnumpy

    def wait(self, result):
        self.cuda.Device().synchronize()

    def top(self, x, k):
        """Its `partition` takes a launch for each row."""
        return self.sort(x, axis=1)[:, : -k - 1 : -1]


class Tensors(NumPyStyle):
    def __init__(self):
        import torch

        super().__init__(torch)
        torch.backends.cuda.matmul.allow_tf32 = False

    def asarray(self, array):
        return self.tensor(array, device="cuda")

    def download(self, tensor):
        return tensor.cpu().numpy()

    def wait(self, result):
        self.cuda.synchronize()

    def std(self, x, axis):
        return x.std(axis, correction=0)

    def sort(self, x, axis):
        return x.sort(axis).values

    def top(self, x, k):
        return x.topk(k).values

    def packed(self, x):
        return x.contiguous()


class JaxArrays(NumPyStyle):
    def __init__(self):
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # The others need memory too.
        import jax

        super().__init__(jax.numpy)
        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax = jax

    def compiled(self, work):
        return self.jax.jit(super().compiled(work))

    def wait(self, result):
        result.block_until_ready()

    def top(self, x, k):
        return self.jax.lax.top_k(x, k)[0]


ON_CPU = {OURS: OurArrays, "numpy": NumPyStyle}
ON_GPU = {OURS: OurArrays, "torch": Tensors, "cupy": CuPyArrays, "jax": JaxArrays}
