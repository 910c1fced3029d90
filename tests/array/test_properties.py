"""Random views, indices and operations against NumPy.

Few types are drawn, since each builds its own kernels.
"""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra import numpy as hnp

import pycompute.array as xp
from tests.array.support import assert_same, numbers

shapes = hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=5)


@st.composite
def views(draw, shape, dtype=np.int32):
    """A NumPy array of this shape with any strides, ours likewise, and the two that own their memory."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, 2, -1])) for _ in shape]
    host = numbers(np.random.default_rng(draw(st.integers(0, 99))), [2 * shape[k] + 1 for k in order], dtype)
    key = (*[slice(None, None, step) for step in steps], ...)
    cut = (*map(slice, shape), ...)
    ours = xp.asarray(host)
    return *(each.transpose(np.argsort(order).tolist())[key][cut] for each in (host, ours)), host, ours


@st.composite
def keys(draw, shape):
    """Basic indices, integer arrays and masks, mixed."""
    parts, axis = [], 0
    common = draw(hnp.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=3))
    while axis < len(shape) and draw(st.integers(0, 5)):
        extent, kind = shape[axis], draw(st.sampled_from(["slice", "int", "array", "mask", "new", "rest"]))
        if kind == "new":
            parts.append(draw(st.sampled_from([None, None, True])))
            continue
        if kind == "rest" and not any(each is ... for each in parts):
            parts.append(...)
            axis = draw(st.integers(axis, len(shape)))
            parts += [draw(st.integers(-1, 1) | st.slices(n)) for n in shape[axis:]]
            break
        if kind == "int":
            parts.append(draw(st.integers(-extent - 1, extent)))
        elif kind == "array" and extent:
            parts.append(draw(hnp.arrays(np.int64, common, elements=st.integers(-extent, extent - 1))))
        elif kind == "mask":
            parts.append(draw(hnp.arrays(bool, shape[axis : axis + draw(st.integers(1, 2))])))
            axis += parts[-1].ndim - 1
        else:
            parts.append(draw(st.slices(extent)))
        axis += 1
    on_device = draw(st.booleans())
    return tuple(parts), tuple(xp.asarray(e) if on_device and type(e) is np.ndarray else e for e in parts)


@settings(max_examples=150)
@given(st.data(), shapes)
def test_indexing(data, shape):
    (host, ours, _, _), (key, our_key) = data.draw(views(shape)), data.draw(keys(shape))
    try:
        expected = host[key]
    except IndexError:
        with pytest.raises(IndexError):
            ours[our_key]
    else:
        assert_same(ours[our_key], expected)


@settings(max_examples=150)
@given(st.data(), shapes)
def test_assignment(data, shape):
    (host, ours, host_base, base), (key, our_key) = data.draw(views(shape)), data.draw(keys(shape))
    try:
        selected = np.shape(host[key])
    except IndexError:
        with pytest.raises(IndexError):
            ours[our_key] = 7
    else:
        value = numbers(np.random.default_rng(1), selected[data.draw(st.integers(0, len(selected))) :])
        host[key] = value
        ours[our_key] = xp.asarray(value) if value.ndim else int(value)
    assert_same(base, host_base)


@settings(max_examples=40)
@given(st.data(), hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=0, max_side=5))
def test_broadcasts(data, both):
    (a, x, _, _), (b, y, _, _) = (data.draw(views(shape)) for shape in both.input_shapes)
    assert_same(x * 3 - y, a * 3 - b)


@settings(max_examples=60)
@given(st.data(), shapes, st.booleans())
def test_reductions_and_scans(data, shape, keepdims):
    host, ours, _, _ = data.draw(views(shape))
    axes = data.draw(st.none() | hnp.valid_tuple_axes(len(shape)))
    assert_same(ours.sum(axes, keepdims=keepdims), host.sum(axes, keepdims=keepdims))
    if shape and data.draw(st.booleans()):
        axis = data.draw(st.integers(-len(shape), len(shape) - 1))
        assert_same(ours.cumsum(axis), host.cumsum(axis))


@settings(max_examples=200)
@given(st.data(), shapes)
def test_a_reshape_is_a_view_where_numpys_is(data, shape):
    host, ours, host_base, base = data.draw(views(shape))
    factors = data.draw(st.permutations([f for n in shape for f in ((2, 2) if n == 4 else (n,))] + [1]))
    cut = data.draw(st.integers(0, len(factors)))
    wanted = (*factors[:cut], int(np.prod(factors[cut:])))
    assert_same(ours.reshape(wanted), host.reshape(wanted))
    ours.reshape(wanted)[...] = host.reshape(wanted)[...] = 99
    assert_same(base, host_base)


@pytest.mark.parametrize(
    ("left", "right"),
    [("?", "i1"), ("u1", "i1"), ("u8", "i8"), ("i4", "f4"), ("f2", "i1"), ("f4", "c8"), ("M8[s]", "m8[ms]")],
)
def test_types_promote_as_numpys(rng, left, right):
    a, b = rng.integers(0, 99, (3, 4)).astype(left), rng.integers(0, 99, 4).astype(right)
    assert_same(xp.asarray(a) + xp.asarray(b), a + b)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("number", [True, 3, 2.5, np.int16(3), np.float64(2.5)])
def test_pythons_numbers_are_weak(dtype, number):
    host = np.arange(6, dtype=dtype).reshape(2, 3)
    assert_same(number - xp.asarray(host), number - host)


def test_numbers_that_do_not_fit():
    host = np.array([[0, 200]], np.uint8)
    ours = xp.asarray(host)
    assert_same(ours < 1000, host < 1000)
    assert_same(ours > -(10**30), host > -1)
    assert_same(xp.clip(ours, -5, 1000), host)
    for attempt in (lambda: ours + 1000, lambda: ours.fill(-1), lambda: xp.where(ours > 0, ours, 256)):
        with pytest.raises(OverflowError):
            attempt()
    with pytest.raises(ValueError, match="negative power"):
        xp.asarray([2]) ** -1
    assert_same(ours, host)


@pytest.mark.parametrize("shape", [(3, 1031), (1031, 3), (67, 64), (5, 33, 40)])
def test_long_rows_and_short_ones(rng, strategy, shape):
    host, row = numbers(rng, shape), numbers(rng, shape[-1])
    ours = xp.asarray(host)
    assert_same(ours[1:, ..., 1:] - row[1:], host[1:, ..., 1:] - row[1:])
    assert_same((ours - row).sum(0), (host - row).sum(0))
    assert_same((ours - row).sum(), (host - row).sum())
    assert_same(ours.T.copy(), host.T)
    ours[1:, :-1] = ours[:-1, 1:]
    host[1:, :-1] = host[:-1, 1:]
    assert_same(ours, host)
