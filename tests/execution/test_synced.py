import numpy as np
import pytest

import pycompute as pc
from pycompute.memory.storage import Storage


@pytest.fixture
def moves(monkeypatch):
    """The transfers of synced vectors."""
    seen = []
    for name in ("upload", "download"):
        original = getattr(Storage, name)

        def counted(self, *args, name=name, real=original):
            if type(self) is not Storage:
                seen.append(name)
            return real(self, *args)

        monkeypatch.setattr(Storage, name, counted)
    return seen


def test_data_moves_only_after_the_other_side_has_changed(moves):
    synced = pc.SyncedVector(np.arange(5))
    assert (synced.to_numpy()[4], moves) == (4, [])
    assert (pc.reduce(synced), pc.reduce(synced[1:]), moves) == (10, 10, ["upload"])
    pc.fill(synced[:2], 7)
    for _ in range(2):
        with synced.host(write=False) as array:
            assert array.tolist() == [7, 7, 2, 3, 4]
    assert (pc.reduce(synced), moves) == (23, ["upload", "download"])
    with synced.host() as array:
        array[0] = 0
    pc.sort(synced, on="host")
    assert len(moves) == 2
    assert (pc.copy(synced).to_numpy().tolist(), moves[2:]) == ([0, 2, 3, 4, 7], ["upload"])


def test_the_two_sides_are_never_written_at_once():
    synced = pc.SyncedVector(np.arange(5))
    with synced.host() as array, pytest.raises(ValueError, match="open on the host"):
        pc.reduce(synced)
    with pytest.raises(ValueError, match="read-only"):
        array[0] = 1


def test_the_array_is_read_only_while_the_vector_lives():
    whole = np.arange(6)
    array = whole[:3]
    synced = pc.SyncedVector(array)
    part = synced[1:]
    for locked in (array, whole):
        with pytest.raises(ValueError, match="read-only"):
            locked[0] = 100
    with synced.host():
        array[0] = 100
    assert pc.reduce(synced) == 103
    del synced
    assert not array.flags.writeable
    del part
    assert (array.flags.writeable, whole.flags.writeable) == (True, True)


def test_two_vectors_over_one_array_see_each_other():
    array = np.arange(4)
    first, second = pc.SyncedVector(array), pc.SyncedVector(array)
    assert pc.reduce(second) == 6
    pc.fill(first, 2)
    assert pc.reduce(second) == 8
    with second.host() as opened:
        opened[0] = 0
    assert pc.reduce(first) == 6
    del first
    assert not array.flags.writeable


def test_data_that_cannot_be_locked_is_refused():
    with pytest.raises(TypeError, match="link a NumPy array"):
        pc.SyncedVector(bytearray(4))
    frozen = np.frombuffer(b"abc", np.uint8)
    assert pc.reduce(pc.SyncedVector(frozen)) == 294
    assert not frozen.flags.writeable


def test_pinned_and_borrowed_memory_is_writable_again():
    for array in (pc.pinned_empty(4, "i8"), np.from_dlpack(np.empty(4, "i8"))):
        synced = pc.SyncedVector(array)
        with synced.host():
            array[:] = 2
        assert pc.reduce(synced) == 8
        del synced
        assert array.flags.writeable


def test_each_row_of_an_array_can_be_linked():
    rows = np.zeros((2, 3), "i8")
    linked = [pc.SyncedVector(rows[k]) for k in (0, 1)]
    for k in (0, 1):
        with pc.fill(linked[k], k + 1).host():
            pass
    assert rows.tolist() == [[1] * 3, [2] * 3]
