"""Calls that are alike share a plan, which must give what the first one would."""

import gc
import weakref
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import pycompute as pc
from pycompute.opencl.enqueue.library_kernel import LibraryKernel, build_library
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.plans import compiler as plan_compiler
from tests.runtime.support import N, numbers
from tests.support import assert_same


def test_every_strategy_has_its_own(rng, planned, monkeypatch, queue):
    array, x = numbers(rng)
    for strategy in ("chunked", "tiled", "lookback"):
        monkeypatch.setenv("PYCOMPUTE_STRATEGY", strategy)
        planned(lambda: assert_same(pc.copy(x), array))
    assert len({plans[0].commands[-1].launcher for plans in queue._plans.values()}) == 3


def test_captured_numbers(rng, planned):
    array, x = numbers(rng)
    floats = array.astype("f4")
    y = pc.asvector(floats)

    def scaled(vector, factor):
        return pc.transform(vector, lambda a: a * factor)

    for factor in (0.0, -0.0, np.float32(2), np.float32(3), 1, 2):
        assert_same(scaled(y, factor), floats * factor)
        planned(lambda factor=factor: assert_same(scaled(y, factor), floats * factor))
    planned(lambda: scaled(x, 1))
    with pytest.raises((OverflowError, ValueError)):
        scaled(x, 1 << 40)


def test_state_that_a_key_cannot_hold_is_read_each_time(rng):
    array, x = numbers(rng)
    factors, table = [0], pc.zeros(1, "i4")
    for factors[0] in range(4):
        table[0] = factors[0]
        assert_same(pc.transform(x, lambda a: a * factors[0]), array * factors[0])
        assert_same(pc.transform(x, lambda a: a * table[0]), array * factors[0])
        assert_same(pc.transform(x, lambda a: a * len(table)), array * len(table))
        table.append(0)


def test_captured_vectors(rng, planned):
    places = pc.arange(N, dtype="i4")

    def look_up(out=None):
        array, table = numbers(rng)
        found = pc.transform(places[::-1], lambda i: table[i], out=table if out else pc.empty(N, "i4"))
        assert_same(found, array[::-1])

    planned(look_up)
    planned(lambda: look_up(out=True))


def test_shared_memory(rng, planned):
    def shift(together, start):
        array, whole = numbers(rng, N + 8)
        other = whole if together else pc.asvector(array)
        pc.reverse_copy(whole[:N], out=other[start : start + N])
        array[start : start + N] = array[:N][::-1].copy()
        assert_same(other, array)

    for case in ((False, 0), (True, 0), (False, 8), (True, 8)):
        shift(*case)
        planned(lambda case=case: shift(*case))


def test_what_is_returned(rng, planned):
    array, x = numbers(rng)
    out, twin = pc.empty(N, "i4"), x[:]
    planned(lambda: pc.copy(x, out=x))
    assert pc.copy(x, out=twin) is twin
    planned(lambda: pc.copy(x, out=out))
    assert pc.copy(x, out=out) is out

    planned(lambda: pc.copy_if(x, lambda a: a > 0))
    kept, again = (pc.copy_if(x, lambda a: a > 0) for _ in range(2))
    kept.append(7)
    assert_same(kept, np.append(array[array > 0], np.int32(7)))
    assert_same(again, array[array > 0])


@pytest.mark.parametrize("step", [1, -2])
def test_trimmed_outputs(planned, step):
    out = pc.zeros(2 * N, "i4")[::step]

    def keep(count):
        array = np.where(np.arange(N) < count, np.arange(N) + 1, 0).astype("i4")
        for given in (out, None):
            kept = pc.copy_if(pc.asvector(array), lambda a: a > 0, out=given)
            assert_same(kept, array[:count])
            assert pc.reduce(kept) == array.sum()

    planned(lambda: keep(5))
    for count in (0, 1, 2, N - 1, N):
        keep(count)
    assert len(out) == 2 * N // abs(step)


def test_the_event_of_a_write_that_was_waited_for(rng, planned, context, queue):
    x, out = numbers(rng)[1], pc.empty(N, "i4")
    planned(lambda: pc.copy_if(x, lambda a: a > 0, out=out))
    gate = pc.UserEvent(context)
    queue.barrier(wait_for=gate)
    done = out.event.done
    gate.complete()
    assert done


def test_results_keep_their_queues(rng, context):
    first, second = pc.Queue(context), pc.Queue(context)
    for home, on in ((first, None), (second, None), (first, second), (second, first), (first, first)):
        x, out = pc.asvector(numbers(rng)[0], on=home), pc.empty(2 * N, "i4", on=home)
        assert (pc.copy(x, on=on).queue, pc.copy(x, out=out, on=on).queue) == (on or home, home)


