"""Calls that come again are replayed, and must give what the first one would."""

import gc
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

import pycompute as pc
from pycompute.algorithms import recording, replay
from pycompute.algorithms.call import Call, Kernels
from pycompute.algorithms.dispatch import algorithm
from pycompute.core import hook
from pycompute.core.launcher import Launcher, build_library
from tests.algorithms.entry import all_entries
from tests.algorithms.replay.support import TIMES, N, numbers
from tests.algorithms.test_conformance import as_out, compare, make, over
from tests.support import any_bits, assert_same


def reordered(entry, arrays, rng):
    """Fresh inputs of the same lengths. Some entries draw those at random, and then keep their data."""
    fresh = make(entry, rng, N)[0]
    return fresh if list(map(len, fresh)) == list(map(len, arrays)) else arrays


@over(all_entries())
def test_every_algorithm(entry, rng, replays):
    first, alive = make(entry, rng, N)[0], []
    for gives_out in (False, True)[: 1 + bool(entry.outputs)]:
        for _ in range(TIMES + 1):
            arrays = reordered(entry, first, rng)
            after = [array.copy() for array in arrays]
            expected = entry.expect(*after)
            expected = expected if isinstance(expected, tuple) else (expected,)
            ranges = [pc.asvector(array) for array in arrays]
            outs = [pc.asvector(any_bits(rng, 4 * N, e.dtype)) for e in expected[: entry.outputs]]
            replays.clear()
            found = entry.run(*ranges, **({"out": as_out(outs)} if gives_out else {}))
            replayed = bool(replays)
            compare(found, expected)
            compare(tuple(ranges), after)
            alive.append((ranges, outs, found))  # so that each call has other buffers
        assert replayed


def test_every_strategy_has_its_own(rng, learn, monkeypatch, replays):
    array, x = numbers(rng)
    launchers = set()
    for strategy in ("chunked", "tiled", "lookback"):
        monkeypatch.setenv("PYCOMPUTE_STRATEGY", strategy)
        learn(lambda: assert_same(pc.inclusive_scan(x), np.cumsum(array)))
        launchers.add(replays[0].launches[-1][0])
    assert len(launchers) == 3


def test_captured_numbers(rng, learn):
    array, x = numbers(rng)
    floats = array.astype("f4")
    y = pc.asvector(floats)

    def scaled(vector, factor):
        return pc.transform(vector, lambda a: a * factor)

    for factor in (0.0, -0.0, np.float32(2), np.float32(3), 1, 2):
        assert_same(scaled(y, factor), floats * factor)
        learn(lambda factor=factor: assert_same(scaled(y, factor), floats * factor))
    learn(lambda: scaled(x, 1))
    with pytest.raises((OverflowError, ValueError)):
        scaled(x, 1 << 40)


def test_state_that_cannot_be_seen_is_read_each_time(rng, replays):
    array, x = numbers(rng)
    factors = [0]
    for factors[0] in range(TIMES):
        assert_same(pc.transform(x, lambda a: a * factors[0]), array * factors[0])
    assert not replays


def test_captured_vectors(rng, learn):
    places = pc.arange(N, dtype="i4")

    def look_up(out=None):
        array, table = numbers(rng)
        found = pc.transform(places[::-1], lambda i: table[i], out=table if out else pc.empty(N, "i4"))
        assert_same(found, array[::-1])

    learn(look_up)
    learn(lambda: look_up(out=True))


def test_shared_memory(rng, learn):
    def shift(together, start):
        array, whole = numbers(rng, N + 8)
        other = whole if together else pc.asvector(array)
        pc.reverse_copy(whole[:N], out=other[start : start + N])
        array[start : start + N] = array[:N][::-1].copy()
        assert_same(other, array)

    for case in ((False, 0), (True, 0), (False, 8), (True, 8)):
        shift(*case)
        learn(lambda case=case: shift(*case))


def test_what_is_returned(rng, learn):
    array, x = numbers(rng)
    out, twin = pc.empty(N, "i4"), x[:]
    learn(lambda: pc.copy(x, out=x))
    assert pc.copy(x, out=twin) is twin
    learn(lambda: pc.copy(x, out=out))
    assert pc.copy(x, out=out) is out

    learn(lambda: pc.copy_if(x, lambda a: a > 0))
    kept, again = (pc.copy_if(x, lambda a: a > 0) for _ in range(2))
    kept.append(7)
    assert_same(kept, np.append(array[array > 0], np.int32(7)))
    assert_same(again, array[array > 0])


