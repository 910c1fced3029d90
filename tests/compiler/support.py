"""Runs many expressions in one kernel, and compares each with NumPy."""

import numpy as np
import pytest

import pycompute as pc

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "float32", "float64"]


def run(f, *arrays):
    """`f` of each row of the arrays, computed on the device."""
    vectors = [pc.asvector(array) for array in arrays]
    return pc.transform(vectors[0] if len(vectors) == 1 else pc.views.zip(*vectors), f).to_numpy()


def assert_as_python(f, values, on=None):
    """`f` must give what Python gives for each element, as a NumPy scalar."""
    found = pc.transform(values, f, on=on)
    assert found.tolist() == [f(value) for value in values]


def builds():
    """The programs that this process has asked for, wherever they came from."""
    stats = pc.cache.stats()
    return stats.builds + stats.disk_hits + stats.memory_hits


def need_fp64():
    if not pc.default_device().supports("fp64"):
        pytest.skip("the device has no float64")


def edges(dtype):
    """Values at which arithmetic on this type tends to go wrong."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        info = np.finfo(dtype)
        sizes = [
            0,
            info.smallest_subnormal,
            info.tiny,
            0.1,
            0.5,
            1,
            1.5,
            2,
            2.5,
            3,
            7.3,
            100,
            info.max,
            np.inf,
        ]
        return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)
    info = np.iinfo(dtype)
    bits = info.bits
    values = [info.min, info.min + 1, -bits, -7, -2, -1, 0, 1, 2, 3, 6, 7, bits - 1, bits, bits + 1, 100]
    return np.array([*(value for value in values if value >= info.min), info.max - 1, info.max], dtype)


def pairs(first, second):
    """Every value of one array beside every value of the other."""
    return np.repeat(first, len(second)), np.tile(second, len(first))


def differences(found, expected, ulps=0):
    """Where two arrays differ. With no `ulps`, the sign of zero counts; any NaN equals any other."""
    if expected.dtype.kind in "mM":
        return found.view("int64") != expected.view("int64")
    if expected.dtype.kind not in "fc":
        return found != expected
    with np.errstate(all="ignore"):
        same = found == expected
        if ulps:
            info = np.finfo(expected.dtype)
            same |= np.isfinite(expected) & (
                abs(found - expected) <= ulps * info.eps * abs(expected) + info.tiny
            )
        elif expected.dtype.kind == "f":
            same &= np.signbit(found) == np.signbit(expected)
    return ~(same | (np.isnan(found) & np.isnan(expected)))


def check(cases, *arrays, ulps=None, oracles=None):
    """Each named function must give NumPy's type and values, or those of its entry in `oracles`."""
    functions = tuple(cases.values())
    results = run(lambda *row: tuple(f(*row) for f in functions), *arrays)
    faults = []
    for (name, f), field in zip(cases.items(), results.dtype.names, strict=True):
        with np.errstate(all="ignore"):
            expected = (oracles or {}).get(name, f)(*arrays)
        found = results[field]
        found = [found[part] for part in found.dtype.names] if isinstance(expected, tuple) else [found]
        for ours, theirs in zip(found, expected if isinstance(expected, tuple) else [expected], strict=True):
            faults += _faults(
                name, ours, np.broadcast_to(theirs, ours.shape), (ulps or {}).get(name, 0), arrays
            )
    assert not faults, "\n".join(faults)


def _faults(name, found, expected, ulps, arrays):
    if found.dtype != expected.dtype:
        return [f"{name}: {found.dtype}, not {expected.dtype}"]
    wrong = np.flatnonzero(differences(found, expected, ulps))
    return [
        f"{name}({', '.join(str(array[at]) for array in arrays)}) = {found[at]}, not {expected[at]}"
        for at in wrong[:3]
    ]
