import operator
from collections import abc

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pycompute as pc
from pycompute.containers import FlatMap, FlatSet
from tests.support import assert_same

KEYS = st.integers(-9, 9)
LISTS = st.lists(KEYS, max_size=20)
BULK = ("update", "intersection_update", "difference_update", "symmetric_difference_update")
QUESTIONS = ("isdisjoint", "issubset", "issuperset")


@settings(max_examples=40)
@given(
    LISTS,
    st.lists(
        st.tuples(st.sampled_from(["add", "discard", "__contains__"]), KEYS)
        | st.tuples(st.sampled_from(BULK + QUESTIONS), LISTS | LISTS.map(np.int64)),
        min_size=4,
    ),
)
def test_a_set_behaves_as_pythons(start, steps):
    ours, model = FlatSet(start, "i8"), set(start)
    for name, argument in steps:
        assert getattr(ours, name)(argument) == getattr(model, name)(argument)
        assert list(ours) == sorted(model)


@settings(max_examples=15)
@given(LISTS.map(set), LISTS.map(set))
def test_set_operators(a, b):
    for name in (
        "or",
        "and",
        "sub",
        "xor",
        "le",
        "lt",
        "ge",
        "gt",
        "eq",
        "ne",
        "ior",
        "iand",
        "isub",
        "ixor",
    ):
        operation = getattr(operator, f"__{name}__")
        expected = operation(set(a), b)
        for left, right in (
            (FlatSet(a, "i8"), FlatSet(b, "i8")),
            (FlatSet(a, "i8"), b),
            (set(a), FlatSet(b, "i8")),
        ):
            found = operation(left, right)
            assert (found if isinstance(found, bool) else set(found)) == expected


def test_a_large_set(rng):
    data, queries = rng.integers(0, 10**5, (2, 70_001))
    keys = FlatSet(pc.asvector(data))
    assert isinstance(keys, abc.MutableSet)
    assert_same(keys.to_vector(), np.unique(data))
    assert_same(keys.contains(pc.asvector(queries)), np.isin(queries, data))
    assert (keys.pop(), next(reversed(keys))) == tuple(np.unique(data)[:-3:-1])
    keys -= keys
    assert not keys


def test_a_set_does_not_keep_the_memory_of_its_repeats(context):
    before = context.pool._in_use
    keys = FlatSet(pc.views.constant(1 << 20, 5))
    assert context.pool._in_use - before < 1 << 12
    assert keys == {5}


def test_values_that_cannot_be_keys_are_absent_and_are_never_added():
    keys = FlatSet([0, 44, 255], "u1")
    strangers = [300, -1, 0.5, "a", None]
    assert not any(each in keys for each in strangers)
    assert list(keys.contains([44.0, *strangers])) == [True] + [False] * 5
    assert list(keys.contains(np.int64([44, 300, -1]))) == [True, False, False]
    assert list(keys & np.int64([300, 255])) == [255]
    assert keys != {0, 300, 255}
    assert keys != FlatSet(np.arange(3).astype("M8[s]"))
    for call in (
        lambda: keys.add(300),
        lambda: keys.update(np.int64([1, 300])),
        lambda: FlatSet([0.5], "u1"),
    ):
        with pytest.raises(ValueError, match="does not fit"):
            call()
    assert list(keys) == [0, 44, 255]


def test_float_keys():
    keys = FlatSet([0.1, -0.0, 0.0, np.inf], "f4")
    assert (len(keys), 0.1 in keys, 0 in keys, np.nan in keys, 1e300 in keys) == (3, True, True, False, False)
    assert list(keys.contains(np.array([0.1, np.nan, 1e300]))) == [True, False, False]
    for call in (
        lambda: keys.add(np.nan),
        lambda: keys.update([np.nan]),
        lambda: FlatMap(np.float32([np.nan]), [1]),
    ):
        with pytest.raises(ValueError, match="NaN"):
            call()


def test_struct_keys_and_values():
    pair = np.dtype([("a", "i4"), ("b", "f4")])
    table = FlatMap([(2, 1), (1, 5), (2, 0)], [(0, 0), (1, 1), (2, 2)], key_dtype=pair, value_dtype=pair)
    table[1, 6] = (3, 3)
    assert [key.item() for key in table] == [(1, 5), (1, 6), (2, 0), (2, 1)]
    assert table.lookup([(2, 0), (9, 9)], default=(7, 7)).to_numpy().tolist() == [(2, 2), (7, 7)]


@settings(max_examples=40)
@given(
    st.lists(st.tuples(KEYS, KEYS)),
    st.lists(
        st.tuples(st.sampled_from(["__setitem__", "setdefault", "get", "pop"]), KEYS, KEYS)
        | st.tuples(st.just("update"), st.lists(st.tuples(KEYS, KEYS)) | st.dictionaries(KEYS, KEYS)),
        min_size=4,
    ),
)
def test_a_map_behaves_as_a_dict(start, steps):
    ours, model = FlatMap(start, key_dtype="i8", value_dtype="i8"), dict(start)
    for name, *arguments in steps:
        assert getattr(ours, name)(*arguments) == getattr(model, name)(*arguments)
        assert list(ours.items()) == sorted(model.items())
    assert ours == model
    assert list(ours.lookup(range(-9, 10), default=99)) == [model.get(key, 99) for key in range(-9, 10)]


def test_a_large_map(rng):
    keys, values, gone = rng.integers(0, 10**5, (3, 70_001))
    table = FlatMap(pc.views.zip(pc.asvector(keys), pc.asvector(values)))
    model = dict(zip(keys.tolist(), values.tolist(), strict=True))
    assert isinstance(table, abc.MutableMapping)
    assert table == FlatMap(keys, values) != FlatMap(keys, values + 1)
    assert table.lookup(keys).to_numpy().tolist() == [model[key] for key in keys]
    table.discard_all(gone)
    kept = sorted(model.keys() - set(gone.tolist()))
    assert (list(table.keys()), list(table.values())) == (kept, [model[key] for key in kept])
    assert table.popitem() == (kept[-1], model[kept[-1]])
    table.clear()
    assert list(table.lookup([1], default=5)) == [5]


def test_missing_keys_and_bad_input():
    keys, table = FlatSet([1]), FlatMap({1: 2})
    for call in (lambda: keys.remove(2), FlatSet().pop, lambda: table[2], lambda: table.lookup([1, "a"])):
        with pytest.raises(KeyError):
            call()
    with pytest.raises(KeyError):
        del table[2]
    with pc.error_policy("code"):
        results = [
            keys.remove(2),
            keys.add("a"),
            FlatSet(5),
            table.pop(2),
            table.set(3, 0.5),
            FlatMap([1, 2]),
        ]
        results += [FlatMap([1, 2], [3]), table.update([5], [0.5]), table.setdefault(4), FlatMap().popitem()]
        assert {pc.status(result) for result in results} == {pc.Status.INVALID_VALUE}
    assert (keys, table) == ({1}, {1: 2})
