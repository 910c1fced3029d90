"""Each primitive over shapes against NumPy, for one shape. The Oclgrind tests use these too."""

import numpy as np

import pycompute as pc
from tests.primitives import drivers
from tests.support import any_bits, assert_same, few_values, stable_order

AFFINE = np.dtype([("scale", "u4"), ("shift", "u4"), ("count", "u4")])


def compose(f, g):
    """Affine maps, which do not commute."""
    return f["scale"] * g["scale"], f["shift"] * g["scale"] + g["shift"], f["count"] + g["count"]


def affine_maps(rng, shape):
    """Odd scales keep every map's trace in the result."""
    maps = any_bits(rng, np.prod(shape), AFFINE).reshape(shape)
    maps["scale"] |= 1
    return maps


def running_maps(maps):
    running, distance = maps.copy(), 1
    while distance < maps.shape[1]:
        for name, field in zip(
            AFFINE.names, compose(running[:, :-distance], running[:, distance:]), strict=True
        ):
            running[name][:, distance:] = field
        distance *= 2
    return running


def on_device(x, offset=0):
    """`offset` elements past an aligned address."""
    return pc.asvector(np.concatenate([x.ravel()[:1].repeat(offset), x.ravel()]))[offset:]


def check_sums(rng, shape, dtype="f4", offset=0):
    x = few_values(rng, np.prod(shape), dtype).reshape(shape)
    assert_same(drivers.reduce_lines(on_device(x, offset), *shape, init=5), x.sum(1, initial=5).ravel())


def check_ordered_folds(rng, shape):
    maps = affine_maps(rng, (shape[0], shape[1] + 1, shape[2]))
    maps[:, 0] = first = (3, 5, 7)
    found = drivers.reduce_lines(on_device(maps[:, 1:]), *shape, compose, init=first)
    assert_same(found, running_maps(maps)[:, -1].ravel())


def check_running_sums(rng, shape, dtype="f4", offset=0):
    x = few_values(rng, np.prod(shape), dtype).reshape(shape)
    vector = on_device(x, offset)
    drivers.scan_lines(vector, *shape, dtype=dtype, out=vector)
    assert_same(vector, np.cumsum(x, 1, dtype).ravel())


def check_ordered_scans(rng, shape, exclusive):
    maps = affine_maps(rng, (shape[0], shape[1] + 1, shape[2]))
    maps[:, 0] = first = (3, 5, 7)
    found = drivers.scan_lines(on_device(maps[:, 1:]), *shape, compose, init=first, exclusive=exclusive)
    assert_same(found, running_maps(maps)[:, slice(-1) if exclusive else slice(1, None)].ravel())


def check_transpose(rng, shape, dtype="u4"):
    x = any_bits(rng, np.prod(shape), dtype).reshape(shape)
    assert_same(drivers.transpose(on_device(x), *shape), x.transpose(0, 2, 1).ravel())


def tied_keys(rng, shape, dtype):
    """Half are any bits. The rest tie often, and have both zeros."""
    count = np.prod(shape)
    ties = few_values(rng, count, dtype)
    if ties.dtype.kind == "f":
        ties *= rng.choice([-1, 1], count).astype(dtype)
    if ties.dtype.kind in "fm":
        ties[rng.random(count) < 0.02] = "NaN" if ties.dtype.kind == "f" else "NaT"
    return np.where(rng.random(count) < 0.5, ties, any_bits(rng, count, dtype)).reshape(shape)


def row_orders(keys, reverse):
    return np.array([stable_order(row, reverse) for row in keys])


def check_sort(rng, shape, dtype="f4", reverse=False, payload=None, key=None, less=None):
    x = tied_keys(rng, shape, dtype)
    order, keys, values = row_orders(key(x) if key else x, reverse), on_device(x), None
    if payload:
        given = any_bits(rng, x.size, payload).reshape(shape)
        values = on_device(given)
    drivers.sort_each_row(keys, values, *shape, key=key, less=less, reverse=reverse)
    assert_same(keys, np.take_along_axis(x, order, 1).ravel())
    if payload:
        assert_same(values, np.take_along_axis(given, order, 1).ravel())


def check_top(rng, shape, k, dtype="f4", reverse=False, offset=0, key=None, less=None):
    x = tied_keys(rng, shape, dtype)
    order = row_orders(key(x) if key else x, not reverse)[:, :k]
    values, positions = drivers.top_of_rows(
        on_device(x, offset), *shape, k, key=key, less=less, reverse=reverse
    )
    assert_same(positions, order.ravel())
    assert_same(values, np.take_along_axis(x, order, 1).ravel())


def factors(rng, shape, dtype):
    """Integers of any bits, few enough true bools that sums differ, and floats whose sums are exact."""
    count, kind = np.prod(shape), np.dtype(dtype).kind
    if kind == "b":
        return rng.random(shape) < max(shape[1:]) ** -0.5
    x = any_bits(rng, count, dtype) if kind in "iu" else few_values(rng, count, dtype)
    return (x + 1j * x[::-1] if kind == "c" else x).reshape(shape)


def check_product(
    rng, shape, dtype="f4", transposed=(False, False), shared=(False, False), offset=0, signed_zeros=True
):
    batch, m, k, n = shape
    a = factors(rng, (1 if shared[0] else batch, m, k), dtype)
    b = factors(rng, (1 if shared[1] else batch, k, n), dtype)
    stored = [on_device(x.mT if turned else x, offset) for x, turned in zip((a, b), transposed, strict=True)]
    steps = 0 if shared[0] else m * k, 0 if shared[1] else k * n
    out = on_device(np.ones(batch * m * n, dtype), offset)
    drivers.matmul(*stored, *shape, *steps, *transposed, out=out)
    found = out.to_numpy() if signed_zeros else out.to_numpy() + 0
    # The addition also clears the sign that BLAS leaves on some complex zeros.
    assert_same(found, (a @ b + np.zeros((batch, m, n), dtype)).ravel())
