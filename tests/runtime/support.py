import numpy as np

import pycompute as pc

N = 1000


def numbers(rng, n=N):
    array = rng.integers(-1000, 1000, n, np.int32)
    return array, pc.asvector(array)
