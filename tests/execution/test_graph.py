import gc
import threading
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pycompute as pc

N = 1000
X = np.arange(N, dtype=np.int32)[::-1].copy()
SOURCE = "kernel void add(global int *x, int a) { x[get_global_id(0)] += a; }"


def plus(a):
    return lambda x: x + a


def ints(data, on=None):
    return pc.asvector(np.array(data, np.int32), on=on)


def adder(vector, a):
    with pc.Graph(vector.queue) as graph:
        pc.transform(vector, plus(a), out=vector)
    return graph


@pytest.fixture(scope="module")
def add(context):
    return pc.Program(context, SOURCE).build().kernel("add")


@pytest.fixture(params=["in order", "out of order"])
def any_queue(request, queue):
    if request.param == "in order":
        return queue
    if not queue.device.supports("out_of_order"):
        pytest.skip("the device has no out-of-order queues")
    return pc.Queue(queue.context, out_of_order=True)


def test_recording_runs_nothing_and_each_run_reads_the_vectors_afresh(any_queue, rng):
    x, total = ints(X, any_queue), pc.asvector(np.array([-1]), on=any_queue)
    a = 5
    with pc.Graph(any_queue) as graph:
        shifted = pc.transform(x, lambda v: v + a)
        pc.sort(shifted)
        sums = pc.inclusive_scan(shifted)
        pc.reduce(sums, result=total)
    a = 1000
    assert total[0] == -1
    for _ in range(3):
        data = rng.integers(0, 99, N, np.int32)
        any_queue.write(x, data)
        assert isinstance(graph.run(), pc.Event)
        assert_array_equal(sums, np.sort(data + 5).cumsum())
        assert total[0] == np.sort(data + 5).cumsum().sum()


def test_every_strategy_clears_its_state_at_each_run(strategy, rng):
    x, length = pc.empty(20_000, np.int32), pc.empty(1, np.int64)
    with pc.Graph() as graph:
        kept = pc.copy_if(x, lambda v: v > 50, result=length)
    for _ in range(2):
        data = rng.integers(0, 99, len(x), np.int32)
        x.queue.write(x, data)
        graph.run()
        assert_array_equal(kept[: length[0]], data[data > 50])


def test_transfers_and_each_kind_of_launch(any_queue, add):
    queue, source, target = any_queue, X.copy(), np.zeros_like(X)
    first, second = (pc.Buffer(queue.context, X.nbytes) for _ in range(2))
    step = add.bind(queue, N, None, second, pc.ARG)
    add(queue, 0, None, first, 0)
    with pc.Graph(queue) as graph:
        queue.write(first, source)
        add(queue, N, None, first, 1)
        add(queue, 0, None, first, 7)
        add(queue, (10,), (5,), first, 20, global_offset=(N - 10,))
        queue.copy(first, second)
        step(300)
        step(4000)
        queue.fill(second, np.int32(-1), 0, 8)
        queue.read_async(second, target)
    assert not target.any()
    for dropped in (step, first, second):
        dropped.release()
    for _ in range(2):
        source += 1
        graph.run().wait()
        assert_array_equal(target, np.r_[-1, -1, source[2:-10] + 4301, source[-10:] + 4321])


def test_rectangles(queue):
    first, second = (pc.Buffer(queue.context, 4 * 24) for _ in range(2))
    source, target = np.zeros((2, 3), np.int32), np.zeros((2, 3), np.int32)
    with pc.Graph(queue) as graph:
        queue.write_rect(first, source, (4, 6), (1, 2))
        queue.copy_rect(
            first, second, (2, 3), np.int32, source_shape=(4, 6), target_shape=(3, 8), source_origin=(1, 2)
        )
        queue.read_rect(second, target, (3, 8))
    source.flat = range(1, 7)
    graph.run().wait()
    assert_array_equal(target, source)


def test_images(queue):
    if not queue.device.supports("images"):
        pytest.skip("the device has no images")
    source, target = np.zeros((4, 8), np.float32), np.zeros((4, 8), np.float32)
    first, second, third = (pc.Image(queue.context, np.float32, (4, 8)) for _ in range(3))
    buffer = pc.Buffer(queue.context, source.nbytes)
    with pc.Graph(queue) as graph:
        queue.write_image(first, source)
        queue.copy_image(first, second)
        queue.copy_image(second, buffer)
        queue.copy_image(buffer, third)
        queue.read_image(third, target)
    source.flat = range(32)
    graph.run().wait()
    assert_array_equal(target, source)


def test_svm(queue, add):
    if not queue.device.supports("svm"):
        pytest.skip("the device has no SVM")
    memory, target = pc.SVM(queue.context, N, np.int32), np.zeros_like(X)
    with pc.Graph(queue) as graph:
        queue.fill(memory, np.int32(3))
        add(queue, N, None, memory, 4)
        queue.read(memory, target)
    memory.release()
    graph.run().wait()
    assert (target == 7).all()