@pytest.mark.parametrize("step", [1, -2])
def test_trimmed_outputs(learn, step):
    out = pc.zeros(2 * N, "i4")[::step]

    def keep(count):
        array = np.where(np.arange(N) < count, np.arange(N) + 1, 0).astype("i4")
        for given in (out, None):
            kept = pc.copy_if(pc.asvector(array), lambda a: a > 0, out=given)
            assert_same(kept, array[:count])
            assert pc.reduce(kept) == array.sum()

    learn(lambda: keep(5))
    for count in (0, 1, 2, N - 1, N):
        keep(count)
    assert len(out) == 2 * N // abs(step)


def test_the_event_of_a_write_that_was_waited_for(rng, learn, context, queue, way_to_read):
    x, out = numbers(rng)[1], pc.empty(N, "i4")
    learn(lambda: pc.copy_if(x, lambda a: a > 0, out=out))
    if way_to_read:
        queue.finish()
    gate = pc.UserEvent(context)
    queue.barrier(wait_for=gate)
    done = out.event.done
    gate.complete()
    assert done


def test_the_times_of_a_write_that_was_waited_for(rng, learn, context, way_to_read):
    x = pc.Vector(numbers(rng)[0], on=pc.Queue(context, profiling=True))
    durations = []
    learn(lambda: durations.append(pc.copy_if(x, lambda a: a > 0).event.duration))
    assert min(durations) >= 0


def test_a_write_by_another_thread_during_the_wait(rng, learn, monkeypatch, context, queue, way_to_read):
    x, whole = numbers(rng)[1], pc.zeros(2 * N, "i4")
    front, back = whole[:N], whole[N:]

    def keep():
        pc.copy_if(x, lambda a: a > 0, out=front)

    def then_write(wait):
        def wait_and_write(*args):
            wait(*args)
            queue.barrier(wait_for=gate)
            pc.fill(back, 7)

        return wait_and_write

    learn(keep)
    gate = pc.UserEvent(context)
    for name in ("block", "read_small"):
        monkeypatch.setattr(replay, name, then_write(getattr(replay, name)))
    keep()
    done = back.event.done
    copy = pc.copy(back, on=pc.Queue(context))
    gate.complete()
    assert not done
    assert_same(copy, np.full(N, 7, "i4"))


def test_new_buffers_with_old_handles(rng, learn, context):
    def copy_afresh():
        context.pool.trim()
        array, x = numbers(rng)
        assert_same(pc.copy(x), array)

    for _ in range(10):
        learn(copy_afresh)


def test_a_vector_that_changed_its_length(rng, learn):
    array, x = numbers(rng)
    learn(lambda: pc.reduce(x))
    x.append(5)
    assert pc.reduce(x) == array.sum() + 5
    del x[:1]
    assert pc.reduce(x) == array[1:].sum() + 5


def test_errors_that_depend_on_the_data(rng, learn):
    array, x = numbers(rng)
    places, out = pc.arange(N), pc.zeros(N, "i4")
    learn(lambda: pc.gather(x, places, out=out))
    places[3] = N
    with pytest.raises(IndexError, match="1 of the indices is out of range for 1000"):
        pc.gather(x, places, out=out)
    with pc.error_policy("code"):
        assert pc.status(pc.gather(x, places, out=out)) == pc.Status.INVALID_VALUE
    assert_same(out, array)

    def keep(vector):
        return pc.copy_if(vector, lambda a: a > 0, out=out[:10])

    learn(lambda: keep(pc.zeros(N, "i4")))
    with pytest.raises(ValueError, match="out is too short"):
        keep(x)


def test_order_across_queues(rng, learn, context, queue):
    array, x = numbers(rng)
    out, other = pc.empty(N, "i8"), pc.Queue(context)
    learn(lambda: pc.inclusive_scan(x, out=out))

    gate = pc.UserEvent(context)
    pc.fill(x, 1, on=other, wait_for=gate)
    pc.inclusive_scan(x, out=out)
    gate.complete()
    assert_same(out, np.arange(1, N + 1))

    pc.copy(array, out=x)
    learn(lambda: pc.inclusive_scan(x, out=out))
    pc.fill(out, 0)
    gate = pc.UserEvent(context)
    queue.barrier(wait_for=gate)
    pc.inclusive_scan(x, out=out)
    copy = pc.copy(out, on=other)
    pc.fill(x, 0, on=other)
    assert not out.event.done
    gate.complete()
    assert_same(copy, np.cumsum(array))


