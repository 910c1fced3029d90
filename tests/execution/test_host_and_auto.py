import math
import threading

import numpy as np
import pytest

import pycompute as pc
from pycompute.execution.host import costs
from tests.support import with_one_nan

X = np.array([3, -0.0, np.nan, 0, -7, 3, 9.5], np.float32)
N = np.array([5, -3, 5, 0, 127, -128, 2], np.int8)


def branching(a):
    a += 1
    return math.sqrt(a * 0 + 4) if a > 1 and a < 9 else min(a, 0)


CALLS = [
    lambda: pc.transform(X, branching),
    lambda: pc.transform(N, lambda a: a // 0 + a * 2, out=[0] * 8),
    lambda: pc.transform(N, lambda a: 2**a if a >= 0 else (-1) ** a + 3**a),
    # No element takes the last branch, which still sets the type that the others meet in.
    lambda: pc.transform(N, lambda a: a if a > 0 else 300 if a < 1 else np.float32(0)),
    lambda: pc.transform(N, lambda a: np.int16(a) * 9 + 2049 if a < 128 else np.uint64(0), dtype=np.int8),
    lambda: pc.reduce(N, init=3),
    lambda: pc.exclusive_scan(N),
    lambda: pc.copy_if(X, lambda a: a > 0),
    lambda: (pc.count(N, 1000), pc.find(N, 0), pc.max_element(X), pc.all_of(N)),
    lambda: pc.sort(X.copy(), reverse=True),
    lambda: pc.sort_by_key(N.copy(), X.copy(), reverse=True),
    lambda: pc.argsort(N.view(bool)),
    lambda: pc.sort([2**60 + 1, 0.5]),
    lambda: pc.transform(X, lambda a: np.imag(a)).flags.writeable,
    lambda: pc.histogram(N, 4),
    lambda: pc.histogram(X, 4),
    lambda: pc.reduce(N[:0], max),
    lambda: pc.min_element(N[:0]),
    lambda: pc.copy(X, out=N.copy()),
    lambda: pc.copy(N, out=N[:2].copy()),
    lambda: pc.fill(N.copy(), 1000),
    lambda: pc.sort(b"read-only"),
    lambda: pc.transform(N, lambda a: a.nothing),
]


def outcome(call):
    try:
        value = call()
    except pc.Error as error:
        return type(error), str(error)
    parts = value if isinstance(value, tuple) else (value,)
    return [(type(part), np.asarray(part).dtype, with_one_nan(part).tobytes()) for part in parts]


@pytest.mark.parametrize("call", CALLS)
def test_the_host_gives_the_devices_results_and_errors(call):
    with pc.use("host"):
        on_host = outcome(call)
    assert on_host == outcome(call)


@pytest.mark.parametrize(
    "call",
    [(pc.reverse, N.copy()), (pc.reduce, pc.views.counting(4)), (pc.reduce, N, lambda a, b: b)],
)
def test_what_the_host_lacks_goes_to_the_device_under_auto(call):
    algorithm, *args = call
    with pytest.raises(pc.UnsupportedError):
        algorithm(*args, on="host")
    assert pc.explain_auto(*call).target == "device"
    assert np.array_equal(algorithm(*args, on="auto"), algorithm(*args))


def test_use_is_for_its_own_thread_and_places_new_vectors(queue):
    other, seen = pc.Queue(queue.context), []
    with pc.use(other), pc.use("host"):
        thread = threading.Thread(target=lambda: seen.append(pc.empty(1).queue))
        thread.start()
        thread.join()
        assert (pc.empty(1).queue, seen) == (other, [queue])
        assert pc.reduce(pc.asvector(N)) == N.sum()
    assert pc.empty(1).queue == queue


def test_costs_are_measured_once_and_decide(queue, monkeypatch, tmp_path):
    monkeypatch.setenv("PYCOMPUTE_CACHE_DIR", str(tmp_path))
    x, place = np.arange(4096), ("reduce", np.dtype(np.int64), 4096)
    queue._state.costs.pop(place, None)
    first = pc.explain_auto(pc.reduce, x)
    assert (first.target == "host") == (first.host_seconds <= first.device_seconds)
    monkeypatch.setattr(costs, "_measured", lambda *_: costs.Costs(2.0, 1.0, 1.0))
    del queue._state.costs[place]
    assert repr(pc.explain_auto(pc.reduce, x)) == repr(first)
    monkeypatch.setattr(costs, "VERSION", -1)
    del queue._state.costs[place]
    assert pc.explain_auto(pc.reduce, x).target == "device"
    assert pc.reduce(x, on="auto") == x.sum()
    del queue._state.costs[place]


def test_a_close_call_is_judged_at_its_own_length(monkeypatch):
    # A launch takes as long as 5000 elements do on the host, and 4096 is the nearest power to both lengths.
    monkeypatch.setattr(costs, "_costs_at", lambda *args: costs.Costs(1.0, 5000 / args[-1], 1.0))
    assert [pc.explain_auto(pc.reduce, np.arange(n)).target for n in (4900, 5100)] == ["host", "device"]