def test_new_buffers_with_old_handles(rng, planned, context):
    def copy_afresh():
        context.pool.trim()
        array, x = numbers(rng)
        assert_same(pc.copy(x), array)

    for _ in range(10):
        planned(copy_afresh)


def test_a_vector_that_changed_its_length(rng, planned):
    array, x = numbers(rng)
    planned(lambda: pc.reduce(x))
    x.append(5)
    assert pc.reduce(x) == array.sum() + 5
    del x[:1]
    assert pc.reduce(x) == array[1:].sum() + 5


def test_errors_that_depend_on_the_data(rng, planned):
    array, x = numbers(rng)
    places, out = pc.arange(N), pc.zeros(N, "i4")
    planned(lambda: pc.gather(x, places, out=out))
    places[3] = N
    with pytest.raises(IndexError, match="1 of the indices is out of range for 1000"):
        pc.gather(x, places, out=out)
    with pc.error_policy("code"):
        assert pc.status(pc.gather(x, places, out=out)) == pc.Status.INVALID_VALUE
    assert_same(out, array)

    def keep(vector):
        return pc.copy_if(vector, lambda a: a > 0, out=out[:10])

    planned(lambda: keep(pc.zeros(N, "i4")))
    with pytest.raises(ValueError, match="out is too short"):
        keep(x)


def test_order_across_queues(rng, planned, context, queue):
    array, x = numbers(rng)
    out, other = pc.empty(N, "i8"), pc.Queue(context)
    planned(lambda: pc.inclusive_scan(x, out=out))

    gate = pc.UserEvent(context)
    pc.fill(x, 1, on=other, wait_for=gate)
    pc.inclusive_scan(x, out=out)
    gate.complete()
    assert_same(out, np.arange(1, N + 1))

    pc.copy(array, out=x)
    planned(lambda: pc.inclusive_scan(x, out=out))
    pc.fill(out, 0)
    gate = pc.UserEvent(context)
    queue.barrier(wait_for=gate)
    pc.inclusive_scan(x, out=out)
    copy = pc.copy(out, on=other)
    pc.fill(x, 0, on=other)
    assert not out.event.done
    gate.complete()
    assert_same(copy, np.cumsum(array))


def test_scratch_is_not_lent_to_another_queue_too_soon(rng, planned, context, queue):
    x = numbers(rng)[1]
    planned(lambda: pc.sort(x))
    queue.finish()
    context.pool.trim()
    gate = pc.UserEvent(context)
    queue.barrier(wait_for=gate)
    pc.sort(x)
    idle = context.pool._idle_bytes
    taken = pc.empty(N, "i4", on=pc.Queue(context))
    gate.complete()
    assert context.pool._idle_bytes == idle >= 4 * len(taken)


def test_graphs_and_waits_still_see_the_call(rng, planned, context, queue):
    array, x = numbers(rng)
    out = pc.empty(N, "i4")
    planned(lambda: pc.copy(x, out=out))
    pc.fill(out, 0)
    with pc.Graph(queue) as graph:
        pc.copy(x, out=out)
    assert not out.to_numpy().any()
    graph.run()
    assert_same(out, array)
    for _ in range(3):
        gate = pc.UserEvent(context)
        assert not pc.copy(x, out=out, wait_for=gate).event.done
        gate.complete()


def test_host_data_and_warnings_come_each_time(rng):
    x = pc.arange(N, dtype="i4")
    for _ in range(3):
        assert_same(pc.gather(x, (3, 1)), np.array([3, 1], "i4"))
        with pytest.warns(RuntimeWarning, match="for_each ignores") as caught:
            pc.for_each(x, lambda a: a)
        assert caught[0].filename == __file__


def test_each_queue_has_its_own_persistent_scratch(planned, context, queue):
    source = "kernel void count(global long *out, long at, global long *tally) { *out = ++*tally; }"
    kernel = LibraryKernel(build_library(queue, source, ""), "count", "PqP")
    module = SimpleNamespace(fault_sites=(), group=1, kernels={"count": kernel})

    @algorithm
    def count_calls(out, *, on=None):
        with Call(on, None, (out,)) as call:
            Kernels(call, module, call.write(out)._args).launch("count", 1, call.persistent_scratch())
        return out

    first, second = (pc.empty(1, "i8", on=pc.Queue(context)) for _ in range(2))
    planned(lambda: count_calls(first))
    planned(lambda: count_calls(second))
    assert (first[0], second[0]) == (2, 2)
    with pc.Graph(first.queue):
        assert Call(None, None, (first,)).persistent_scratch() is None


