"""A work-item's fault belongs to its call, and reaches whoever reads what that call has spoilt."""

import gc
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pycompute as pc
from tests.opencl.support import held
from tests.support import assert_same

N = 8
TABLE = np.arange(N) * 10
GOOD, BAD = np.arange(N)[::-1].copy(), np.array([0, 1, 2, N, 4, 5, 6, 7])


class Lookups:
    def __init__(self, queue):
        self.queue = queue
        self.table, self.good, self.bad = (pc.asvector(each, on=queue) for each in (TABLE, GOOD, BAD))
        table = self.table
        self.look_up = lambda i: table[i]

    def spoilt(self, **options):
        return pc.transform(self.bad, self.look_up, **options)

    def clean(self, **options):
        return pc.transform(self.good, self.look_up, **options)


@pytest.fixture(params=["in order", "out of order", "profiled"])
def data(request, context, device):
    if request.param == "out of order" and not device.supports("out_of_order"):
        pytest.skip("the device has no out-of-order queues")
    lookups = Lookups(pc.Queue(context, out_of_order=request.param == "out of order"))
    if request.param == "profiled":
        with pc.profile():
            yield lookups
    else:
        yield lookups


@pytest.fixture
def plain(context):
    return Lookups(pc.Queue(context))


def faults(match="transform: .*out of range"):
    return pytest.raises(IndexError, match=match)


def through_rectangle(x):
    copied = pc.empty(N, x.dtype, on=x.queue)
    x.queue.copy_rect(x, copied, (N,), x.dtype, source_shape=(N,), target_shape=(N,))
    return copied.to_numpy()


READS = {
    "to_numpy": lambda x: x.to_numpy(),
    "item": lambda x: x[0],
    "iteration": list,
    "repr": repr,
    "strided": lambda x: x[::2].to_numpy(),
    "read": lambda x: x.queue.read(x, np.empty(N, x.dtype)),
    "read_rect": lambda x: x.queue.read_rect(x, np.empty(N, x.dtype), (N,)),
    "copy_rect": through_rectangle,
    "map": lambda x: x.queue.map(x),
    "pickle": pickle.dumps,
    "DLPack": lambda x: x.__dlpack__(),
    "DLPack to the host": lambda x: x.__dlpack__(dl_device=(1, 0)),
    "Arrow": lambda x: pytest.importorskip("pyarrow").array(x),
    "asarray": np.asarray,
    "scalar": pc.reduce,
    "host output": lambda x: pc.copy(x, out=np.empty(N, x.dtype)),
    "derived": lambda x: (pc.copy(x) + x).to_numpy(),
    "other queue": lambda x: pc.copy(x, on=pc.Queue(x.queue.context)).to_numpy(),
    "future": lambda x: pc.submit(pc.reduce, x).result(),
    "grown": lambda x: (x.reserve(x.capacity + N), x.to_numpy()),
}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_every_read_of_a_new_result_reports_until_it_is_overwritten(data, read):
    x = data.spoilt()
    for _ in range(3):
        with faults() as caught:
            read(x)
    assert isinstance(caught.value, pc.Error)
    assert caught.value.call == "transform"
    data.queue.finish()  # the fault has been seen
    assert_same(data.clean(out=x), TABLE[GOOD])


def test_the_message_names_the_line(plain):
    with faults(f"line {plain.look_up.__code__.co_firstlineno}|:{plain.look_up.__code__.co_firstlineno}"):
        plain.spoilt().to_numpy()


def test_a_partial_write_leaves_the_fault_and_an_upload_ends_it(data):
    x = data.spoilt()
    data.queue.write(x[:2], TABLE[:2])
    with faults():
        x.to_numpy()
    data.queue.write(x, TABLE)
    assert_same(x, TABLE)


def test_memory_changed_in_place_reports_once(data):
    derived = pc.copy(pc.transform(data.bad, data.look_up, out=data.bad))
    with faults():
        data.bad.to_numpy()
    assert data.bad[2] == 20
    for _ in range(2):
        with faults():
            derived.to_numpy()


