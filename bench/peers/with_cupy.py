"""CuPy as a peer. It runs NumPy's text, but for these."""

import cupy as cp
from cupyx.scipy.sparse import csr_matrix

import pycompute as pc
from bench.build import AbsentError
from bench.device import nvidia_capability
from bench.programs.numpy_style import NumPyStyle


class CuPy(NumPyStyle):
    xp = cp
    upload = staticmethod(cp.asarray)
    download = staticmethod(cp.asnumpy)

    def __init__(self, queue: pc.Queue) -> None:
        if not nvidia_capability(queue.device):
            raise AbsentError("it cannot use this device")

    def finish(self, results=()):
        cp.cuda.Device().synchronize()

    def row_tops(self, x):
        """Its `partition` takes a launch for each row."""
        return cp.sort(x, axis=1)[:, :-9:-1]

    def load_pagerank(self, *arrays):
        links, links_out = super().load_pagerank(*arrays)
        return csr_matrix(links), cp.asarray(links_out)
