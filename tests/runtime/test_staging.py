"""Host arrays that are large enough for a CPU device to work on where they lie."""

import itertools

import numpy as np
import pytest

import pycompute as pc
from pycompute.memory.storage import Storage
from pycompute.ranges.interop.host import host_range
from pycompute.runtime.call import Kernels
from pycompute.runtime.staging import ZERO_COPY_BYTES, Staging
from tests.support import assert_same

N = ZERO_COPY_BYTES // 4 + 5
PARTS = [
    np.s_[:N],
    np.s_[1 : N + 1],
    np.s_[N + 1 : 2 * N + 1],
    np.s_[3 : 2 * N + 3 : 2],
    np.s_[N + 6 : 6 : -1],
]


@pytest.fixture
def whole(rng):
    return rng.integers(0, 2**32, 2 * N + 9, "u4")


@pytest.mark.parametrize("part", PARTS)
def test_the_driver_gets_the_array_itself(queue, whole, part):
    if not queue.device._quirks.uses_host_memory_in_place:
        pytest.skip("this driver may copy host memory")
    region = host_range(whole[part])._regions[0]
    placed = Staging(queue, []).place(region, stored=False, needs_values=True)
    assert (placed.root, placed.start, placed.stride) == (0, region.start, region.stride)
    assert placed.storage.origin % (queue.device.mem_base_addr_align // 8) == 0


@pytest.mark.parametrize("part", PARTS)
def test_only_the_elements_change(whole, part):
    expected = whole.copy()
    expected[part] *= 3
    pc.transform(whole[part], lambda a: a * 3, out=whole[part])
    assert_same(whole, expected)


def test_parts_that_overlap_touch_or_interleave(whole):
    for source in (*PARTS, np.s_[2 : 2 * N + 2 : 2], np.s_[7 : N + 7]):
        for target in PARTS:
            expected = whole.copy()
            expected[target] = whole[source] * 3
            pc.transform(whole[source], lambda a: a * 3, out=whole[target])
            assert_same(whole, expected)


def test_two_inputs_over_the_same_bytes(whole):
    part = whole[1 : N + 1]
    assert_same(pc.transform(pc.views.zip(part, part[::-1]), lambda a, b: a - b), part - part[::-1])


def test_read_only_unaligned_and_repeated_elements(whole, tmp_path):
    whole.tofile(tmp_path / "words")
    mapped = np.memmap(tmp_path / "words", "u4", "r")[1:]
    for x in (mapped, whole.view("u1")[1:-3].view("u4"), np.broadcast_to(whole[0], N)):
        assert_same(pc.transform(x, lambda a: a * 3), np.asarray(x) * 3)
    with pytest.raises(ValueError, match="read-only"):
        pc.transform(whole[1:], lambda a: a * 3, out=mapped)


def test_no_launch_has_two_buffers_over_the_same_host_memory(whole, monkeypatch):
    extents, launches = {}, []
    over_host, launch = Storage.over_host, Kernels.launch

    def noting_extent(*args, **options):
        storage = over_host(*args, **options)
        extents[storage.handle] = storage  # alive, so that no handle comes twice
        return storage

    def noting_buffers(kernels, *args, **options):
        launches.append({extents[arg] for arg in kernels._args if arg in extents})
        launch(kernels, *args, **options)

    monkeypatch.setattr(Storage, "over_host", staticmethod(noting_extent))
    monkeypatch.setattr(Kernels, "launch", noting_buffers)
    for left, right in ((np.s_[:N], np.s_[N : 2 * N]), (np.s_[: 2 * N : 2], np.s_[1 : 2 * N : 2])):
        for source in (lambda s: whole[s], lambda s: pc.mapped_view(whole)[s]):
            for target in (lambda s: whole[s], lambda s: pc.mapped_view(whole)[s]):
                expected = whole[left] * 3
                assert_same(pc.transform(source(left), lambda a: a * 3, out=target(right)), expected)
                pair = pc.views.zip(source(left), target(right))
                assert_same(pc.transform(pair, lambda a, b: b - a), whole[left] * 2)
    assert any(launches)
    for first, second in (pair for buffers in launches for pair in itertools.combinations(buffers, 2)):
        assert not first.meets(second.origin, second.origin + second.nbytes)
