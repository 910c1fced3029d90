"""Where Python would raise, the call reports an error with the line. Elsewhere it does not."""

import random
import time
import types

import numpy as np
import pytest

import pycompute as pc
from tests.compiler.support import assert_as_python, builds, run
from tests.support import assert_same

N = np.int32([0, 1, 2, 7])
TABLE = np.int32([1, 2, 3])


def asserts(n):
    assert n < 5, "too large"
    return n


def raises(n):
    if n > 5:
        raise IndexError("no such item")
    return n


def indexes(n):
    return TABLE[n]


def private(n):
    return np.zeros(3, "i4")[n]


def walks(n):
    total = 0
    for k in range(int(n) << 58):
        total += TABLE[k]
    return total


def spins(n):
    while TABLE[n] != 0:
        n += 1
    return n


def narrows(n):
    total = np.int8(0)
    for k in range(n * 100):
        total ^= k
    return total


def outgrows(n):
    power = 1
    for _ in range(n * 10):
        power *= 3
    return power


def unbound(n):
    for k in range(n):
        last = k
    return last


@pytest.mark.parametrize(
    ("f", "kind", "text"),
    [
        (asserts, ValueError, "assert n < 5"),
        (raises, IndexError, "raise IndexError"),
        (indexes, IndexError, "return TABLE"),
        (private, IndexError, "return np.zeros"),
        (walks, IndexError, r"total \+= TABLE"),
        (spins, IndexError, "while TABLE"),
        (narrows, OverflowError, r"total \^= k"),
        (outgrows, OverflowError, r"power \*= 3"),
        (unbound, ValueError, "return last"),
    ],
)
@pytest.mark.parametrize("on", [None, "host"])
def test_a_fault_names_its_line(f, kind, text, on):
    with pytest.raises(kind, match=rf"in {f.__name__}, line \d+ of .*test_faults.py: {text}") as caught:
        pc.transform(N, f, on=on)
    assert isinstance(caught.value, pc.Error)
    pc.default_queue().finish()


def test_a_fault_is_a_code_under_that_policy():
    with pc.error_policy("code"):
        result = pc.transform(pc.asvector(N), asserts).to_numpy()
    assert pc.status(result) != 0
    assert "transform: an assertion failed" in str(result.error)


def test_nothing_is_stored_after_a_fault():
    whole = pc.zeros(12, "i4")
    part, table = whole[4:8], pc.asvector(TABLE)

    def g(i):
        part[i] = table[i] + 10

    pc.for_each(pc.views.counting(100), g)
    with pytest.raises(IndexError):
        whole.to_numpy()
    assert whole.to_numpy().tolist() == [0, 0, 0, 0, 11, 12, 13, 0, 0, 0, 0, 0]


def test_only_what_a_loop_would_evaluate_can_fault():
    table, x = pc.asvector(TABLE), pc.asvector(np.int32([0, 1, 2, *[99] * 70_000]))

    def guarded(i):
        value = table[i]
        return np.where(i < 3, value * 2, -1) + np.where(i >= 3, 0, table[table[i] - 1])

    assert run(guarded, N).tolist() == [3, 6, 9, -1]
    assert pc.find_if(x, lambda i: table[i] == 3) == 2
    assert_same(pc.transform_if(x, lambda i: table[i], lambda i: i < 3), TABLE)
    with pytest.raises(IndexError):
        pc.find_if(x, lambda i: table[i] == 4)
    with pytest.raises(IndexError):
        run(lambda i: np.where(i > 0, table[i], 0), N)
    with pytest.raises(IndexError):
        run(lambda i: np.where(i < 3, table[i], 0) + table[i], N)


def test_a_loop_whose_checks_are_proved_first_still_makes_them():
    table = np.arange(50, dtype="i4")

    def window(start):
        return sum(table[start + 2 * k] for k in range(20))

    assert_as_python(window, np.int32([0, 11, -50, -7]))
    for start in (12, -51, 2**31 - 20):
        with pytest.raises(IndexError):
            run(window, np.int32([0, start]))


def test_a_permutation_takes_pythons_indices():
    x = pc.asvector(TABLE)
    assert pc.views.permutation(x, [-1, 0]).to_numpy().tolist() == [3, 1]
    with pytest.raises(IndexError, match="permutation"):
        pc.reduce(pc.views.permutation(x, [0, 3]))
    pc.fill(pc.views.permutation(x, [-4, 1]), 9)
    with pytest.raises(IndexError, match="fill"):
        x.to_numpy()
    assert_same(x, np.int32([1, 9, 3]))


def test_a_fault_in_a_captured_view_ends_the_functions_loop():
    view = pc.views.permutation(pc.asvector(TABLE), pc.asvector([0, 5]))

    def f(n):
        while view[n % 2] != 77 and n > 0:
            n += 2
        return n

    with pytest.raises(IndexError, match="permutation"):
        run(f, N[:2])


TOTAL, SEEN, BOX = 0, [], types.SimpleNamespace(count=0, rng=np.random.default_rng(0), items={})


def adds_up(n):
    global TOTAL
    TOTAL += n
    return TOTAL


def counts(n):
    BOX.count += 1
    return n


def remembers(n):
    BOX.items[1] = n
    return n


def hides(n):
    try:
        return n.bit_count()
    except Exception:
        return -1


def hides_a_fault(n):
    try:
        return TABLE[n]
    except LookupError:
        return -1


def without_source(f):
    """The same function, as one that was typed at a prompt."""
    return types.FunctionType(
        f.__code__.replace(co_filename="<prompt>"),
        globals() | {"__name__": "__main__", "__loader__": None, "__spec__": None, "__file__": None},
    )


@pytest.mark.parametrize("prepare", [lambda f: f, without_source], ids=["source", "none"])
@pytest.mark.parametrize(
    ("f", "words"),
    [
        (lambda n: random.random() < 0.5, r"rng\.stream"),
        (lambda n: n + np.random.rand(), r"rng\.stream"),
        (lambda n: n + BOX.rng.integers(9), r"rng\.stream"),
        (lambda n: n + time.time(), "clock"),
        (lambda n: SEEN.append(n) or n, "captured list"),
        (adds_up, "outer name 'TOTAL'.*inclusive_scan"),
        (counts, "attribute 'count'"),
        (remembers, "captured dict"),
        (hides, "bit_count"),
        (hides_a_fault, "`try` cannot catch the IndexError"),
    ],
)
def test_what_would_differ_from_python_is_refused(f, words, prepare):
    before = builds()
    with pytest.raises(pc.Error, match=rf"{words}.*line \d+"):
        run(prepare(f), N)
    assert (builds(), TOTAL, SEEN, BOX.count, BOX.items) == (before, 0, [], 0, {})


def test_a_try_around_the_hosts_own_work_is_pythons():
    def f(n):
        try:
            scale = BOX.items["scale"]
        except KeyError:
            scale = 2
        with np.errstate(all="ignore"):
            return n * scale

    assert_as_python(f, N)
