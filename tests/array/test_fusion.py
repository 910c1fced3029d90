"""Fusion saves passes and memory, and never changes a result."""

import threading

import numpy as np
import pyopencl.array as cl_array
import pytest
from hypothesis import settings, strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, rule

import pycompute as pc
import pycompute.array as xp
from pycompute.runtime.kernels import loader
from tests.array.support import assert_same, numbers

SIDE = 4
CUTS = [np.s_[:], np.s_[::-1], np.s_[:, ::-1]]


class Steps(RuleBasedStateMachine):
    """Each array beside a NumPy one that takes every step at once. Nothing is read but by a rule."""

    pairs = Bundle("pairs")

    def __init__(self):
        super().__init__()
        self.made = []

    def kept(self, host, ours):
        self.made.append((host, ours))
        return host, ours

    @rule(target=pairs, seed=st.integers(0, 9))
    def new(self, seed):
        host = numbers(np.random.default_rng(seed), (SIDE, SIDE))
        return self.kept(host, xp.asarray(host))

    @rule(target=pairs, a=pairs, b=pairs)
    def add(self, a, b):
        return self.kept(a[0] + b[0], a[1] + b[1])

    @rule(target=pairs, a=pairs, cut=st.sampled_from(CUTS))
    def view(self, a, cut):
        return self.kept(a[0][cut], a[1][cut])

    @rule(a=pairs, b=pairs)
    def add_in_place(self, a, b):
        for target, other in zip(a, b, strict=True):
            target += other

    @rule(a=pairs, b=pairs)
    def assign(self, a, b):
        for target, other in zip(a, b, strict=True):
            target[...] = other

    @rule(a=pairs, row=st.integers(0, SIDE - 1), value=st.integers(-9, 9))
    def fill_through_a_vector(self, a, row, value):
        a[0][row] = value
        pc.fill(pc.asvector(a[1][row]), value)

    @rule(a=pairs, i=st.integers(0, SIDE - 1), j=st.integers(0, SIDE - 1))
    def swap(self, a, i, j):
        for each in a:
            each[i, 0], each[j, 1] = each[j, 1], each[i, 0]

    @rule(a=pairs)
    def read(self, a):
        assert_same(a[1], a[0])

    def teardown(self):
        for host, ours in reversed(self.made):
            assert_same(ours, host)


TestSteps = Steps.TestCase
TestSteps.settings = settings(max_examples=25, stateful_step_count=15)


@pytest.fixture
def builds(monkeypatch):
    made, build = [], loader._build
    monkeypatch.setattr(loader, "_build", lambda *args: made.append(args[1].name) or build(*args))
    return made


@pytest.fixture
def host():
    return np.arange(12, dtype=np.int32).reshape(3, 4)


def in_use(context):
    return context.pool._in_use


def test_an_expression_takes_no_memory_even_when_it_is_reduced(context, rng):
    a, b = (rng.random(1 << 18, np.float32) for _ in range(2))
    x, y = xp.asarray(a), xp.asarray(b)
    with pc.profile() as profile:
        before = in_use(context)
        formula = x * y + x * 2 - x / (y + 1)
        total = formula.sum()
    assert in_use(context) - before < a.nbytes // 16
    assert [row.name for row in profile.rows] == ["Array.sum"]
    assert_same(total, (a * b + a * 2 - a / (b + 1)).sum(), 1e-5)


@pytest.mark.parametrize("reads", [False, True])
def test_a_loop_holds_memory_flat_and_builds_little(context, builds, reads):
    x, expected = xp.zeros(1000, np.float32), np.zeros(1000, np.float32)
    for step in range(3000):
        x, expected = x * 0.5 + step, expected * 0.5 + step
        if reads:
            x.sum()
        if step == 100:
            early, held = len(builds), in_use(context)
    assert len(builds) == early <= 5
    assert in_use(context) <= held + 2 * expected.nbytes
    assert_same(x, expected)


