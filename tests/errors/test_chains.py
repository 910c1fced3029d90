"""Each result can be passed on, and the last one checked."""

import numpy as np
import pytest

import pycompute as pc
import pycompute.array as xp
from tests.opencl.support import held, refused

DATA = {
    "vector": lambda v: v,
    "slice": lambda v: v[::2],
    "view": lambda v: pc.views.zip(v, v),
    "array": lambda v: v.reshape(2, 2),
    "expression": lambda v: xp.asarray(v) + 1,
    "pair": lambda v: (v, v[:0]),
    "list of pairs": lambda v: [None, (v, v)],
}


@pytest.fixture
def failure():
    with pc.error_policy("code"):
        made = pc.empty(-1, np.int32)
        yield made
    assert pc.status(made)


@pytest.mark.parametrize("kind", DATA)
def test_data_in_wait_for_is_its_last_write(queue, set_kernel, kind):
    other = pc.Queue(queue.context)
    v, w = pc.zeros(4, np.int32, on=other), pc.zeros(4, np.int32)
    with held(other):
        pc.fill(v, 7)
        data = DATA[kind](v)
        events = [queue.marker(wait_for=data), set_kernel(queue, 4, None, w, 2, wait_for=data)]
        results = [pc.copy(w, wait_for=data) for _ in range(3)]
        assert not any(event.done for event in (*events, results[-1].event))
    assert pc.wait(data) is data
    assert [(type(each), each.to_numpy().tolist()) for each in results] == [(pc.Vector, [2] * 4)] * 3


def test_data_in_wait_for_is_no_operand(queue):
    v = pc.zeros(4, np.int32, on=pc.Queue(queue.context))
    assert type(pc.copy(np.int32([1]), wait_for=v)) is np.ndarray
    assert pc.copy(pc.views.counting(4, dtype=np.int32), wait_for=v).queue == queue
    assert pc.submit(pc.copy, v, wait_for=v).result().size == 4
    assert pc.wait(pc.containers.String("ab")) == "ab"
    refused(TypeError, "NumPy", lambda: queue.marker(wait_for=np.zeros(3)))
    refused(TypeError, "Event", lambda: pc.wait("v"))
    elsewhere = pc.zeros(1, np.int32, on=pc.Context(queue.device))
    refused(ValueError, "another context", lambda: queue.marker(wait_for=elsewhere))


def test_twins_of_properties_and_of_indexing():
    v = pc.asvector(np.int32([1, 2]))
    for data in (v, xp.asarray(v)):
        assert isinstance(data.get_info("event"), pc.Event)
        assert data.get_info("nbytes") == 8
        refused(ValueError, "it has .*event", lambda: data.get_info("to_numpy"))  # noqa: B023
    assert pc.get((v, 3), 0) is v and pc.get((v, 3), -1) == 3
    refused(IndexError, "2 results", lambda: pc.get((v, v), 2))
    refused(TypeError, "tuple", lambda: pc.get(v, 0))
    refused(TypeError, "integer", lambda: pc.get((v, v), "0"))


def test_a_failure_reaches_the_end_of_a_chain(queue, failure):
    values = pc.get(pc.run_length_encode(failure), 1)
    assert queue.marker(wait_for=values.get_info("event")) is failure
    assert pc.wait(values).get_info("buffer").get_info("int_ptr") is failure


def test_a_failure_is_no_callback(queue, failure):
    assert queue.marker().add_callback(failure) is failure
    assert pc.submit(pc.copy, pc.zeros(4, np.int32)).add_done_callback(failure) is failure


def test_wait_reports_a_device_fault():
    table = pc.asvector([10, 20, 30])
    found = pc.transform(pc.asvector([0, 7]), lambda i: table[i])
    refused(IndexError, "transform", lambda: pc.wait(found))
    refused(IndexError, "transform", lambda: pc.wait((table, xp.asarray(found))))
    found.queue.finish()


@pytest.mark.parametrize("kind", ["vector", "array", "list of pairs", "future"])
def test_wait_for_passes_a_device_fault_on(queue, set_kernel, kind):
    other = pc.Queue(queue.context)
    table, w = pc.asvector([10, 20, 30], on=other), pc.zeros(4, np.int32)

    def looked_up(index):
        arguments = pc.asvector([0, 1, 2, index], on=other), lambda i: table[i]
        return (
            pc.submit(pc.transform, *arguments) if kind == "future" else DATA[kind](pc.transform(*arguments))
        )

    def after(command):
        target = pc.zeros(4, np.int32)
        command(target)
        return target.to_numpy()

    calls = [
        lambda data: pc.copy(w, wait_for=data).to_numpy(),
        lambda data: pc.copy(np.zeros(4, np.int32), wait_for=data),
        lambda data: pc.reduce(w, wait_for=data),
        lambda data: pc.reduce(np.zeros(4, np.int32), on="host", wait_for=data),
        lambda data: pc.wait(pc.submit(pc.copy, w, wait_for=data)),
        lambda data: after(lambda target: set_kernel(queue, 4, None, target, 2, wait_for=data)),
        lambda data: after(lambda target: queue.fill(target, 0, wait_for=data)),
        lambda data: after(lambda target: queue.copy(w, target, wait_for=data)),
    ]
    for call in calls * 2:  # a call that is repeated takes the path in C
        bad = looked_up(7)
        refused(IndexError, "transform", lambda: call(bad))  # noqa: B023
        call(looked_up(1))
    assert w.to_numpy().tolist() == [0] * 4
    other.finish()


def test_an_unknown_codec_is_a_code():
    text = pc.containers.String(b"\xff")
    refused(LookupError, "encoding", lambda: text.decode("x"))
    refused(LookupError, "handler", lambda: text.decode(errors="x"))
