"""Each function beside NumPy's, which is also how NumPy's own functions are shown to take our arrays."""

import copy
import pickle

import numpy as np
import pandas as pd
import pyopencl.array as cl_array
import pytest

import pycompute as pc
import pycompute.array as xp
from tests.array.support import assert_same

HOST = np.random.default_rng(5).integers(-9, 9, (4, 5)).astype(np.float64)
WITH_NANS = np.where(HOST > 6, np.nan, HOST)

CALLS = """
np.exp(a / 9) + np.sqrt(abs(a)) ** 3 + a**2
np.round(a / 7, 2) + np.clip(a, -2, a[0])
np.where(a > 0, a, 0.5).astype(np.int8)
divmod(a, 4)
(a * 1j + 1).imag
abs((a * 1j + 1).astype(np.complex64).copy()).sum(1).round(2).astype(int)
np.nan_to_num(nans)
np.isclose(a, a + 1e-9 * a[0])
a.mean(0), a.std(axis=1, ddof=1), a.var()
nans.max(1), a.min(0, keepdims=True), a[:1, :3].prod()
nans.argmax(1), nans.argmin(0), a.argmax(), a.T.argmin()
(a > 0).any(0), (a > -8).all(), np.count_nonzero(a, 1)
np.cumprod(a, 1), np.cumulative_sum(a, axis=0, include_initial=True), a.cumsum()
np.diff(a, 2, 0, prepend=1.0)
np.maximum.reduce(a), np.add.accumulate(a, 1), np.subtract.outer(a[0], a[1])
np.sort(nans, 0), np.argsort(nans, stable=True), np.sort(a, None)
np.searchsorted(np.sort(a[0]), a, "right")
np.isin(a, a[0]), np.bincount(abs(a[0]).astype(int))
np.unique(nans, True, True, True)
tuple(np.unique_counts(nans))[1:], np.unique_inverse(nans).inverse_indices.max()
np.nonzero(a), a[a > 0], np.take(a, [[7, -1]]), np.take_along_axis(a, np.argsort(a, stable=True), 1)
np.concat([a, HOST.astype(np.float32)], 1), np.stack([a, a], 1), np.vstack([a[0], a]), np.hstack([a[0], a[1]])
np.roll(a, (1, -7), (0, 1)), np.roll(a, 3), np.flip(a, 1), np.tile(a, (2, 1, 2))
np.repeat(a, 2, 1), np.repeat(a, [0, 3, 1, 2], 0)
np.moveaxis(a[None], 0, 2), np.expand_dims(a, (0, 3)).squeeze(), a.mT, np.unstack(a, axis=1)
np.broadcast_arrays(a[0], a[:, :1]), np.meshgrid(a[0], a[:, 0])
np.tril(a, 1), np.triu(a), np.diag(a[0], -1), a.diagonal(2), a.trace()
np.zeros_like(a, int), np.full_like(a, 2.5), a.view(np.int32), a.flatten()
a @ a.T, a.T @ a, a @ a[0], a[:, 0] @ a, a[0] @ a[1], np.stack([a, -a]) @ a.T[None], a[:, :0] @ a[:0]
np.tensordot(a, a, (0, 0)), np.vecdot(a, a[0]), np.outer(a[0], a[1]), np.linalg.cross(a[:, :3], a[0, 2:])
np.linalg.norm(a), np.linalg.norm(a, 1), np.linalg.norm(a, np.inf, 0), np.linalg.norm(a, "nuc")
np.median(nans, 0), np.median(a, 1, keepdims=True), np.median(a), np.ptp(a, 0), np.sum(a, initial=2)
np.nansum(nans, 0), np.nanmean(nans, 1), np.nanmax(nans, 0), np.nanmin(nans)
(*np.array_split(a, 3, 1), *np.split(a, [1, 9]), np.column_stack([a[:, 0], a]), np.flatnonzero(a))
np.searchsorted(a[0, :1].astype("f4") / 7, 3 / 7), np.isin(a.astype("f4") / 7, 3 / 7), np.argsort(a[0, 0])
np.linalg.eigvals(a.T @ a)[:1], np.linalg.pinv(np.diag(a[0, :2] * [1, 1e-8]).astype("f4"))
np.searchsorted(a[0], a, sorter=np.argsort(a[0])), np.linalg.outer(a[0], a[1])
tuple(np.searchsorted(a[0].argsort().argsort()[:1], n) for n in (-(2**70), 1, 2**63))
np.linalg.vector_norm(a, ord=None), np.linalg.matrix_norm(a, ord=None)
np.linalg.qr(a, "r"), np.linalg.matrix_rank(a, 9.0)
a.astype("f4", order="K", casting="same_kind"), a.reshape(5, 4, order="C"), np.sort(a, order=None)
np.linalg.solve(a[:, :4], a[:, 4]), np.linalg.svd(a).S, np.linalg.matrix_power(a[:, :4], -3)
""".strip().splitlines()


