"""A pyopencl program that hands one step, a sort, to pycompute. Nothing is copied."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

import pycompute as pc

SOURCE = """
kernel void squared_distance(global const int2 *points, global int *distances)
{
    int2 point = points[get_global_id(0)];
    distances[get_global_id(0)] = point.x * point.x + point.y * point.y;
}
"""

try:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
except cl.Error:
    # pycompute also finds drivers that are not registered, such as its cpu extra.
    queue = pc.default_queue().to_pyopencl()

n = 100_000
host_points = np.random.default_rng(0).integers(-10_000, 10_000, (n, 2), np.int32)
points = cla.to_device(queue, host_points)
distances = cla.empty(queue, n, np.int32)
ids = cla.to_device(queue, np.arange(n, dtype=np.int32))
cl.Program(queue.context, SOURCE).build().squared_distance(queue, (n,), None, points.data, distances.data)

pc.sort_by_key(distances, ids)  # in place, on the arrays' own queue

nearest = ids[:5].get()
print("nearest to the origin:", nearest)
assert np.array_equal(nearest, np.argsort((host_points**2).sum(axis=1), kind="stable")[:5])
