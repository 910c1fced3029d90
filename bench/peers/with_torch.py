"""PyTorch as a peer for the host's time: on CUDA beside an NVIDIA GPU, and on the CPU beside a CPU driver."""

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