@pytest.mark.parametrize("call", CALLS)
def test_numpys_functions(call):
    expected = eval(call, {"np": np, "HOST": HOST, "a": HOST, "nans": WITH_NANS})
    ours = {"np": np, "HOST": HOST, "a": xp.asarray(HOST), "nans": xp.asarray(WITH_NANS)}
    assert_same(eval(call, ours), expected, 1e-12)


@pytest.mark.parametrize(
    "call",
    [
        "np.arange(2, 9, 3), np.linspace(1, 2, 7), np.linspace(0, 9, 4, False, dtype=int)",
        "np.eye(2, 3, 1), np.ones((2, 0)), np.full((2, 3), [1, 2, 3]), np.zeros(())",
        "np.arange(2, 9, 3, dtype=complex)",
        "np.asarray([[1, 2], [3, 4]]), np.asarray(2.5), np.asarray([]), np.asarray([HOST, HOST]), "
        "np.asarray(HOST.T)",
        "np.asarray([np.ones(2), np.zeros(2)], 'f4'), np.asarray(pd.DataFrame(HOST))",
    ],
)
def test_creation(call):
    assert_same(*(eval(call, {"np": each, "pd": pd, "HOST": HOST}) for each in (xp, np)), 1e-15)


@pytest.mark.parametrize(
    ("kind", "statement"),
    [
        (ValueError, "a + a[:, :2]"),
        (ValueError, "a[0] += a"),
        (ValueError, "a[:2] = a"),
        (ValueError, "a[a > 0] = a[0, :2]"),
        (ValueError, "a.reshape(3, -1)"),
        (ValueError, "a @ a"),
        (ValueError, "a @= np.ones((5, 1))"),
        (ValueError, "a[:, :4] @= a[0, :4]"),
        (ValueError, "np.linalg.outer(a, a[0])"),
        (ValueError, "np.searchsorted(a[0], 1, sorter=[0, 1])"),
        (ValueError, "np.searchsorted(a, 1, sorter=np.arange(20))"),
        (TypeError, "np.searchsorted(a[0], 1, sorter=a[0] > 0)"),
        (ValueError, "a.sum(0, out=a)"),
        (ValueError, "np.split(a, 3)"),
        (TypeError, "a.astype(int, casting='same_kind')"),
        (ValueError, "a[:0].max(0)"),
        (ValueError, "bool(a)"),
        (ValueError, "np.broadcast_to(a, (2, 4, 5))[0:2, 0] = 1"),
        (ValueError, "np.asarray([[1, 2], [3]])"),
        (ValueError, "np.zeros((1,) * 65)"),
        (ValueError, "np.zeros((2**40, 2**40))"),
        (np.exceptions.AxisError, "a.sum(2)"),
        (np.exceptions.AxisError, "np.sort(a, -3)"),
        (IndexError, "a[4] = 1"),
        (IndexError, "a[0, 0, 0]"),
        (IndexError, "a[[0, 4]] = 1"),
        (IndexError, "a[0, np.asarray([1, -6])] = 1"),
        (IndexError, "a[1.0]"),
        (IndexError, "a[a[0] > 0]"),
        (TypeError, "a += 1j"),
        (TypeError, "a & a"),
        (TypeError, "float(a[0])"),
        (np.linalg.LinAlgError, "np.linalg.inv(np.zeros((2, 2)))"),
    ],
)
def test_errors_have_numpys_class_and_change_nothing(kind, statement):
    with pytest.raises(kind):
        exec(statement, {"np": np, "a": HOST.copy()})
    a = xp.asarray(HOST)
    with pytest.raises(kind) as caught:
        exec(statement, {"np": xp, "a": a})
    assert isinstance(caught.value, pc.Error)
    assert_same(a, HOST)


def test_what_numpy_has_and_we_lack_is_refused():
    a = xp.asarray(HOST)
    for attempt in (
        np.fft.fft,
        np.gradient,
        lambda a: np.sum(a, where=HOST > 0),
        lambda a: np.add.at(a, 0, 1),
    ):
        with pytest.raises(TypeError, match="Array"):
            attempt(a)
    with pytest.raises(TypeError, match="cannot compare"):
        a == "text"  # noqa: B015


def test_numpys_keywords_are_obeyed_or_refused():
    a = xp.asarray(HOST)
    assert np.can_cast(a, "f4", casting="same_kind")
    assert_same(np.sum(xp.full(4, 6e4, "f2"), out=xp.zeros((), "f4")), np.float32(24e4))
    with pytest.raises(TypeError, match="order"):
        np.ravel(a.T, order="K")
    with pytest.raises(ValueError, match="one number"):
        np.linspace(a[0], a[1], 5)