@pytest.mark.parametrize("n", [N, 100_000])
def test_host_arrays_are_read_and_written_at_each_run(any_queue, rng, n):
    data, whole, out = np.zeros(n, np.int32), np.zeros(2 * n, np.int32), np.zeros(n, np.int32)
    with pc.Graph(any_queue) as graph:
        made = pc.transform(data, plus(1))
        uploaded = pc.asvector(data)
        pc.copy(whole[::-2], out=out)
        pc.sort(out)
    for _ in range(2):
        data[:], whole[:] = rng.integers(0, 99, n), rng.integers(0, 99, 2 * n)
        graph.run().wait()
        assert_array_equal(made, data + 1)
        assert_array_equal(uploaded, data)
        assert_array_equal(out, np.sort(whole[::-2]))


@pytest.mark.parametrize("out", [X.copy()[::-1], X.tolist(), X.astype(">i4")])
def test_host_outputs_that_need_python_are_refused(out):
    with pytest.raises(pc.Error, match="a graph"), pc.Graph():
        pc.copy(ints(X), out=out)


@pytest.mark.parametrize(
    "call",
    [
        pc.reduce,
        lambda v: pc.remove_if(v, lambda x: x > 50),
        lambda v: v[0],
        np.asarray,
        lambda v: pc.submit(pc.reduce, v).result(),
        lambda v: v.queue.map(v),
        lambda v: pc.random.default_rng(1).random(dtype=np.float32),
    ],
)
def test_a_host_read_is_an_error_and_leaves_nothing_in_the_graph(call):
    x = ints(X)
    with pc.Graph() as graph:
        with pytest.raises(pc.Error, match="result="):
            call(x)
        pc.transform(x, plus(1), out=x)
    graph.run()
    assert_array_equal(x, X + 1)


def test_a_call_on_another_queue_is_an_error(context):
    x, other = ints(X), pc.Queue(context)
    with pc.Graph(other) as graph:
        with pytest.raises(pc.Error, match="on="):
            pc.transform(x, plus(1), out=x)
        pc.transform(x, plus(2), out=x, on=other)
    graph.run()
    assert_array_equal(x, X + 2)


def test_temporaries_serve_later_calls_of_the_graph_and_nothing_else(context):
    x, pool = ints(np.arange(50_000)[::-1]), context.pool
    gc.collect()
    before = pool._in_use
    with pc.Graph() as graph:
        for _ in range(20):
            pc.sort(x)
        mine = pc.empty(len(x), np.int32)
        result = pc.transform(x, plus(1))
    assert pool._in_use - before < 6 * 4 * len(x)
    bystanders = [pc.fill(mine, 7), *(pc.full(len(x), 7, np.int32) for _ in range(8))]
    graph.run()
    assert all((np.asarray(vector) == 7).all() for vector in bystanders)
    graph.release()
    assert_array_equal(result, np.arange(len(x)) + 1)
    del bystanders, mine, result
    assert pool._in_use == before


def test_it_keeps_what_it_uses_until_it_is_dropped():
    host, x, y = X.copy(), ints(X), pc.empty(N, np.int32)
    with pc.Graph() as graph:
        pc.transform(pc.views.zip(x, host), lambda a, b: a + b, out=y)
    alive = weakref.ref(host)
    del host, x
    others = [pc.zeros(N, np.int32) for _ in range(4)]
    graph.run()
    assert_array_equal(y, 2 * X)
    del graph, others
    y.queue.finish()
    assert alive() is None


def test_a_run_follows_wait_for_and_orders_itself_with_other_queues(any_queue, context):
    x, other = ints(X, any_queue), pc.Queue(context)
    graph, before, after = adder(x, 1), pc.empty(N, np.int32, on=other), pc.empty(N, np.int32, on=other)
    pc.copy(x, out=before, on=other).to_numpy()
    for gated in ("run", "copy"):
        start, gate = x.to_numpy(), pc.UserEvent(context)
        pc.copy(x, out=before, on=other, wait_for=gate if gated == "copy" else None)
        event = graph.run(gate if gated == "run" else None)
        pc.copy(x, out=after, on=other)
        held = not event.done
        gate.complete()
        assert held
        assert_array_equal(before, start)
        assert_array_equal(after, start + 1)


