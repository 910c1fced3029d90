"""Arrays where there is no float64. On a device that has it, it is hidden."""

import numpy as np
import pytest

import pycompute.array as xp
from tests.array.support import assert_same, numbers


@pytest.fixture(autouse=True)
def _lacking(monkeypatch, queue):
    monkeypatch.setattr(queue.device, "_extensions", queue.device._extensions - {"cl_khr_fp64"})
    monkeypatch.setattr(queue._state, "modules", {})


def test_defaults_are_single(rng):
    host = numbers(rng, (9, 14))
    ours = xp.asarray(host)
    assert {each.dtype for each in (xp.asarray([0.5]), xp.zeros(1), xp.linspace(0, 1, 3))} == {np.dtype("f4")}
    assert xp.__array_namespace_info__().default_dtypes()["complex floating"] == np.complex64
    expected = (host[1:, ::2] / 3 - host.mean(1)[1:, None]).std(0)
    assert_same((ours[1:, ::2] / 3 - ours.mean(1)[1:, None]).std(0), expected.astype(np.float32), 1e-5)


def test_an_array_cannot_be_cast_to_what_its_device_lacks():
    array = xp.empty(1, xp.float32)
    assert xp.can_cast(array.dtype, xp.float64) and xp.can_cast(array, xp.complex64)
    assert not (xp.can_cast(array, xp.float64) or xp.can_cast(array, xp.complex128))


def test_strided_stores(rng):
    host = numbers(rng, (9, 14))
    ours = xp.asarray(host)
    for each in (host, ours):
        each[1:, 2:] = each[:-1, :-2] * each[0, 2:]
        each[[0, 3, 0], 1:4] = each[5:8, :3]
    assert_same(ours, host)
