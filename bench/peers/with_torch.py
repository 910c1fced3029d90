"""PyTorch as a peer: on CUDA beside an NVIDIA GPU, and on the CPU beside a CPU driver."""

import numpy as np
import torch

import pycompute as pc
from bench.build import AbsentError
from bench.device import is_cpu, nvidia_capability
from bench.programs.numpy_style import CLUSTERS, EPSILON, NumPyStyle


class Torch(NumPyStyle):
    xp = torch

    def __init__(self, queue: pc.Queue) -> None:
        if is_cpu(queue.device):
            self.device = "cpu"
            torch.set_num_threads(1)  # More only slow down calls on vectors this short.
        elif nvidia_capability(queue.device) and torch.cuda.is_available():
            self.device = "cuda"
            torch.backends.cuda.matmul.allow_tf32 = False
        else:
            raise AbsentError("it cannot use this device")

    def upload(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, device=self.device)

    def download(self, tensor: torch.Tensor) -> np.ndarray:
        return tensor.cpu().numpy()

    def finish(self, results=()) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()

    def softmax(self, x):
        return x.softmax(1)

    def layer_norm(self, x, weight, bias):
        return torch.nn.functional.layer_norm(x, weight.shape, weight, bias, EPSILON)

    def standardise(self, x):
        deviation, mean = torch.std_mean(x, 0, correction=0)
        return (x - mean) / deviation

    def row_sorts(self, x):
        return x.sort(1).values

    def row_tops(self, x):
        return x.topk(8).values

    def transposed(self, x):
        return x.T.contiguous()

    def top_100(self, x):
        return x.topk(100).values

    def group_four_aggregates(self, keys, values):
        codes, distinct = self._codes(keys)
        sums, counts, places = torch.bincount(codes, values), torch.bincount(codes), codes.long()
        ends = [
            values.new_full((len(sums),), start).scatter_reduce_(0, places, values, name)
            for name, start in (("amin", np.inf), ("amax", -np.inf))
        ]
        return distinct, sums, sums / counts, *ends

    def group_atomic_add(self, keys, values, bins):
        return bins.zero_().index_add_(0, keys, values)

    def _copy(self, x):
        return x.clone()

    def _sums_by_label(self, labels, points):
        sums = points.new_zeros(CLUSTERS, points.shape[1]).index_add_(0, labels, points)
        return sums, torch.bincount(labels, minlength=CLUSTERS)

    def load_pagerank(self, column, start, links_out):
        parts = map(self.upload, (start, column, np.ones(len(column), np.float32)))
        return torch.sparse_csr_tensor(*parts, (len(links_out),) * 2), self.upload(links_out)

    def equalise(self, image):
        below = torch.bincount(image.ravel(), minlength=256).cumsum(0)
        return (below * 255 // image.numel()).to(torch.uint8)[image.int()]
