"""format_1.pickle was written by the first release. Every later one must open it, so never write it again."""

import copy
import io
import pickle
from pathlib import Path

import numpy as np
import pytest

import pycompute as pc
from tests.support import any_bits, assert_same

STORED = (Path(__file__).parent / "format_1.pickle").read_bytes()
RECORD = np.dtype([("größe", "i1"), ("when", "M8[s]")], align=True)


def test_format_1_opens():
    saved = pickle.loads(STORED)
    assert_same(saved["numbers"], np.int16([1, -2, 3]))
    assert_same(saved["records"], np.array([(1, 86400)], RECORD))
    assert list(saved["set"]) == [1, 3]
    assert dict(saved["map"].items()) == {1: 6, 2: 5}
    assert list(saved["bits"]) == [True, False, True]
    assert str(saved["text"]) == "hé"
    assert saved["stack"].pop() == 2
    assert saved["generator"].bit_generator.random_raw() == 1955073260
    assert saved["threefry"].random_raw() == 0xE17EAE66
    assert saved["twister"].random_raw() == 4123659995
    assert saved["minstd"].random_raw() == 399268537


def test_pickles_name_only_public_classes():
    modules = set()

    class GraphCapture(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module)
            return super().find_class(module, name)

    GraphCapture(io.BytesIO(pickle.dumps(pickle.loads(STORED)))).load()
    assert modules == {"numpy", "pycompute", "pycompute.containers", "pycompute.random"}


def test_a_newer_or_missing_format_is_a_clear_error():
    for saved in pickle.loads(STORED).values():
        _, *fields = saved.__getstate__()
        blank = object.__new__(type(saved))
        with pytest.raises(pc.UnsupportedError, match=r"format 2.*upgrade"):
            blank.__setstate__((2, *fields))
        with pytest.raises(ValueError, match="no format version"):
            blank.__setstate__({})


def test_any_damaged_state_is_refused_or_gives_an_object_that_works():
    odd = [None, -1, 0, 1 << 70, 2.5, "O", b"", b"abc", [], (1,), (1, 2), (-1, -1), (1 << 200, 1)]
    odd += [*map(np.dtype, ["O", "U2", "V0", ">i2"]), pc.asvector(np.uint8([1, 2, 3, 4, 5]))]
    for saved in pickle.loads(STORED).values():
        state = saved.__getstate__()
        damaged = [(*state[:k], value, *state[k + 1 :]) for k in range(1, len(state)) for value in odd]
        refusals = []
        for each in [state[:-1], (*state, 0), *damaged]:
            loaded = object.__new__(type(saved))
            try:
                loaded.__setstate__(each)
            except pc.Error as error:
                refusals.append(str(error))
            else:
                assert (loaded.random_raw() if hasattr(loaded, "random_raw") else len(list(loaded))) >= 0
        assert len(refusals) > len(damaged) / 2
        assert all("is damaged" in message for message in refusals)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize("dtype", ["?", "f2", "c16", "m8[ms]", RECORD, pc.types.float3])
def test_vectors_keep_their_bits(rng, dtype, protocol):
    for n in (0, 9):
        data = any_bits(rng, n, dtype)
        assert_same(pickle.loads(pickle.dumps(pc.asvector(data), protocol)), data)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_clones_are_independent_and_can_grow(clone):
    whole = pc.arange(6)
    part = clone(whole[::-2])
    part.append(9)
    part[0] = 7
    assert (list(part), list(whole)) == ([7, 3, 1, 9], [0, 1, 2, 3, 4, 5])

    saved = pickle.loads(STORED)
    for name in ("set", "map", "bits", "text", "stack"):
        assert clone(saved[name]) == saved[name]
    clone(saved["set"]).add(2)
    clone(saved["map"]).set(1, 0)
    clone(saved["bits"]).flip(0)
    clone(saved["stack"]).push(3)
    fresh = pickle.loads(STORED)
    assert all(saved[name] == fresh[name] for name in ("set", "map", "bits", "stack"))
