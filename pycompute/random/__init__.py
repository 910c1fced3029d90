"""Random numbers, made on the device."""

from pycompute.random.engines import MT19937, LinearCongruential, Philox, Threefry
from pycompute.random.generator import Generator, default_rng
from pycompute.random.stream import Stream

__all__ = [
    "MT19937",
    "Generator",
    "LinearCongruential",
    "Philox",
    "Stream",
    "Threefry",
    "default_rng",
]