def test_other_threads_use_the_queue_while_one_records(queue, add):
    x, y, seen = ints(X), ints(X), []

    def work():
        add(queue, N, None, y, 2)
        seen.append(pc.reduce(y))

    with pc.Graph(queue) as graph:
        pc.transform(x, plus(1), out=x)
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    assert seen == [(X + 2).sum()]
    threads = [threading.Thread(target=graph.repeat, args=(50,)) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert_array_equal(x, X + 150)
    assert_array_equal(y, X + 2)


def test_branch_reads_its_flag_where_it_was_recorded(any_queue):
    x, flag = ints([0], any_queue), pc.empty(1, bool, on=any_queue)
    up, down = adder(x, 10), adder(x, -100)
    with pc.Graph(any_queue) as graph:
        pc.transform(x, lambda v: v < 15, out=flag)
        graph.branch(flag, up, down)
        pc.transform(x, plus(1), out=x)
        graph.branch(flag, up)
    expected = 0
    for _ in range(5):
        graph.run()
        expected += 21 if expected < 15 else -99
        assert x[0] == expected


def test_repeat_counts_its_runs(any_queue):
    x, done = ints([0], any_queue), pc.empty(1, bool, on=any_queue)
    with pc.Graph(any_queue) as graph:
        adder(x, -1).repeat(2)
        pc.transform(x, lambda v: v < -9, out=done)
    assert (graph.repeat(0), graph.repeat(2, until=done), x[0]) == (0, 2, -4)
    assert (graph.repeat(100, until=done), x[0]) == (3, -10)
    assert (graph.repeat(4), x[0]) == (4, -18)
    with pytest.raises(pc.Error, match="result="), pc.Graph(any_queue):
        graph.repeat(2, until=done)


@pytest.mark.parametrize("engine", ["Philox", "MT19937", "LinearCongruential"])
def test_runs_draw_what_plain_calls_would(engine):
    recorded, plain = (getattr(pc.random, engine)(3) for _ in range(2))
    with pc.Graph() as graph:
        first, second = recorded.random_raw(7), recorded.random_raw(N)
    for skipped in (0, 0, 5):
        assert_array_equal(recorded.random_raw(3), plain.random_raw(3))
        if skipped:
            recorded.advance(skipped), plain.advance(skipped)
        graph.repeat(2)
        expected = plain.random_raw(2 * (7 + N)).to_numpy()[7 + N :]
        assert_array_equal(np.r_[first, second], expected)


def test_a_synced_vector_moves_only_what_has_changed():
    x = pc.SyncedVector(X.copy())
    graph = adder(x, 1)
    assert_array_equal(pc.copy(x), X)
    graph.repeat(2)
    with x.host() as array:
        assert_array_equal(array, X + 2)
        array[:] = 7
    graph.run()
    assert (x.to_numpy() == 8).all()


def test_misuse(queue, add):
    x, graph = ints([0]), pc.Graph(queue)
    with pytest.raises(pc.Error, match="not recorded"):
        graph.run()
    with graph:
        for early in (graph.run, graph.release):
            with pytest.raises(pc.Error, match="still being recorded"):
                early()
    graph.run().wait()
    with pytest.raises(pc.Error, match="once"), graph:
        pass
    child = adder(x, 1)
    graph.branch(x, child)
    for flag, then, message in [
        (True, child, "must be a Vector"),
        (ints(X), child, "one element"),
        (x, None, "between graphs"),
        (x, graph, "itself"),
    ]:
        with pytest.raises(pc.Error, match=message):
            graph.branch(flag, then)
    with pytest.raises(pc.Error, match="itself"):
        child.branch(x, graph)
    with pytest.raises(pc.Error, match="times"):
        graph.repeat(-1)
    child.release()
    with pc.error_policy("code"):
        assert pc.status(child.run()) == pc.status(graph.run()) == pc.Status.INVALID_OPERATION

    with pytest.raises(KeyError), pc.Graph(queue) as broken:
        raise KeyError
    with pytest.raises(pc.Error, match="an error ended"):
        broken.run()

    with pc.Graph(queue) as refused:
        add(queue, 1, None, x, 1)
        add(queue, 1 << 20, 1 << 20, x, 1)
    with pytest.raises(pc.Error, match="'add' in a graph"):
        refused.run()
    assert x[0] == 1


def test_another_target_is_refused():
    data = np.array([2, 1])
    with pytest.raises(pc.UnsupportedError, match="its own queue"), pc.Graph():
        pc.sort(data, on="host")
    assert data.tolist() == [2, 1]


def test_a_synced_vector_is_not_read_on_the_host_while_recording():
    synced = pc.SyncedVector(X.copy())
    with pc.Graph(), pytest.raises(pc.Error, match="result="):
        synced[0]


def test_growth_into_new_memory_is_refused_and_loses_nothing():
    x = pc.asvector(X)
    with pc.Graph(), pytest.raises(pc.Error, match="reserve"):
        x.resize(10 * N)
    assert_array_equal(x, X)


def test_a_histogram_that_needs_a_read_says_how_to_avoid_it():
    x = pc.arange(4, dtype=np.float32)
    with pytest.raises(ValueError, match=r"range=.*result="), pc.Graph():
        pc.histogram(x, 2)
