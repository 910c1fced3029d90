import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pycompute as pc
from pycompute.containers import growth
from tests.support import assert_same

PLACES = st.integers(-90, 90)
BOUNDS = st.none() | PLACES
STEPS = st.one_of(
    st.tuples(st.just("append"), PLACES),
    st.tuples(st.just("extend"), st.integers(0, 70).map(range)),
    st.tuples(st.just("insert"), PLACES, PLACES),
    st.tuples(st.just("pop"), PLACES),
    st.tuples(
        st.just("__delitem__"), st.builds(slice, BOUNDS, BOUNDS, st.sampled_from([1, 1, -1, 2, 3, -7]))
    ),
    st.tuples(st.just("clear")),
)


@settings(max_examples=80)
@given(st.lists(STEPS, min_size=5, max_size=25))
def test_it_behaves_as_a_list(steps):
    vector, model = pc.arange(20), list(range(20))
    for name, *arguments in steps:
        try:
            expected = getattr(model, name)(*arguments)
        except IndexError:
            with pytest.raises(IndexError):
                getattr(vector, name)(*arguments)
        else:
            assert getattr(vector, name)(*arguments) == expected
        assert list(vector) == model


@pytest.mark.parametrize("room", [0, 100])
def test_a_vector_takes_parts_of_itself(room):
    vector = pc.arange(3)
    vector.reserve(room)
    vector.extend(vector)
    vector.insert(1, vector[::-2])
    vector.extend(k * k for k in range(3))
    vector.extend(pc.views.counting(2, 8))
    assert list(vector) == [0, 2, 0, 1, 1, 2, 0, 1, 2, 0, 1, 4, 8, 9]


def test_resize_and_reserve():
    vector = pc.Vector([1, 2, 3])
    vector.resize(1)
    vector.resize(3)
    vector.resize(4, 9)
    vector.reserve(1000)
    vector.reserve(2)
    assert (list(vector), vector.capacity) == ([1, 0, 0, 9], 1000)
    vector.clear()
    assert (len(vector), vector.capacity) == (0, 1000)


def test_appending_is_amortised():
    vector, capacities = pc.empty(0, np.int64), set()
    for k in range(3000):
        vector.append(k)
        capacities.add(vector.capacity)
    assert_same(vector, np.arange(3000))
    assert sum(capacities) < 4 * 3000


def test_structs():
    vector = pc.empty(0, [("id", "u1"), ("price", "f4")])
    vector.append((1, 0.5))
    vector.insert(0, (2, 1.5))
    vector.extend([(3, 2.5)])
    assert vector.to_numpy().tolist() == [(2, 1.5), (1, 0.5), (3, 2.5)]


def test_earlier_slices_stay_safe():
    vector = pc.arange(100)
    early = vector[90:]
    vector.extend(range(1000))
    vector.clear()
    others = [pc.full(100, -1) for _ in range(4)]
    assert list(early) == list(range(90, 100))
    pc.fill(early, 5)
    assert all(list(other) == [-1] * 100 for other in others)


def test_earlier_views_keep_their_length():
    vector = pc.arange(4)
    doubled, pairs = pc.views.transform(vector, lambda x: x * 2), pc.views.zip(vector, np.arange(4))
    vector.extend(range(1000))
    guarded = pc.full(2000, -1)
    pc.transform(pairs, lambda a, b: a + b, out=guarded[:4])
    assert list(guarded) == [0, 2, 4, 6] + [-1] * 1996
    assert list(doubled) == [0, 2, 4, 6]


def test_a_selection_can_grow():
    kept = pc.copy_if(pc.arange(9), lambda x: x > 6)
    kept.append(1)
    assert list(kept) == [7, 8, 1]


def test_only_an_owner_changes_its_length(context):
    whole = pc.arange(4)
    borrowers = (
        whole[:],
        whole.view("u8"),
        pc.mapped_view(np.arange(4)),
        pc.asvector(pc.Buffer(context, 32), "i8"),
    )
    for vector in borrowers:
        with pc.error_policy("code"):
            results = [vector.append(1), vector.extend([]), vector.insert(0, 1), vector.pop(), vector.clear()]
            results += [vector.delete(0), vector.resize(1), vector.reserve(9)]
        assert all("does not own" in str(result.error) for result in results)
        assert len(vector) == vector.capacity == 4


REFUSED = {
    "300 does not fit": lambda v: v.append(300),
    "0.5 does not fit": lambda v: v.extend([1, 0.5]),
    "position 1 does not fit": lambda v: v.insert(0, np.array([1, 300])),
    "cannot be elements": lambda v: v.extend(np.zeros(2, "M8[s]")),
    "expected a range": lambda v: v.extend(5),
    "out of range": lambda v: v.delete(3),
    "between 0 and": lambda v: v.resize(-1),
    "bytes": lambda v: v.reserve(1 << 50),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_failure_changes_nothing(message):
    vector = pc.asvector(np.uint8([1, 2, 3]))
    with pytest.raises(pc.Error, match=message):
        REFUSED[message](vector)
    assert list(vector) == [1, 2, 3]


def test_it_grows_by_less_when_memory_is_short(monkeypatch):
    def scarce(queue, length, dtype, allocate=growth.allocate):
        if length > 150:
            raise pc.OutOfMemoryError("no room")
        return allocate(queue, length, dtype)

    monkeypatch.setattr(growth, "allocate", scarce)
    vector = pc.arange(100)
    vector.append(100)
    assert list(vector) == list(range(101))


def test_a_generator_is_inserted_as_a_range():
    v = pc.asvector([1, 4])
    v.insert(1, (k for k in (2, 3)))
    assert_same(v, np.array([1, 2, 3, 4]))
