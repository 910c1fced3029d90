"""Events, markers, barriers, callbacks and awaiting."""

import asyncio
import queue as fifo
import threading

import numpy as np
import pytest

import pycompute as pc
from pycompute import cl
from pycompute.opencl.base import lifetime
from tests.opencl.support import download, held, need


def test_a_user_event_holds_commands_back(queue, context):
    gate = pc.UserEvent(context)
    marker = queue.marker(wait_for=gate)
    queue.flush()
    assert not gate.done
    assert not marker.done
    gate.complete()
    marker.wait()
    assert (marker.command_execution_status, gate.command_type) == (cl.CL_COMPLETE, cl.CL_COMMAND_USER)
    assert marker.context == context
    with pytest.raises(ValueError, match="already ended"):
        gate.complete()


def test_a_failed_event_gives_its_code(context):
    gate, ended = pc.UserEvent(context), fifo.Queue()
    gate.add_callback(ended.put)
    with pytest.raises(ValueError, match="0 or a negative code"):
        gate.set_status(2)
    gate.set_status(pc.Status.OUT_OF_RESOURCES)
    with pytest.raises(pc.Error) as caught:
        gate.wait()
    assert caught.value.code == pc.Status.OUT_OF_RESOURCES
    assert "OUT_OF_RESOURCES" in repr(ended.get(timeout=30))


def test_a_failed_event_is_noticed_while_others_keep_ending(context):
    failed, noticed, ended = pc.UserEvent(context), threading.Event(), fifo.Queue()
    failed.add_callback(lambda _: noticed.set())
    failed.set_status(pc.Status.OUT_OF_RESOURCES)
    for _ in range(2000):
        other = pc.UserEvent(context)
        other.add_callback(ended.put)
        other.complete()
        ended.get(timeout=30)
        if noticed.wait(0.005):
            break
    assert noticed.is_set()


def test_profiling(queue, context, set_kernel):
    buffer = pc.Buffer(context, 1 << 20)
    event = set_kernel(pc.Queue(context, profiling=True), 1 << 18, None, buffer, 1)
    event.wait()
    assert event.queued <= event.submit <= event.start < event.end
    assert event.duration == pytest.approx((event.end - event.start) / 1e9)
    with pytest.raises(pc.Error, match="profiling=True"):
        queue.write(buffer, b"x").get_info("start")


def test_a_barrier_orders_an_out_of_order_queue(context, device, set_kernel):
    need(device, "out_of_order")
    queue, buffer, gate = pc.Queue(context, out_of_order=True), pc.Buffer(context, 8), pc.UserEvent(context)
    assert not pc.Queue.from_int_ptr(queue.int_ptr)._in_order
    set_kernel(queue, 2, None, buffer, 1, wait_for=gate)
    queue.barrier()
    set_kernel(queue, 1, None, buffer, 2)
    gate.complete()
    queue.finish()
    assert download(queue, buffer).tolist() == [2, 1]


def test_callbacks_may_block_and_raise(queue, context, set_kernel, monkeypatch):
    seen, buffer = fifo.Queue(), pc.Buffer(context, 4)
    monkeypatch.setattr(threading, "excepthook", lambda info: seen.put(info.exc_type))
    with held(queue), set_kernel(queue, 1, None, buffer, 6) as event:
        event.add_callback(lambda _: 1 / 0)
        event.add_callback(lambda _: seen.put(download(queue, buffer)[0]))
        assert seen.empty()
    assert {seen.get(timeout=30), seen.get(timeout=30)} == {ZeroDivisionError, 6}

    done = queue.write(buffer, b"1234")
    done.add_callback(seen.put)
    assert seen.get(timeout=30) == done
    with pytest.raises(TypeError, match="callable"):
        done.add_callback(None)


def test_awaiting_leaves_the_loop_free(queue, context):
    async def main():
        gate, failing = pc.UserEvent(context), pc.UserEvent(context)
        result = np.zeros(4, np.uint8)
        buffer = pc.Buffer(context, 4)
        queue.fill(buffer, np.uint8(3))
        reading = queue.read_async(buffer, result, wait_for=gate)
        try:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(reading, 0.01)
        finally:
            asyncio.get_running_loop().call_soon(gate.complete)
        await reading
        asyncio.get_running_loop().call_soon(failing.set_status, -5)
        with pytest.raises(pc.Error, match="OUT_OF_RESOURCES"):
            await failing
        return result.tolist()

    assert asyncio.run(main()) == [3] * 4


def test_blocking_calls_let_other_threads_run(queue, context):
    for block in (queue.finish, lambda: queue.marker().wait()):
        gate = pc.UserEvent(context)
        queue.marker(wait_for=gate)
        waiter = threading.Thread(target=block)
        waiter.start()
        waiter.join(0.02)
        blocked = waiter.is_alive()
        gate.complete()
        waiter.join()
        assert blocked


def test_owners_do_not_pile_up_behind_one_stuck_command(queue, context):
    other, buffer = pc.Queue(context), pc.Buffer(context, 8)
    # A burst that has ended must not leave room for the next owners to pile up in.
    with held(queue):
        for _ in range(600):
            queue.write_async(buffer, bytes(4))
    queue.finish()
    with held(other):
        other.write_async(pc.Buffer(context, 4), bytes(4))
        for _ in range(500):
            queue.write_async(buffer, bytes(4))
            cl.clFinish(queue.native_handle)
        assert lifetime.sweep(0) < 50
    other.finish()