def test_plans_are_few_and_hold_no_memory(rng, planned, monkeypatch, queue):
    monkeypatch.setattr(plan_compiler, "KEYS_KEPT", 2)
    monkeypatch.setattr(plan_compiler, "PLANS_PER_KEY", 3)
    x, out = numbers(rng)[1], pc.empty(N, "i4")
    modules = dict(queue._state.modules)
    for call in (pc.copy, pc.reverse_copy, pc.unique_copy):
        planned(partial(call, x, out=out))
    for bins in range(1, 6):
        planned(partial(pc.histogram, x, bins, (0, 1)))
    assert [len(plans) for plans in queue._plans.values()] == [1, 3]
    assert modules.items() <= queue._state.modules.items()
    storages = [weakref.ref(vector._regions[0].storage) for vector in (x, out)]
    del x, out
    gc.collect()
    assert [storage() for storage in storages] == [None, None]


def test_a_lone_counting_view(planned, slow):
    table, out = pc.arange(N), pc.zeros(N, np.int64)

    def store(n, scale):
        def row(i):
            out[i] = table[i] * scale

        pc.for_each(pc.views.counting(n), row)

    planned(lambda: pc.reduce(pc.views.counting(N)))
    planned(lambda: store(N, 2))
    store(N - 1, 3)
    assert pc.reduce(pc.views.counting(N - 1, 5)) == np.arange(5, N + 4).sum()
    assert (slow.compiled, slow.bound) == (0, 0)
    assert_same(out, np.append(np.arange(N - 1) * 3, 2 * (N - 1)))


def test_a_lone_view_goes_where_use_says(context):
    other, view = pc.Queue(context), pc.views.counting(N)
    for _ in range(2):
        assert pc.copy(view).queue == pc.default_queue()
        with pc.use(other):
            assert pc.copy(view).queue == other
        with pc.use("host"), pytest.raises(pc.UnsupportedError, match="not a Counting"):
            pc.copy(view)


def test_a_library_writers_kernel(tmp_path, planned, slow):
    text = """kernel void add(PC_PARAMS) {
      PC_BEGIN;
      const long i = get_global_id(0);
      if (i < y_length) y_store(i, f(x_load(i)) %s a * K);
    }"""
    algorithms = []
    for sign in "+-":
        (tmp_path / "add.cl").write_text(text % sign)
        algorithms.append(pc.Algorithm(tmp_path / "add.cl"))
    x, y, table = pc.arange(N), pc.zeros(N, np.int64), pc.arange(N)

    def run(start, a, scale, k=1, algorithm=algorithms[0], source=x):
        event = algorithm.run(
            "add",
            N - start,
            reads={"x": source[start:]},
            writes={"y": y[start:]},
            functions={"f": (lambda i: table[i] * scale, np.int64)},
            values={"a": a},
            constants={"K": k},
        )
        event.wait()
        return y[start:].to_numpy()

    planned(lambda: run(1, 2, 3))
    for start, a, scale in [(5, -7, 2), (300, 1 << 40, 9)]:
        assert_same(run(start, a, scale), np.arange(start, N) * scale + a)
    assert (slow.compiled, slow.bound) == (0, 0)
    assert_same(run(1, 2.5, 1, k=2), np.arange(1, N) + 5)
    assert_same(run(1, 2, 1, algorithm=algorithms[1]), np.arange(1, N) - 2)
    with pytest.raises(IndexError, match="kernel 'add': "):
        run(1, 2, 3, source=x + 1)


def test_a_capture_that_changes_kind(rng):
    array, x = numbers(rng)
    table = pc.asvector(array)
    for each in (2, 2.5, np.int8(3), True, 1 << 40, np.float32(0.5), 2):
        assert_same(pc.transform(x, lambda a: np.float64(a) * each), np.float64(array) * each)  # noqa: B023
    for each in (table, table[::-1], table[3:], array[7:], (4, 5), table.view("u4"), table):
        found = pc.transform(x, lambda a: each[a & 1], dtype=np.int64)  # noqa: B023
        assert_same(found, np.asarray(each, np.int64)[array & 1])


def test_a_zip_of_vectors_keeps_their_lengths(rng):
    array, x = numbers(rng)
    view = pc.views.zip(x, x[::-1])
    x.append(1)
    assert_same(pc.transform(view[1:], lambda a, b: a - b), (array - array[::-1])[1:])
    with pytest.raises(ValueError, match="lengths must be equal"):
        pc.views.zip(x, x[1:])
