"""PyTorch as a peer: on CUDA beside an NVIDIA GPU, and on the CPU beside a CPU driver."""

import numpy as np
import torch

import pycompute as pc
from bench.build import AbsentError
from bench.device import is_cpu, nvidia_capability


class Torch:
    def __init__(self, queue: pc.Queue) -> None:
        if is_cpu(queue.device):
            self.device = "cpu"
            torch.set_num_threads(1)  # More only slow down calls on vectors this short.
        elif nvidia_capability(queue.device) and torch.cuda.is_available():
            self.device = "cuda"
        else:
            raise AbsentError("it cannot use this device")

    def upload(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, device=self.device)

    def download(self, tensor: torch.Tensor) -> np.ndarray:
        return tensor.cpu().numpy()

    def finish(self) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()

    # Groups and joins, on CUDA only. It is told that int32 keys are dense, and leaves empty groups in.

    def _codes(self, keys):
        if keys.dtype == torch.int32:
            return keys, None
        distinct, codes = torch.unique(keys, return_inverse=True)
        return codes, distinct

    def job_sum(self, keys, values):
        codes, distinct = self._codes(keys)
        return distinct, torch.bincount(codes, values)

    def job_four_aggregates(self, keys, values):
        codes, distinct = self._codes(keys)
        sums, counts, places = torch.bincount(codes, values), torch.bincount(codes), codes.long()
        ends = [
            values.new_full((len(sums),), start).scatter_reduce_(0, places, values, name)
            for name, start in (("amin", np.inf), ("amax", -np.inf))
        ]
        return distinct, sums, sums / counts, *ends

    def job_count(self, keys):
        return torch.unique(keys, return_counts=True)

    def job_factorize(self, keys):
        return torch.unique(keys, return_inverse=True)[::-1]

    def job_join(self, left, right):
        ordered, order = torch.sort(right)
        places = torch.searchsorted(ordered, left).clamp_(max=len(right) - 1)
        rows = torch.nonzero(ordered[places] == left).ravel()
        return rows, order[places[rows]]

    def job_isin(self, keys, values):
        return [torch.isin(keys, values)]

    def job_atomic_add(self, keys, values, bins):
        return [bins.zero_().index_add_(0, keys, values)]
