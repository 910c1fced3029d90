import numpy as np

import pycompute as pc

# A call is recorded at the third time, or one later if the filter of recent calls was emptied meanwhile.
TIMES = 5
N = 1000


def numbers(rng, n=N):
    array = rng.integers(-1000, 1000, n, np.int32)
    return array, pc.asvector(array)
