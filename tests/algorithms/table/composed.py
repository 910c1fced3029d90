"""The algorithms that are composed from views, and the reductions with kernels of their own."""

import numpy as np

import pycompute as pc
from tests.algorithms.entry import Entry, calling
from tests.algorithms.table.spine import bits, heads, running_sum, summable
from tests.support import any_bits, few_values, keys_in_runs


def few(rng, n, dtype):
    return (few_values(rng, n, dtype),)


def runs(rng, n, dtype):
    return (keys_in_runs(rng, n, dtype),)


def two(rng, n, dtype):
    return any_bits(rng, n, dtype), any_bits(rng, n, dtype)


def keyed(rng, n, dtype):
    return keys_in_runs(rng, n, "i4"), *summable(rng, n, dtype)


def with_indices(rng, n, dtype):
    return any_bits(rng, n, dtype), rng.integers(-n, max(n, 1), n, np.int32)


def with_places(rng, n, dtype):
    """Distinct places in an output with room to spare, half of them counted from its end."""
    places = rng.permutation(n + 5)[:n] - (n + 5) * (rng.random(n) < 0.5)
    return any_bits(rng, n, dtype), places.astype("i4"), any_bits(rng, n + 5, dtype)


def with_mask(rng, n, dtype):
    x, places, out = with_places(rng, n, dtype)
    mask = rng.random(n) < 0.5
    return x, np.where(mask, places, any_bits(rng, n, "i4")), mask, out


def with_offsets(rng, n, dtype):
    """Segments that are empty, short and over many tiles, with some elements outside them all."""
    starts = heads(keys_in_runs(rng, n + 1, "i4"))[n % 2 :]
    offsets = np.concatenate([np.repeat(starts, rng.choice([1, 1, 1, 2], len(starts))), [n] * (n % 3)])
    return *summable(rng, n, dtype), offsets.astype("i8") if len(offsets) else np.zeros(1, "i8")


def in_place(make):
    """Writes what `make` gives to the front of the range, and returns that part."""

    def expect(x):
        values = make(x).astype(x.dtype)
        x[: len(values)] = values
        return x[: len(values)]

    return expect


def for_each(x, **keywords):
    totals = pc.zeros(4, "i4")
    pc.for_each(x, lambda a: pc.atomic.add(totals, a & 3, a), **keywords)
    return totals.to_numpy()


def swap(x, y):
    x[...], y[...] = y.copy(), x.copy()
    return x, y


def scatter_if(x, places, mask, out):
    out[places[mask]] = x[mask]
    return out


def partition(x):
    passed = x > 0
    x[...] = np.concatenate([x[passed], x[~passed]])
    return int(passed.sum())


def sums_between(x, starts, ends):
    """Differences of one running sum, which are exact for `summable` input."""
    sums = np.cumsum(np.insert(x, 0, 0), dtype="f8" if x.dtype.kind == "f" else None)
    return (sums[ends] - sums[starts]).astype(x.sum().dtype)


def scan_by_key(keys, values):
    return scan_segments(values, np.append(heads(keys), len(keys)))


def exclusive_scan_by_key(keys, values):
    inclusive = scan_by_key(keys, values)
    return inclusive - values + 5


def segment_sums(x, offsets):
    return sums_between(x, offsets[:-1], offsets[1:])


def scan_segments(x, offsets, exclusive=False):
    sums = x.astype(x.sum().dtype)
    places = np.arange(offsets[0], offsets[-1])
    sums[places] = sums_between(x, np.repeat(offsets[:-1], np.diff(offsets)), places + (not exclusive))
    return sums


def positive(a):
    return a > 0


