from collections import abc

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pycompute as pc
from pycompute.containers import Bitset, Stack, String
from tests.support import assert_same


@pytest.mark.parametrize("n", [0, 1, 31, 32, 33, 70_001])
def test_a_bitset_matches_an_array_of_bools(rng, n):
    a, b = rng.random((2, n)) < 0.5
    bits, others = Bitset(a), Bitset(pc.asvector(b))
    assert isinstance(bits, abc.Sequence)
    for found, expected in (
        (bits & others, a & b),
        (bits | others, a | b),
        (bits ^ others, a ^ b),
        (~bits, ~a),
    ):
        assert_same(found.to_vector(), expected)
        assert (found.count(), found.count(False)) == (expected.sum(), n - expected.sum())
        assert (found.any(), found.all(), found.none()) == (
            expected.any(),
            expected.all(),
            not expected.any(),
        )
    assert_same(bits.indices(), np.flatnonzero(a))
    assert bits[::-3] == Bitset(a[::-3])

    places = rng.integers(-n, max(n, 1), (3, n // 2))
    bits.set(places[0])
    bits.reset(pc.asvector(places[1]))
    bits.flip(places[2])
    a[places[0]] = True
    a[places[1]] = False
    np.logical_xor.at(a, places[2], True)
    assert_same(np.asarray(bits), a)
    assert_same(bits.test(places[0]), a[places[0]])
    bits.flip()
    assert bits == Bitset(~a)
    bits.set()
    assert bits.count() == n
    bits ^= bits
    assert bits == Bitset(n)


def test_single_bits():
    bits = Bitset([0, 2, 0])
    bits[0] = True
    bits[-2] = False
    bits.append(True)
    assert (list(bits), bits[3], bits.index(True, 1), True in bits, 2 in bits) == (
        [1, 0, 0, 1],
        True,
        3,
        True,
        False,
    )
    bits[1:3] = True
    bits.resize(2)
    bits.resize(40)
    assert list(bits.indices()) == [0, 1]
    bits.reset()
    assert bits.none()


def test_a_bad_index_changes_no_bit():
    bits = Bitset(33)
    for indices in (33, -34, [0, 33], pc.asvector([0, -34])):
        with pytest.raises(IndexError):
            bits.set(indices)
    with pc.error_policy("code"):
        assert all(
            map(pc.status, [bits.set(0, 2), bits.index(True), bits.flip([0.5]), Bitset(-1), bits.append(3)])
        )
        with pytest.raises(ValueError, match="lengths must be equal"):
            bits & Bitset(32)
    assert (len(bits), bits.count()) == (33, 0)


TEXTS = st.text("ab", max_size=30).map(str.encode)
BOUNDS = st.none() | st.integers(-35, 35)


@settings(max_examples=120)
@given(TEXTS, st.text("ab", max_size=3).map(str.encode) | TEXTS, BOUNDS, BOUNDS)
def test_a_string_behaves_as_bytes(data, sub, start, end):
    text = String(data)
    for name in ("find", "rfind", "count"):
        assert getattr(text, name)(sub, start, end) == getattr(data, name)(sub, start, end)
    for name in ("startswith", "endswith", "__contains__", "__eq__", "__lt__", "__ge__"):
        assert getattr(text, name)(sub) == getattr(data, name)(sub)
    assert list(text.find_all(sub)) == [k for k in range(len(data) + 1) if data.startswith(sub, k)]
    assert bytes(sub + text[start:end] + String(sub)) == sub + data[start:end] + sub


def test_long_and_accented_text():
    data = "größer als " * 9000 + "a" * 1001
    text, raw = String(data), data.encode()
    assert isinstance(text, abc.Sequence)
    assert (len(text), str(text), text[2], text.index("ß")) == (len(raw), data, raw[2], 4)
    for sub in ("größer als größer als g", "aaa", "als a", "größer als größer alt"):
        assert text.count(sub) == data.count(sub)
    assert text.count(ord("g")) == 9000
    assert str(text[:3]) == "gr\ufffd"
    assert String(pc.asvector(np.uint8([104, 105]))) == "hi"
    with pc.error_policy("code"):
        assert all(
            map(pc.status, [text.index("z"), text.find(256), String([0.5]), String(5), text[:3].decode()])
        )


def test_a_stack():
    stack = Stack(range(3))
    assert isinstance(stack, abc.Collection)
    stack.push(7)
    stack.extend(Stack([8, 9]))
    assert (stack.top(), stack.pop(), list(stack.pop_many(2)), list(stack)) == (9, 9, [8, 7], [0, 1, 2])
    assert (2 in stack, 7 in stack) == (True, False)
    with pytest.raises(IndexError, match="has 3 values"):
        stack.pop_many(4)
    stack.clear()
    with pc.error_policy("code"):
        assert all(map(pc.status, [stack.pop(), stack.top(), stack.push(0.5)]))
    assert not stack


def test_containers_stay_on_their_queue(device):
    other = pc.Queue(pc.Context(device))
    bits, text = Bitset([True, False], on=other), String("abab", on=other)
    results = (
        bits[:0],
        bits.to_vector(),
        bits.test([0]),
        ~bits,
        text + "c",
        text.copy(),
        Stack(text, on=other),
    )
    assert all(result.queue == other for result in results)
    assert text.find(String("ba")) == 1
