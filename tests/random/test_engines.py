import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pycompute as pc
from pycompute.random import MT19937, Generator, LinearCongruential, Philox, Threefry
from tests.support import assert_same, builds

ENGINES = (Philox, Threefry, MT19937, LinearCongruential)
ONES = 0xFFFFFFFF
PI = (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344, 0xA4093822, 0x299F31D0, 0x082EFA98, 0xEC4E6C89)

# Random123's known answers: the counter, the key and the block.
KNOWN_BLOCKS = [
    (Philox, [0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    (Philox, [ONES] * 4, [ONES] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    (Philox, PI[:4], PI[4:6], [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]),
    (Threefry, [0] * 4, [0] * 4, [0x9C6CA96A, 0xE17EAE66, 0xFC10ECD4, 0x5256A7D8]),
    (Threefry, [ONES] * 4, [ONES] * 4, [0x2A881696, 0x57012287, 0xF6C7446E, 0xA16A6732]),
    (Threefry, PI[:4], PI[4:], [0x59CD1DBB, 0xB8879579, 0x86B5D00C, 0xAC8B6D84]),
]


def joined(words):
    return sum(word << 32 * place for place, word in enumerate(words))


def test_known_blocks(strategy):
    for kind, counter, key, block in KNOWN_BLOCKS:
        assert_same(kind(joined(key)).advance(4 * joined(counter)).random_raw(4), np.uint32(block))


def test_the_ten_thousandth_values_of_the_cpp_standard(strategy):
    assert MT19937(5489).random_raw(10000)[-1] == 4123659995
    assert LinearCongruential(1).random_raw(10000)[-1] == 399268537
    assert Philox(20111115).random_raw(10000)[-1] == 1955073260


def philox_by_numpy(key, first, blocks):
    counters = [(first + k) % 2**128 for k in range(blocks)]
    x = [np.uint64([counter >> 32 * place & ONES for counter in counters]) for place in range(4)]
    for turn in range(10):
        a, b = x[0] * 0xD2511F53, x[2] * 0xCD9E8D57
        low, high = (key + turn * 0x9E3779B9) & ONES, ((key >> 32) + turn * 0xBB67AE85) & ONES
        x = [b >> 32 ^ x[1] ^ low, b & ONES, a >> 32 ^ x[3] ^ high, a & ONES]
    return np.stack(x, axis=1).astype(np.uint32).ravel()


@pytest.mark.parametrize("first", [0, 2**32 - 1007, 2**64 - 5, 2**96 - 3, 2**128 - 9000])
def test_philox_carries_through_its_counter(strategy, first):
    expected = philox_by_numpy(2**63 + 11, first, 20_000)
    for phase in range(4):
        engine = Philox(2**63 + 11).advance(4 * first + phase)
        assert_same(engine.random_raw(len(expected) - phase), expected[phase:])


def test_long_streams_match_plain_references(strategy):
    n = 150_001
    assert_same(MT19937(42).random_raw(n), np.random.RandomState(42).randint(0, 2**32, n, np.uint32))
    words = [42]
    for _ in range(n):
        words.append(words[-1] * 48271 % (2**31 - 1))
    assert_same(LinearCongruential(42).random_raw(n), np.uint32(words[1:]))


@pytest.mark.parametrize("kind", ENGINES)
def test_splitting_or_skipping_draws_changes_no_bit(strategy, kind):
    sizes = [1, 0, 2, 31, 623, 624, 625, 3, 2049, 70_001, 5]
    whole = kind(3).random_raw(sum(sizes)).to_numpy()
    engine, start = kind(3), 0
    for turn, size in enumerate(sizes):
        if turn % 3 == 0:
            engine.advance(size)
        else:
            assert_same(engine.random_raw(size), whole[start : start + size])
        start += size


def test_the_twister_jumps_as_far_as_it_runs():
    far = 3_000_017
    assert_same(MT19937(1).advance(far).random_raw(700), MT19937(1).random_raw(far + 700)[far:])
    twice = MT19937(1).advance(2**99 + 5).advance(2**99)
    assert_same(twice.random_raw(700), MT19937(1).advance(2**100 + 5).random_raw(700))


@pytest.mark.parametrize("kind", ENGINES)
def test_seeds_and_children_give_their_own_repeatable_streams(kind):
    def starts():
        parent = kind(9)
        children = [*parent.spawn(2), *parent.spawn(1)]
        seeds = (0, 2**200, [1, 2], [2, 1], np.random.SeedSequence(9))
        engines = [parent, *children, *children[0].spawn(1), *map(kind, seeds)]
        return [tuple(engine.random_raw(4)) for engine in engines]

    first = starts()
    assert first == starts()
    assert first[0] == tuple(kind(np.int8(9)).random_raw(4))
    assert len({*first, tuple(kind().random_raw(4)), tuple(kind().random_raw(4))}) == len(first) + 2


@pytest.mark.parametrize("kind", ENGINES)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_clone_carries_on_from_the_same_place(kind, clone):
    rng = Generator(kind(np.arange(3)))
    rng.bit_generator.random_raw(1001)
    rng.spawn(2)
    twin = clone(rng)
    for ours, theirs in ((rng, twin), (*rng.spawn(1), *twin.spawn(1))):
        assert_same(ours.bit_generator.random_raw(700), theirs.bit_generator.random_raw(700))


@pytest.mark.parametrize("kind", [Philox, MT19937])
def test_threads_and_queues_share_one_stream(context, kind):
    engine, queues = kind(5), [pc.Queue(context) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda k: engine.random_raw(100, on=queues[k % 4]).to_numpy(), range(40)))
    assert_same(np.sort(np.concatenate(parts)), np.sort(kind(5).random_raw(4000)))


def test_the_twister_moves_between_contexts(device):
    engine = MT19937(5)
    parts = [engine.random_raw(700, on=on).to_numpy() for on in (None, pc.Context(device), None)]
    assert_same(np.concatenate(parts), MT19937(5).random_raw(2100))


def test_seeds_and_positions_build_nothing():
    Philox(0).random_raw(5)
    before = builds()
    for seed in range(20):
        Philox(seed).advance(seed).random_raw(seed + 1)
    assert builds() == before


@pytest.mark.parametrize("kind", ENGINES)
def test_bad_input(kind):
    for call in (lambda: kind(-1), lambda: kind(1).advance(-1), lambda: kind(1).advance(2**256)):
        with pytest.raises(ValueError, match=r"seed|advances"):
            call()
    with pc.error_policy("code"):
        for result in (kind(0.5), kind("a").random_raw(3), kind(1).random_raw(-1), kind(1).spawn(None)):
            assert pc.status(result) == pc.Status.INVALID_VALUE