ENTRIES = [
    Entry("for_each", bits, for_each, lambda x: np.int32([x[x & 3 == k].sum(dtype="i4") for k in range(4)])),
    Entry("iota", bits, calling(pc.iota, 7), in_place(lambda x: np.arange(len(x)) + 7), ("i4", "u1")),
    Entry(
        "generate",
        bits,
        calling(pc.generate, lambda i: i * i),
        in_place(lambda x: np.arange(len(x)) ** 2),
    ),
    Entry("replace", few, calling(pc.replace, 2, 9), in_place(lambda x: np.where(x == 2, 9, x))),
    Entry(
        "replace_if",
        bits,
        calling(pc.replace_if, positive, 9),
        in_place(lambda x: np.where(x > 0, 9, x)),
        ("f4",),
    ),
    Entry(
        "replace_copy",
        few,
        calling(pc.replace_copy, 2, 9),
        lambda x: np.where(x == 2, 9, x),
        outputs=1,
    ),
    Entry("reverse", bits, pc.reverse, in_place(lambda x: x[::-1]), ("i4", "u1")),
    Entry("reverse_copy", bits, pc.reverse_copy, lambda x: x[::-1], outputs=1),
    Entry("rotate", bits, calling(pc.rotate, 200), in_place(lambda x: np.roll(x, -200))),
    Entry("rotate_copy", bits, calling(pc.rotate_copy, 200), lambda x: np.roll(x, -200), outputs=1),
    Entry("swap_ranges", two, pc.swap_ranges, swap),
    Entry(
        "adjacent_difference",
        bits,
        pc.adjacent_difference,
        lambda x: np.concatenate([x[:1], np.diff(x)]),
        ("i4", "u1"),
        outputs=1,
    ),
    Entry("gather", with_indices, pc.gather, np.take, outputs=1),
    Entry("scatter", with_places, pc.scatter, lambda x, places, out: scatter_if(x, places, ..., out)),
    Entry("scatter_if", with_mask, pc.scatter_if, scatter_if),
    Entry(
        "accumulate",
        lambda rng, n, dtype: ((rng.standard_normal(n) * 100).astype(dtype),),
        calling(pc.accumulate, init=3),
        lambda x: np.cumsum(np.insert(x, 0, 3))[-1],
        ("f4", "i4"),
    ),
    Entry("transform_reduce", bits, calling(pc.transform_reduce, abs), lambda x: abs(x).sum()),
    Entry("inner_product", two, pc.inner_product, lambda x, y: x.astype("i8") @ y),
    Entry("count", few, calling(pc.count, 2), lambda x: int((x == 2).sum())),
    Entry("count_if", bits, calling(pc.count_if, positive), lambda x: int((x > 0).sum())),
    Entry("min_element", bits, pc.min_element, lambda x: int(x.argmin()), ("i2", "f4"), shortest=1),
    Entry("max_element", bits, pc.max_element, lambda x: int(x.argmax()), ("i2", "?"), shortest=1),
    Entry(
        "minmax_element",
        bits,
        pc.minmax_element,
        lambda x: (int(x.argmin()), int(x.argmax())),
        ("i4", "u1", "f2", "f8"),
        tuned=True,
        shortest=1,
    ),
    Entry("partial_sum", summable, pc.partial_sum, running_sum, outputs=1),
    Entry("inclusive_scan_by_key", keyed, pc.inclusive_scan_by_key, scan_by_key, ("i4", "f2"), outputs=1),
    Entry(
        "exclusive_scan_by_key",
        keyed,
        calling(pc.exclusive_scan_by_key, init=5),
        exclusive_scan_by_key,
        ("f4",),
        outputs=1,
    ),
    Entry(
        "run_length_encode",
        runs,
        pc.run_length_encode,
        lambda x: (x[heads(x)], np.diff(heads(x), append=len(x))),
        outputs=2,
    ),
    Entry(
        "segmented_reduce",
        with_offsets,
        pc.segmented_reduce,
        segment_sums,
        ("f4", "u1", "i8", "f2"),
        outputs=1,
        tuned=True,
    ),
    Entry(
        "segmented_inclusive_scan",
        with_offsets,
        pc.segmented_inclusive_scan,
        scan_segments,
        ("f4",),
        outputs=1,
    ),
    Entry(
        "segmented_exclusive_scan",
        with_offsets,
        pc.segmented_exclusive_scan,
        calling(scan_segments, exclusive=True),
        ("i8",),
        outputs=1,
    ),
    Entry(
        "transform_if",
        bits,
        calling(pc.transform_if, np.negative, positive),
        lambda x: -x[x > 0],
        outputs=1,
    ),
    Entry("unique_copy", runs, pc.unique_copy, lambda x: x[heads(x)], ("i4", "u1"), outputs=1),
    Entry("unique", runs, pc.unique, in_place(lambda x: x[heads(x)])),
    Entry("remove", few, calling(pc.remove, 2), in_place(lambda x: x[x != 2])),
    Entry("remove_if", bits, calling(pc.remove_if, positive), in_place(lambda x: x[x <= 0])),
    Entry(
        "partition_copy",
        bits,
        calling(pc.partition_copy, positive),
        lambda x: (x[x > 0], x[x <= 0]),
        outputs=2,
    ),
    Entry("partition", bits, calling(pc.partition, positive), partition),
    Entry("stable_partition", bits, calling(pc.stable_partition, positive), partition),
]
