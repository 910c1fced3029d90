"""On NVIDIA, kernels leave a queue's persistent scratch ready for the next one instead of clearing it."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.memory.persistent_scratch import persistent_scratch
from tests.support import assert_same


@pytest.fixture
def own(context, device):
    if not device._nvidia_capability:
        pytest.skip("only PTX kernels use persistent scratch")
    return pc.Queue(context)


def mixed_calls(queues, rng, rounds):
    """Items of one and two words, and lengths that leave each other's slots behind."""
    for _ in range(rounds):
        x = rng.integers(0, 100, rng.choice([1, 5000, 90_001, 2_000_003]), rng.choice(["u4", "u8"]))
        vectors = [pc.asvector(x, on=queue) for queue in queues]
        for sums in [pc.inclusive_scan(v, dtype=x.dtype) for v in vectors]:
            assert_same(sums, np.cumsum(x, dtype=x.dtype))
        for counts, _ in [pc.histogram(v, 7, (10, 80)) for v in vectors]:
            assert_same(counts, np.histogram(x, 7, (10, 80))[0])
        for v in vectors:
            assert pc.reduce(v) == x.sum()
            assert_same(pc.copy_if(v, lambda a: a < 30), x[x < 30])
        offsets = np.append(np.arange(0, len(x), rng.choice([3, 1000, 70_000])), len(x))
        for sums in [pc.segmented_reduce(v, offsets, dtype=x.dtype) for v in vectors]:
            assert_same(sums, np.add.reduceat(x, offsets[:-1], dtype=x.dtype))


def test_queues_do_not_meet(own, context, rng):
    mixed_calls([own, pc.Queue(context), pc.Queue(context)], rng, 30)


def test_tags_wrap(own, rng):
    buffer = pc.Buffer.from_int_ptr(persistent_scratch(own))
    own.write(buffer, np.array([0, 2**32 - 6], "u4"))
    mixed_calls([own], rng, 20)
    header = np.empty(2, "u4")
    own.read(buffer, header)
    assert 0 < header[1] < 200


def test_old_tags_are_swept(own):
    """The launch whose tag is 5 * 1024 clears the fifth word after the header."""
    buffer = pc.Buffer.from_int_ptr(persistent_scratch(own))
    words = np.full(10, 77 << 32, "u8")
    words[:2] = (5 * 1024 - 1) << 32, 0
    own.write(buffer, words)
    assert pc.inclusive_scan(pc.arange(3, dtype="u4", on=own), dtype="u4")[-1] == 3
    own.read(buffer, words)
    assert words[-4:].tolist() == [77 << 32, 0, 77 << 32, 77 << 32]


def test_searches_leave_their_counter_zero(own, rng):
    """The input has more tiles than work-groups, so these draw them from the counter."""
    x = pc.arange(30_000_000, dtype="u4", on=own)
    for wanted in (5, len(x), 0, len(x) - 1, *rng.integers(0, len(x), 50)):
        assert pc.find(x, wanted) == wanted
    header = np.empty(4, "u4")
    own.read(pc.Buffer.from_int_ptr(persistent_scratch(own)), header)
    assert header[2] == 0


def test_bad_edges_leave_no_counts(own):
    x = pc.arange(100_000, dtype="f4", on=own)
    with pytest.raises(ValueError, match="must not decrease"):
        pc.histogram(x, pc.asvector(np.array([0, 9e4, 5e4], "f4"), on=own))
    assert pc.histogram(x, pc.asvector(np.array([0, 5e4, 6e4], "f4"), on=own))[0].to_numpy().tolist() == [
        50_000,
        10_001,
    ]