def test_an_element_does_not_keep_a_large_array_alive(context):
    before = in_use(context)
    probes = [xp.full((512, 512), k, np.int32)[5, 5] for k in range(8)]
    assert in_use(context) - before < 1 << 20
    assert list(map(int, probes)) == list(range(8))


def test_a_stencil_builds_nothing_for_another_size(builds, rng):
    def smooth(u):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        return u

    for shape in ((9, 11), (40, 300), (7, 5)):
        host = rng.random(shape, np.float32)
        assert_same(smooth(smooth(xp.asarray(host))), smooth(smooth(host)))
    assert len(builds) <= 2


def test_an_expression_of_many_arrays_is_cut(rng):
    hosts = [numbers(rng, (2, 3)) for _ in range(40)]
    assert_same(sum(map(xp.asarray, hosts)), sum(hosts))


@pytest.mark.parametrize(
    "write",
    [
        lambda a, v, kernel: pc.sort(v, reverse=True),
        lambda a, v, kernel: pc.for_each(pc.views.counting(3), lambda i: pc.atomic.add(v, i, 1)),
        lambda a, v, kernel: kernel(v.queue, 3, None, v, 7),
        lambda a, v, kernel: v.queue.write(v, np.zeros(12, np.int32)),
        lambda a, v, kernel: a.to_pyopencl().fill(7),
        lambda a, v, kernel: pc.random.default_rng(1).integers(9, out=a),
        lambda a, v, kernel: a.__setitem__([0, 2], -1),
        lambda a, v, kernel: a.__setitem__(a > 3, -1),
    ],
)
def test_every_kind_of_write_first_computes_what_waits(host, set_kernel, write):
    v = pc.asvector(host.ravel())
    a = v.reshape(3, 4)
    waiting = a + a
    write(a, v, set_kernel)
    assert not np.array_equal(a.to_numpy(), host)
    assert_same(waiting, host + host)


def test_memory_that_others_can_write_is_read_at_once(queue, host):
    theirs = cl_array.to_device(queue.to_pyopencl(), host)
    a = xp.asarray(theirs)
    doubled = a + a
    theirs.fill(0)
    assert_same(doubled, host + host)
    assert_same(a, host * 0)


def test_an_array_over_a_vector_that_grows_keeps_its_values(host):
    v = pc.asvector(host.ravel())
    a = v.reshape(3, 4)
    waiting = a + a
    v.extend(range(1000))
    v[:] = 0
    assert_same(a, host)
    assert_same(waiting, host + host)


def test_graphs(host):
    a = xp.asarray(host)
    before = a + a
    with pc.Graph() as graph:
        a += before
        inside = a + a
        picked = a[xp.zeros(1, np.int64)]
    between = a + a
    for count in (3, 5):
        graph.run()
        assert_same(inside, host * count * 2)
        assert_same(picked, host[:1] * count)
    assert_same(before, host * 2)
    assert_same(between, host * 2)


def test_another_threads_write_cannot_come_between(host):
    for _ in range(200):
        a = xp.asarray(host)
        waiting = a + a
        writer = threading.Thread(target=a.fill, args=(0,))
        writer.start()
        total = (waiting + waiting).sum()
        writer.join()
        assert int(total) == 4 * host.sum()


def test_an_expression_keeps_its_makers_queue(context, host):
    other = pc.Queue(context)
    a = xp.asarray(host, device=other)
    with pc.use(pc.default_queue()):
        result = (a + xp.asarray(host)).sum(0)
    assert result.device == other
    assert_same(result, 2 * host.sum(0))
    with pytest.raises(pc.Error, match="context"):
        a + xp.asarray(host, device=pc.Context(other.device))


def test_nothing_waits_on_memory_that_is_mapped(queue, host):
    a = xp.asarray(host)
    before = a + a
    with queue.map(a):
        during = a + a
        assert type(during._value) is not type((before + before)._value)
    assert type((a + a)._value) is type((before + before)._value)
    assert_same(before, host + host)