def test_what_is_a_view_in_numpy_is_one_here():
    z, records = xp.asarray([1 + 2j]), xp.zeros(2, [("x", "f8"), ("y", "f8")])
    np.real(z)[0], np.imag(z)[0], records[1]["y"] = 3, 4, 5
    assert (z.tolist(), records.tolist()) == ([3 + 4j], [(0, 0), (0, 5)])


def test_the_error_policy():
    a = xp.asarray(HOST)
    with pc.error_policy("code"):
        assert pc.status(xp.sum(xp.exp(xp.reshape(a, 7)))) == pc.Status.INVALID_VALUE
        assert pc.status(a.get(9))
        assert pc.status(a.sum(axis=3))


def test_operands_of_every_kind(queue):
    a, theirs = xp.asarray(HOST), cl_array.to_device(queue.to_pyopencl(), HOST)
    v = pc.asvector(HOST[0])
    assert_same(HOST + (v + a) + theirs + HOST[0].tolist() + pd.Series(HOST[0]), 3 * HOST + 3 * HOST[0])
    host = HOST.copy()
    host += a
    np.testing.assert_array_equal(host, 2 * HOST)
    v += a[0]
    np.testing.assert_array_equal(v.to_numpy(), 2 * HOST[0])
    assert_same(np.add(a, 1, out=a, where=HOST > 0), HOST + (HOST > 0))


def test_memory_is_shared(queue):
    theirs = cl_array.to_device(queue.to_pyopencl(), HOST)
    a = xp.asarray(theirs.T[::2])
    assert_same(a, HOST.T[::2])
    back = a.to_pyopencl()
    assert (back.base_data, back.shape, back.strides) == (theirs.base_data, a.shape, a.strides)

    class Producer:
        __dlpack__, __dlpack_device__ = a.__dlpack__, a.__dlpack_device__

    xp.from_dlpack(Producer())[1] = 77
    pc.fill(pc.asvector(a[0]), 66)
    np.testing.assert_array_equal(theirs.get()[:, ::2], np.c_[[66] * 4, [77] * 4, HOST[:, 4]])
    np.testing.assert_array_equal(np.from_dlpack(a, device="cpu"), a.to_numpy())
    assert_same(xp.from_dlpack(HOST), HOST)


def test_dlpack_copies_to_another_context_only_if_allowed(fresh_queue):
    a = xp.asarray(HOST)
    with pytest.raises(BufferError, match="another context"):
        xp.from_dlpack(a, device=fresh_queue, copy=False)
    assert_same(xp.from_dlpack(a, device=fresh_queue), HOST)


def test_fields_of_packed_structs():
    host = np.zeros((2, 3), [("tag", "u1"), ("x", "f4")])
    host["x"] = HOST[:2, :3]
    a = xp.asarray(host)
    a["x"][:, 1:] += 1
    host["x"][:, 1:] += 1
    assert_same(a["x"][[1, 0]], host["x"][[1, 0]])


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))])
def test_copies_and_pickles(clone):
    a = xp.asarray(HOST).T
    other = clone(a)
    a[...] = 0
    assert_same(other, HOST.T)


def test_python_values_and_text():
    a = xp.asarray(HOST)
    assert (a.item(7), a.item(1, 2), float(a[1, 2]), f"{a[1, 2]:.1f}") == (
        *[HOST[1, 2]] * 3,
        f"{HOST[1, 2]:.1f}",
    )
    assert [row.tolist() for row in a] == HOST.tolist()
    assert repr(xp.asarray([1, 2])) == "Array([1, 2], shape=(2,), dtype=int64)"
    large = np.arange(3000).reshape(3, 1000)
    assert str(xp.asarray(large)) == str(large)


def test_inspection(queue):
    info = xp.__array_namespace_info__()
    assert xp.asarray(1).__array_namespace__() is xp
    assert info.default_device() == xp.asarray(1).device == queue in info.devices()
    assert set(info.dtypes(kind="complex floating")) == {"complex64", "complex128"}
    assert all(getattr(xp, name) is not None or name == "newaxis" for name in xp.__all__)


def test_complex_infinities_and_nans():
    names = ["exp", "sinh", "cosh", "tanh", "arcsin", "arccos", "arctanh", "arccosh"]
    parts = np.array([0, 1e-25, 0.5, 1, -2, np.inf, -np.inf, np.nan], np.float32)
    host = np.stack(np.meshgrid(parts, parts), -1).view(np.complex64)
    for ufunc in [getattr(np, name) for name in names]:
        with np.errstate(all="ignore"):
            expected = ufunc(host).view(np.float32)
        found = ufunc(xp.asarray(host)).view(np.float32).to_numpy()
        # C leaves the sign open where the other half, or the input, is a NaN.
        is_open = np.isnan(expected[..., ::-1]) | np.isnan(host)
        found, expected = (np.where(is_open, abs(each), each) for each in (found, expected))
        np.testing.assert_allclose(found, expected, 1e-5, 1e-6, err_msg=ufunc.__name__)
