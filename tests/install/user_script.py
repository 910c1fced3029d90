"""A user's program. check.py runs it, and type-checks it against the installed package."""

from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import pycompute as pc


def large_totals(shops: NDArray[np.int64], prices: NDArray[np.float64]) -> pc.Vector:
    keys, values = pc.sort_by_key(pc.asvector(shops), pc.asvector(prices))
    _, total = pc.reduce_by_key(keys, values)
    assert_type(total, pc.Vector)
    return pc.copy_if(total, lambda t: t > 2)


x = large_totals(np.array([2, 1, 2, 3]), np.array([1.5, 1.0, 1.5, 4.0]))
assert assert_type(x.to_numpy(), NDArray[Any]).tolist() == [3, 4]
assert_type(2 * x[:1] + 1, pc.Vector)
assert_type(pc.transform(x, np.sqrt, on=pc.default_queue(), wait_for=[x.event]), pc.Vector)

host: NDArray[np.float64] = np.zeros(2)
assert assert_type(pc.copy(x, out=host), NDArray[np.float64]) is host
assert pc.transform(host, np.negative).tolist() == pc.copy([-3.0, -4.0]).tolist()
assert assert_type(pc.find(x, 4), int) == 1
assert assert_type(pc.is_sorted(x), bool) is True
assert assert_type(pc.find(x, 4, result=pc.empty(1, np.int64)), pc.Vector)[0] == 1

squares = pc.views.transform(pc.views.counting(4), lambda i: i * i)
future = pc.submit(pc.reduce, squares)
assert pc.reduce(x, wait_for=future) + future.result() == 21

rng = assert_type(pc.random.default_rng(1), pc.random.Generator)
assert_type(rng.shuffle(x), pc.Vector)
assert_type(pc.containers.FlatSet([3]).to_vector(), pc.Vector)

queue = pc.default_queue()
assert_type(queue.device.name, str)
program = pc.Program(queue.context, "kernel void set(global int *x, int a) { *x = a; }").build()
assert_type(program.kernel("set")(queue, 1, None, pc.Buffer(queue.context, 4), 7), pc.Event).wait()
assert pc.cl.clFinish(queue.native_handle) == pc.cl.CL_SUCCESS

with pc.error_policy("code"):
    # Strict mypy fails on an ignore that is not needed, so these are mistakes that it must find.
    assert pc.status(pc.sort(x, descending=True))  # type: ignore[call-arg]
    assert pc.status(pc.transform(x, 3))  # type: ignore[arg-type]
    assert pc.status(pc.views.counting("4"))  # type: ignore[arg-type]
