"""A command that fails spoils all that is computed from its output, until that is overwritten."""

import numpy as np
import pytest

import pycompute as pc
from tests.opencl.support import held
from tests.support import assert_same


@pytest.fixture
def own(device):
    if "Intel" not in device.platform.name:
        pytest.skip("other drivers end the process, or lose the context, when a user event fails")
    return pc.Queue(pc.Context(device))


@pytest.fixture(params=["before", "after"])
def spoilt(request, own):
    """Makes a call that waits for an event, which fails before or after the call is enqueued."""

    def call(algorithm, *args, **options):
        gate = pc.UserEvent(own.context)
        if request.param == "before":
            gate.set_status(-5)
        result = algorithm(*args, **options, wait_for=gate)
        if request.param == "after":
            gate.set_status(-5)
        return result

    return call


def test_every_read_of_what_follows_is_an_error(own, spoilt):
    x = pc.arange(5, on=own)
    first = spoilt(pc.transform, x, lambda a: a + 1)
    second, copied = pc.transform(first, lambda a: a * 2) + 1, pc.empty(5, "i8", on=own)
    own.copy(second, copied)
    host = np.zeros(5, "i8")
    for read in (
        second.to_numpy,
        second.to_numpy,
        copied.to_numpy,
        lambda: pc.reduce(second, on=pc.Queue(own.context)),
        lambda: pc.submit(pc.reduce, second).result(),
        lambda: pc.copy(second, out=host),
        lambda: own.read(second, host.copy()),
        lambda: own.map(second),
        lambda: pc.count_if(x, lambda i: second[i] > 0),
    ):
        with pytest.raises(pc.Error):
            read()
    assert not host.any()
    assert_same(x, np.arange(5))
    with pytest.raises(pc.Error):
        pc.fill(second[:2], 1).to_numpy()
    assert_same(pc.fill(second, 1), np.ones(5, "i8"))


def test_memory_that_was_changed_in_place_reports_once(own, spoilt):
    x = pc.asvector([3, 1, 2], on=own)
    spoilt(pc.sort, x)
    with pytest.raises(pc.Error):
        x.to_numpy()
    assert sorted(x) == [1, 2, 3]


def test_the_event_of_a_failed_call_spoils_what_waits_for_it(own):
    x = pc.arange(5, on=own)
    gate = pc.UserEvent(own.context)
    failed = pc.copy(x, wait_for=gate).event
    gate.set_status(-5)
    with pytest.raises(pc.Error):
        failed.wait()
    with pytest.raises(pc.Error):
        pc.copy(x, wait_for=failed).to_numpy()


def test_a_long_chain_of_waits_that_succeed_leaves_nothing_behind(queue):
    x = pc.zeros(4, "i8")
    with held(queue) as gate:
        for _ in range(500):
            pc.transform(x, lambda a: a + 1, out=x, wait_for=gate)
    assert_same(x, np.full(4, 500))
    assert x._regions[0].storage.hazard is None