@pytest.mark.parametrize("n", [N, 1 << 14])
def test_a_call_on_host_data_reports_at_once(plain, n):
    with faults():
        pc.transform(np.resize(BAD, n), lambda i: TABLE[i], on=plain.queue)
    with faults():
        pc.transform(np.resize(BAD, n), plain.look_up, out=np.empty(n, np.int64))
    plain.queue.finish()


@pytest.mark.parametrize("target", ["host", "auto", "group"])
def test_other_targets_report_at_once(device, target):
    on = pc.DeviceGroup([device]) if target == "group" else target
    with faults("out of range"):
        pc.transform(BAD, lambda i: TABLE[i], on=on)
    assert_same(pc.transform(GOOD, lambda i: TABLE[i], on=on), TABLE[GOOD])


def test_finish_reports_once_what_nobody_has_seen(data):
    x = data.spoilt()
    pc.reduce(pc.views.permutation(data.table, data.bad), result=pc.empty(1, np.int64, on=data.queue))
    with faults("transform: .*; later, reduce: "):
        data.queue.finish()
    data.queue.finish()
    with faults():
        x.to_numpy()
    assert_same(data.clean(), TABLE[GOOD])


def test_finish_reports_the_last_of_many_when_the_others_were_seen(plain):
    results = [plain.spoilt() for _ in range(40)]
    plain.queue.marker().wait()
    plain.clean()
    for x in results[:-1]:
        with faults():
            x.to_numpy()
    with faults():
        plain.queue.finish()


def test_finish_reports_after_a_launch_whose_event_was_released(plain, set_kernel):
    with held(plain.queue) as gate, pc.profile():
        set_kernel(plain.queue, 1, None, pc.Buffer(plain.queue.context, 8), 1, wait_for=gate).release()
    plain.spoilt()
    with faults():
        plain.queue.finish()


def test_policies(plain):
    with pc.error_policy("code"):
        x = plain.spoilt()
        assert not pc.status(x)
        assert isinstance(x.to_numpy().error, IndexError)
        assert pc.status(pc.reduce(x)) == pc.Status.INVALID_VALUE
        plain.spoilt()
        assert pc.status(plain.queue.finish())
    with pc.error_policy(lambda error: error.call):
        assert x.get(0) == "transform"


def test_a_future_holds_its_own_fault_alone(data):
    for _ in range(20):
        spoilt, clean = (pc.submit(pc.transform, each, data.look_up) for each in (data.bad, data.good))
        assert_same(clean.result(), TABLE[GOOD])
        assert isinstance(spoilt.exception(timeout=60), IndexError)
        assert pc.submit(pc.reduce, data.table).result() == TABLE.sum()
    data.queue.finish()


def test_faults_name_a_call_that_users_know(plain):
    view, target = pc.views.permutation(plain.table, plain.bad), pc.zeros(N, np.int64, on=plain.queue)

    def assign():
        target[:] = view
        return target

    for name, call in [
        ("np.add", lambda: view + 1),
        ("np.divmod", lambda: divmod(view, 2)[0]),
        ("the in operator", lambda: -1 in view),
        ("copy", lambda: view),
        ("copy", assign),
    ]:
        with faults(f"^{name}: "):
            np.asarray(call())


@pytest.mark.parametrize("route", ["direct", "submitted"])
def test_faults_name_the_algorithm_and_not_its_step(plain, route):
    view, rows = pc.views.permutation(plain.table, plain.bad), plain.bad.reshape((2, -1))
    for algorithm, args, options in [
        (pc.group_count, (view,), {}),
        (pc.join, (plain.good, view), {}),
        (pc.repeat, (view, 2), {}),
        (pc.max_element, (rows,), {"axis": 1, "key": plain.look_up}),
    ]:
        call = algorithm if route == "direct" else lambda *a, **k: pc.submit(algorithm, *a, **k).result()  # noqa: B023
        with faults(f"^{algorithm.__name__}: ") as caught:
            np.asarray(call(*args, **options))
        assert caught.value.call == algorithm.__name__
        plain.queue.finish()
    with faults("^copy: "):  # `repeat` has run this plan too
        pc.copy(view).to_numpy()


