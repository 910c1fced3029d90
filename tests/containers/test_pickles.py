"""The .pickle files are what releases wrote. Every later release must open them, so never write one again.

Release 1.0 wrote format_1.pickle and release_1_0.pickle. A new class or format goes into a new file.
"""

import copy
import io
import pickle
from pathlib import Path

import numpy as np
import pytest

import pycompute as pc
from tests.array.support import assert_same as assert_same_array
from tests.support import any_bits, assert_same

STORED, RELEASE_1_0, RELEASE_1_1 = (
    (Path(__file__).parent / f"{name}.pickle").read_bytes()
    for name in ("format_1", "release_1_0", "release_1_1")
)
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


def test_errors_and_synced_vectors_of_release_1_0_open():
    saved = pickle.loads(RELEASE_1_0)
    assert_same(saved["synced"].to_numpy(), np.int16([1, -2, 3]))
    assert_same(saved["lanes"], np.array([(1, 2)], pc.types.int2))
    kinds = pc.Error, pc.OutOfMemoryError, pc.UnsupportedError, IndexError, TypeError, ValueError
    for error, kind in zip(saved["errors"], kinds, strict=True):
        assert isinstance(error, kind)
        assert (str(error), error.call, error.code) == ("why", "clFinish", pc.Status.OUT_OF_RESOURCES)
    assert (type(saved["build"]), saved["build"].log) == (pc.BuildError, "a.cl:3: oops\n")
    assert pc.status(saved["failure"]) is pc.Status.MAP_FAILURE
    assert [code.name for code in saved["codes"]] == ["SUCCESS", "UNKNOWN_9999"]


def test_arrays_and_streams_of_release_1_1_open():
    saved = pickle.loads(RELEASE_1_1)
    assert_same_array(saved["matrix"], np.int16([[1, 4], [2, 5], [3, 6]]))
    assert_same_array(saved["scalar"], np.float32(1.5))
    assert_same_array(saved["empty"], np.zeros((0, 3), bool))
    assert saved["stream"].bits(7) == 4032044834


def versioned():
    """The stored objects whose state starts with a format version."""
    return [*pickle.loads(STORED).values(), *pickle.loads(RELEASE_1_1).values()]


def classes_in(data):
    """Each as its module and name."""
    found = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            found.add((module, name))
            return super().find_class(module, name)

    Recorder(io.BytesIO(data)).load()
    return found


def test_pickles_name_only_public_classes():
    modules = {module for module, _ in classes_in(pickle.dumps(versioned()))}
    assert modules == {"numpy", "pycompute", "pycompute.containers", "pycompute.random"}


def test_every_class_with_a_format_is_stored():
    public = [getattr(module, name) for module in (pc, pc.containers, pc.random) for name in module.__all__]
    classes = [each for each in public if hasattr(each, "__setstate__")]
    wanted = {(each.__module__, each.__name__) for each in classes if each.__reduce__ is object.__reduce__}
    assert wanted == classes_in(pickle.dumps(versioned())) - {("numpy", "dtype")}


def test_a_newer_or_missing_format_is_a_clear_error():
    for saved in versioned():
        _, *fields = saved.__getstate__()
        blank = object.__new__(type(saved))
        with pytest.raises(pc.UnsupportedError, match=r"format 2.*upgrade"):
            blank.__setstate__((2, *fields))
        with pytest.raises(ValueError, match="no format version"):
            blank.__setstate__({})


def use(loaded):
    if isinstance(loaded, pc.Array):
        return loaded.to_numpy().size
    if isinstance(loaded, pc.random.Stream):
        return loaded.bits(0)
    return loaded.random_raw() if hasattr(loaded, "random_raw") else len(list(loaded))


def test_any_damaged_state_is_refused_or_gives_an_object_that_works():
    odd = [None, -1, 0, 1 << 70, 2.5, "O", b"", b"abc", [], (1,), (1, 2), (-1, -1), (1 << 200, 1)]
    odd += [*map(np.dtype, ["O", "U2", "V0", ">i2"]), pc.asvector(np.uint8([1, 2, 3, 4, 5]))]
    for saved in versioned():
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
                assert use(loaded) >= 0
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
