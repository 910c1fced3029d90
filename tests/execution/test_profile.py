import json
import threading
import time
import uuid

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pycompute as pc
from pycompute.errors.user_calls import observers

N = 100_000
X = np.arange(N, dtype=np.int32)[::-1].copy()
SOURCE = "kernel void add(global int *x, int a) { x[get_global_id(0)] += a; }"


def rows_of(profile):
    return {row.name: row for row in profile.rows}


def spans_of(profile, path):
    profile.save(path)
    return [event for event in json.loads(path.read_text())["traceEvents"] if event["ph"] == "X"]


@pytest.mark.parametrize("kind", ["default", "profiling", "out_of_order"])
def test_calls_bytes_and_time(queue, kind):
    if kind == "out_of_order" and not queue.device.supports(kind):
        pytest.skip("the device has no out-of-order queues")
    if kind != "default":
        queue = pc.Queue(queue.context, **{kind: True})
    start = time.perf_counter()
    with pc.profile() as profile:
        x = pc.asvector(X, on=queue)
        for _ in range(3):
            y = pc.transform(x[:1000], lambda v: v + 1)
        pc.sort(x)
        total = pc.reduce(x)
        result = y.to_numpy()
    rows, elapsed = rows_of(profile), time.perf_counter() - start
    assert_array_equal(result, X[:1000] + 1)
    assert_array_equal(x, np.sort(X))
    assert total == X.sum()
    assert {name: (row.calls, row.nbytes) for name, row in rows_of(profile).items()} == {
        "asvector": (1, X.nbytes),
        "transform": (3, 3 * 8000),
        "sort": (1, X.nbytes),
        "reduce": (1, X.nbytes),
        "Vector.to_numpy": (1, 4000),
    }
    assert 0 < rows["sort"].seconds <= sum(row.seconds for row in rows.values()) < elapsed
    lines = str(profile).splitlines()
    assert [line.split()[0] for line in lines] == ["call", *rows, "total"]
    assert not observers


def test_a_host_array_is_counted_once():
    with pc.profile() as profile:
        pc.reduce(X)
        pc.sort(X.copy())
    assert [rows_of(profile)[name].nbytes for name in ("reduce", "sort")] == [X.nbytes, X.nbytes]


def test_users_kernels_builds_and_threads(context, tmp_path):
    queue, buffer = pc.Queue(context, profiling=True), pc.Buffer(context, 400)
    with pc.profile() as outer:
        add = pc.Program(context, f"// {uuid.uuid4()}\n{SOURCE}").build().kernel("add")
        with pc.profile() as inner:
            events = [add(queue, 100, None, buffer, 1) for _ in range(300)]
        thread = threading.Thread(target=add.bind(queue, 100, None, buffer, pc.ARG), args=(1,))
        thread.start()
        thread.join()
    (row,) = inner.rows
    assert (row.name, row.calls, row.commands, row.nbytes) == ("add", 300, 300, 300 * 400)
    assert row.seconds == pytest.approx(sum(event.duration for event in events))
    rows = rows_of(outer)
    assert (rows["add"].calls, rows["add"].nbytes, rows["Program.build"].builds) == (301, 301 * 400, 1)
    spans = spans_of(outer, tmp_path / "trace.json")
    assert [span["name"] for span in spans] == ["Program.build: build"] + 301 * ["add"]
    assert all(span["ts"] >= 0 and span["dur"] >= 0 for span in spans)


def test_commands_keep_their_place_in_the_queue(context):
    queue, host = pc.Queue(context), np.zeros(100, np.int32)
    add, buffer = pc.Program(context, SOURCE).build().kernel("add"), pc.Buffer(context, 400)
    add(queue, 100, None, buffer, 0).wait()
    gate = pc.UserEvent(context)
    queue.fill(buffer, np.int32(5), wait_for=gate)
    with pc.profile() as profile:
        event = add(queue, 100, None, buffer, 2)
    after = queue.marker()
    held = not (event.done or after.done)
    gate.complete()
    queue.read(buffer, host)
    assert held
    assert (host == 7).all()
    assert profile.rows[0].commands == 1


def test_a_graph_is_timed_when_it_runs(tmp_path):
    x = pc.asvector(X)
    pc.transform(x, lambda v: v + 1, out=x)
    with pc.profile() as profile:
        with pc.Graph() as graph:
            pc.transform(x, lambda v: v + 1, out=x)
            pc.transform(x, lambda v: v + 1, out=x)
        graph.run()
    assert_array_equal(x, X + 3)
    assert [(row.name, row.calls, row.commands) for row in profile.rows] == [("Graph.run", 1, 2)]
    assert all("transform" in span["name"] for span in spans_of(profile, tmp_path / "trace.json"))


def test_names_stay_text_in_the_trace(context, queue, tmp_path):
    add = pc.Program(context, SOURCE).build().kernel("add")
    add._name = name = 'é"},\\\n<b>'  # no compiler would accept it
    with pc.profile() as profile:
        add(queue, 1, None, pc.Buffer(context, 4), np.int32(1))
    assert [span["name"] for span in spans_of(profile, tmp_path / 'a "trace".json')] == [name]


def test_misuse(tmp_path):
    with pc.profile() as profile:
        pass
    assert profile.rows == spans_of(profile, tmp_path / "trace.json") == []
    with pytest.raises(pc.Error, match="once"), profile:
        pass
    with pc.error_policy("code"):
        assert pc.status(profile.save(tmp_path / "missing" / "trace.json"))


def test_a_call_on_a_target_is_one_call_under_its_own_name(queue):
    group = pc.DeviceGroup([queue] * 2)
    with pc.profile() as p:
        assert pc.reduce(X, on=group) == X.sum()
        pc.copy(group.shard(X))
        pc.fill(pc.empty(1, np.int32), 0, on="auto")
    calls = {row.name: row.calls for row in p.rows}
    assert calls == {"reduce": 1, "DeviceGroup.shard": 1, "copy": 1, "fill": 1}
