import numpy as np

import pycompute as pc


def assert_same(got, expected, rtol=0.0):
    """The same kind, shape, type and values. A float's tolerance is relative to the largest value."""
    if isinstance(expected, tuple):
        assert len(got) == len(expected)
        for each, wanted in zip(got, expected, strict=True):
            assert_same(each, wanted, rtol)
        return
    expected = np.asarray(expected)
    assert type(got) is pc.Array
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    if rtol and expected.dtype.kind in "fc":
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        np.testing.assert_allclose(got.to_numpy(), expected, rtol=rtol, atol=rtol * scale)
    else:
        np.testing.assert_array_equal(got.to_numpy(), expected)


def numbers(rng, shape, dtype=np.int32):
    return np.asarray(rng.integers(-50, 50, shape)).astype(dtype)