def test_a_recorded_call_along_an_axis_keeps_its_name(plain):
    with pc.Graph(plain.queue) as graph:
        places = pc.max_element(plain.bad.reshape((2, -1)), axis=1, key=plain.look_up)
    graph.run()
    with faults("^max_element: "):
        places.to_numpy()


def test_each_run_of_a_graph_has_its_own_fault(data):
    indices, out = pc.copy(data.good), pc.zeros(N, np.int64, on=data.queue)
    with pc.Graph(data.queue) as graph:
        looked_up = pc.transform(indices, data.look_up)
        pc.copy(looked_up + pc.copy(looked_up), out=out)
    for is_read in (True, False, True):
        pc.copy(data.bad, out=indices)
        graph.run()
        for x in (out, out, looked_up) if is_read else ():
            with faults():
                x.to_numpy()
        pc.copy(data.good, out=indices)
        graph.run()
        assert_same(out, 2 * TABLE[GOOD])
        assert_same(looked_up, TABLE[GOOD])
        if not is_read:
            with faults():
                data.queue.finish()
    data.queue.finish()


def test_a_fault_outlasts_a_graphs_later_sections(plain):
    out, other = (pc.zeros(N, np.int64, on=plain.queue) for _ in range(2))
    with pc.Graph(plain.queue) as empty:
        pass
    with pc.Graph(plain.queue) as graph:
        plain.spoilt(out=out)
        empty.run()
        plain.clean(out=other)
    graph.run()
    assert_same(other, TABLE[GOOD])
    with faults():
        out.to_numpy()


def test_recording_neither_clears_a_fault_nor_passes_it_on(plain):
    x, y = plain.spoilt(), pc.copy(plain.table)
    with pc.Graph(plain.queue) as graph:
        pc.copy(x, out=y)
        plain.clean(out=x)
    assert_same(y, TABLE)
    with faults():
        x.to_numpy()
    graph.run()
    with faults():
        y.to_numpy()


def test_threads_get_their_own_faults(plain):
    def work(number):
        for turn in range(100):
            if (number + turn) % 3:
                assert_same(plain.clean(), TABLE[GOOD])
                continue
            with faults():
                pc.copy(plain.spoilt()).to_numpy()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
    plain.queue.finish()


def test_no_call_blocks(data):
    other = pc.Queue(data.queue.context)
    with pc.Graph(data.queue) as graph:
        data.spoilt()
    with held(data.queue) as gate:
        results = [pc.copy(data.spoilt(), on=other) for _ in range(20)]
        future, event = pc.submit(pc.transform, data.bad, data.look_up), graph.run()
        assert not (gate.done or future.done() or event.done)
    with faults():
        results[-1].to_numpy()
    with faults():
        data.queue.finish()


def test_a_call_that_cannot_fault_pays_nothing(plain):
    x = plain.clean()
    plain.queue.finish()
    with held(plain.queue):
        y = pc.copy(x)
        assert not plain.queue._hazards
        assert y._regions[0].storage.hazard is None


def test_a_clean_call_runs_no_python_and_reuses_its_word(plain):
    for _ in range(3):
        plain.clean().event.wait()
        plain.queue.finish()
    spare, files = len(plain.queue._fault_words), set()
    gc.collect()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        plain.clean()
    finally:
        sys.setprofile(None)
    plain.queue.finish()
    assert len(plain.queue._fault_words) == spare
    assert not [name for name in files if name.endswith(("hazards.py", "memory/faults.py", "builder.py"))]


def test_a_long_chain_leaves_only_what_is_pending(plain):
    x = pc.copy(plain.good)
    table = pc.copy(plain.good)
    for turn in range(2000):
        pc.transform(x, lambda i: table[i], out=x)
        if turn % 50 == 0:
            plain.queue.marker().wait()
    assert len(plain.queue._hazards) <= 51
    assert_same(x, GOOD)
