"""A driver need not start a command until its queue is flushed, so whatever waits outside it must flush."""

import pycompute as pc

IDLE = "kernel void idle(int a) {}"


def test_waits_outside_the_driver_flush(on_shim):
    on_shim(waits_flush)


def waits_flush(shim):
    queue = pc.default_queue()
    other, buffer = pc.Queue(queue.context), pc.Buffer(queue.context, 4)
    kernel = pc.Program(queue.context, IDLE).build().kernel("idle")
    kernel(queue, 1, None, 0).wait()
    with pc.Graph(queue) as graph:
        kernel(queue, 1, None, 0)

    def flushes(use, event):
        with shim.never_starting(), shim.recording() as calls:
            use(event)
        return "clFlush" in calls

    def launch(event):
        return kernel(queue, 1, None, 0, wait_for=event)

    uses = [
        launch,
        lambda e: queue.fill(buffer, 0, wait_for=e),
        lambda e: graph.run(wait_for=e),
        lambda e: e.done,
    ]
    assert [flushes(use, other.marker()) for use in uses] == [True] * len(uses)
    assert not flushes(launch, queue.marker()), "a launch's own queue needs no flush"