def test_scratch_is_not_lent_to_another_queue_too_soon(rng, learn, context, queue):
    x = numbers(rng)[1]
    learn(lambda: pc.sort(x))
    context.pool.trim()
    pc.sort(x)
    queue.finish()
    gate = pc.UserEvent(context)
    queue.barrier(wait_for=gate)
    pc.sort(x)
    scratch = {block[0].int_ptr for blocks in context.pool._idle.values() for block in blocks}
    taken = pc.empty(N, "i4", on=pc.Queue(context))
    gate.complete()
    assert scratch
    assert taken._args[0] not in scratch


def test_graphs_and_waits_still_see_the_call(rng, learn, replays, context, queue):
    array, x = numbers(rng)
    out = pc.empty(N, "i4")
    learn(lambda: pc.copy(x, out=out))
    pc.fill(out, 0)
    replays.clear()
    with pc.Graph(queue) as graph:
        pc.copy(x, out=out)
    assert not out.to_numpy().any()
    graph.run()
    assert_same(out, array)
    for _ in range(TIMES):
        gate = pc.UserEvent(context)
        assert not pc.copy(x, out=out, wait_for=gate).event.done
        gate.complete()
    assert not replays


def test_host_data_and_warnings_come_each_time(rng, replays):
    x = pc.arange(N, dtype="i4")
    for _ in range(TIMES):
        assert_same(pc.gather(x, (3, 1)), np.array([3, 1], "i4"))
        with pytest.warns(RuntimeWarning, match="for_each ignores") as caught:
            pc.for_each(x, lambda a: a)
        assert caught[0].filename == __file__
    assert not replays


def test_an_interrupted_recording_leaves_no_hook(rng, learn, queue):
    x = numbers(rng)[1]

    def interrupt(frame, event, _):
        nonlocal calls_left
        if event == "call" and frame.f_globals is vars(recording):
            calls_left -= 1
            if not calls_left:
                raise KeyboardInterrupt

    learn(lambda: pc.copy(x))
    interrupts = 0
    for place in range(1, 20):
        queue._library.pop(recording.Recording, None)
        calls_left = place
        sys.setprofile(interrupt)
        try:
            pc.copy(x)
        except KeyboardInterrupt:
            interrupts += 1
        finally:
            sys.setprofile(None)
        assert not hook.installed
    assert interrupts


def test_each_queue_has_its_own_standing_buffer(learn, context, queue):
    source = "kernel void count(global long *out, long at, global long *tally) { *out = ++*tally; }"
    launcher = Launcher(build_library(queue, source, ""), "count", "PqP")
    module = SimpleNamespace(group=1, kernels={"count": launcher})

    @algorithm
    def count_calls(out, *, wait_for=None):
        with Call(None, wait_for, (out,)) as call:
            Kernels(call, module, call.write(out)._args).launch("count", 1, call.standing())
        return out

    first, second = (pc.empty(1, "i8", on=pc.Queue(context)) for _ in range(2))
    learn(lambda: count_calls(first))
    learn(lambda: count_calls(second))
    assert (first[0], second[0]) == (TIMES, TIMES)
    with pc.Graph(first.queue):
        assert Call(None, None, (first,)).standing() == 0
    entries = len(queue._library)
    second = None
    context.pool.trim()
    gc.collect()
    assert len(queue._library) < entries


def test_replays_are_few_and_hold_no_memory(rng, learn, monkeypatch, replays, queue):
    monkeypatch.setattr(recording, "REPLAYS_KEPT", 4)
    queue._library.pop(recording.Recording, None)
    for n in range(N, N + 6):
        x, out = numbers(rng, n)[1], pc.empty(n, "i4")
        learn(lambda x=x, out=out: pc.copy_if(x, lambda a: a > 0, out=out))
    assert len(queue._library[recording.Recording]) <= 4
    storages = [weakref.ref(vector._leaves[0].storage) for vector in (x, out)]
    del x, out
    gc.collect()
    assert [storage() for storage in storages] == [None, None]
