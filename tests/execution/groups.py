"""Groups and data for the tests of split algorithms."""

from functools import cache

import numpy as np

import pycompute as pc

MIB = 1 << 20


@cache
def working_devices():
    """Each device that can compile, the default one first."""
    found = [pc.default_device()]
    for device in pc.devices():
        with pc.error_policy("code"):
            built = device not in found and pc.Program(pc.Context(device), "kernel void k(int x) {}").build()
            if built is not False and not pc.status(built):
                found.append(device)
    return found


def affine(a, b):
    """Composes maps x -> m * x + c, each packed in a uint64 as m and c. It does not commute."""
    low = np.uint64(0xFFFFFFFF)
    return (((a >> 32) * (b >> 32)) << 32) | (((a & low) * (b >> 32) + (b & low)) & low)


def affine_maps(rng, n):
    return rng.integers(0, 1 << 64, n, np.uint64) | np.uint64(1 << 32)


def floats_with_ties(rng, n):
    """Few values, with both zeros and NaN, whose bits show whether a sort was stable."""
    return rng.choice(np.float32([0.0, -0.0, np.nan, -np.nan, 1.5, -2, 7, np.inf]), n)
