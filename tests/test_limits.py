"""The limits of docs/limits.md. At each a call works; past it, it is refused in little time and memory."""

import functools
import sys

import numpy as np
import pytest

import pycompute as pc
import pycompute.array as xp
from tests.opencl.support import SET, download, run
from tests.support import assert_same

X = np.arange(50, dtype=np.int32)[::-1].copy()


def nested(step, count, start):
    return functools.reduce(lambda inner, _: step(inner), range(count), start)


def looped(count):
    return lambda a: nested(lambda value: value * value + a, count // 2, a)


def with_bits(count):
    """A function with 2**count paths, and no source text."""
    return eval(f"lambda a: sum(1 if a >> bit & 1 else 0 for bit in range({count}))")


def idle(count):
    """A function that takes many steps to trace, and has no operations."""
    return lambda a: a + len([k for k in range(count)])  # noqa: C416


def descend(a, depth):
    return a if depth == 0 or a <= 0 else descend(a - 1, depth - 1)


def with_array(size):
    def f(a):
        own = np.zeros(size, np.uint8)
        own[-1 - a] = a
        return own[size - 1 - a] + own[0]

    return f


def with_arrays(count):
    def f(a):
        arrays = [np.zeros(8192, np.uint8) for _ in [None] * count]
        for own in arrays:
            own[a] = 1
        return sum(np.int32(own[a] + own[a + 1]) for own in arrays)

    return f


def rounds(a, depth):
    """`depth` nested loops, which run once for an odd `a`."""
    if depth == 0:
        return 1
    for _ in range(a & 1):
        return rounds(a, depth - 1)
    return 0


def with_sum(size):
    return lambda a: (np.ones(size, np.int32) * a).sum()


def lookups(tables):
    return lambda a: sum(table[a] for table in tables)


def helpers(depth):
    function = pc.function("int f0(int x) { return x + 1; }")
    for level in range(1, depth):
        function = pc.function(f"int f{level}(int x) {{ return f{level - 1}(x) + 1; }}", uses=[function])
    return function


def including(folder, files):
    """A program that includes the first of `files`, which are given as texts."""
    for number, text in enumerate(files):
        (folder / f"{number}.h").write_text(text)
    (folder / "main.cl").write_text('#include "0.h"\n' + SET.replace("= value", "= value + EXTRA"))
    return pc.Program.from_file(pc.default_context(), folder / "main.cl").build()


def with_values(folder, count):
    (folder / "idle.cl").write_text("kernel void idle(PC_PARAMS) { PC_BEGIN; }")
    return pc.Algorithm(folder / "idle.cl").run("idle", 1, values={f"v{k}": k for k in range(count)})


def chain(depth):
    return [*(f'#include "{number}.h"\n' for number in range(1, depth)), "#define EXTRA 2\n"]


def array_refusals():
    deepest, longest = xp.zeros((1,) * 64, [("a", "i4", 2)]), xp.broadcast_to(xp.asarray(X)[:1], 2**62)
    yield "64 dimensions", lambda: xp.zeros((1,) * 65)
    yield "64 dimensions", lambda: xp.asarray(nested(lambda inner: [inner], 65, 1))
    yield "64 dimensions", lambda: deepest[None]
    yield "64 dimensions", lambda: deepest["a"]
    yield "64 dimensions", lambda: deepest[np.zeros((1, 1), int)]
    yield "64 dimensions", lambda: xp.stack([deepest])
    yield "2**62 elements", lambda: xp.concat([longest, longest[:1]])
    yield "2**62 elements", lambda: longest + xp.asarray(X)[:2, None]
    yield "2**62 elements", lambda: xp.repeat(longest, 2)
    yield "cannot allocate", lambda: longest.to_numpy()
    yield "cannot allocate", lambda: xp.unique_values(longest)
    yield "67,108,864 views", lambda: xp.unstack(longest[: 2**26 + 1])
    yield "67,108,864 views", lambda: xp.split(longest, 2**40)


def group_refusals(x):
    longest = pc.views.counting(2**62)
    yield "4,294,967,295 keys", lambda: pc.isin(x, longest[: 2**32])
    yield "4,294,967,295 keys", lambda: pc.join(x, longest)
    yield "cannot allocate", lambda: pc.group_count(longest)
    yield "cannot allocate", lambda: pc.repeat(longest, longest)
    yield "1,125,899,906,842,624 rows", lambda: pc.repeat(x[:1], 2**50)
    yield "at least 4,611,686,018,427,387,903 rows", lambda: pc.repeat(x, pc.views.constant(50, 2**62))
    yield "1,125,899,906,842,624 rows", lambda: pc.bincount(x, minlength=2**50)
    yield "1,099,511,627,776 rows", lambda: pc.join(*[pc.zeros(2**20, "i4")] * 2)


def refusals(folder):
    """What each error must say, and the call."""
    x, views = pc.asvector(X), pc.views
    yield "2**62", lambda: views.counting(2**62 + 1)
    yield "cannot allocate", lambda: pc.empty(2**62, "f8")
    yield "cannot allocate", lambda: pc.copy(views.counting(2**62))
    yield "cannot allocate", lambda: pc.argsort(views.counting(2**62))
    yield "64 deep", lambda: nested(lambda view: views.transform(view, abs), 65, x)
    yield "1 to 32 ranges", lambda: views.zip(*[x] * 33)
    yield "256 kernel arguments", lambda: nested(lambda view: views.permutation(view, view), 60, x)
    yield "256 kernel arguments", lambda: nested(lambda v: views.transform(x, lambda a: v[a]), 10**6, x)
    yield "256 kernel arguments", lambda: pc.transform(x, lookups([x[:] for _ in range(86)]))
    yield "1000 kernel arguments", lambda: with_values(folder, 1001)
    yield "256 paths", lambda: pc.transform(x, with_bits(9))
    yield "256 paths", lambda: pc.transform(x, with_bits(31))
    yield "20000 operations", lambda: pc.transform(x, looped(10**9))
    yield "300000 steps", lambda: pc.transform(x, idle(300_001))
    yield "calls itself", lambda: pc.transform(x, lambda a: descend(a, 17))
    yield "8192 bytes", lambda: pc.transform(x, with_array(8193))
    yield "limit of 131072", lambda: pc.transform(x, with_arrays(17))
    yield "limit of 12", lambda: pc.transform(x, lambda a: rounds(a, 13))
    yield "at most 256", lambda: pc.transform(x, with_sum(257))
    yield "limit of 1024", lambda: pc.empty(1, [("a", "u1", 1025)])
    yield "limit of 1024", lambda: pc.empty(1, [("a", "u1", 2**30)])
    yield "limit of 1024", lambda: pc.transform(x, lambda a: nested(lambda value: (value, value), 15, a))
    yield "limit of 16", lambda: pc.empty(1, nested(lambda inner: [("a", inner)], 17, "i4"))
    yield "limit of 16", lambda: pc.transform(x, lambda a: nested(lambda value: (value, value), 60, a))
    yield "1048576 characters", lambda: pc.function(" " * (2**20 + 1))
    yield "limit of 64", lambda: helpers(65)
    yield "bins", lambda: pc.histogram(x, 2**29 + 1, range=(0, 1))
    yield from array_refusals()
    yield from group_refusals(x)
    yield "64 MiB", lambda: pc.Program.from_file(pc.default_context(), "/dev/zero")
    yield "4096 files", lambda: including(folder, chain(4097))
    yield "64 MiB", lambda: including(folder, ['#include "1.h"\n#include "2.h"', *[" " * (33 << 20)] * 2])
    yield "nested too deeply", lambda: including(folder, chain(250))
    yield "with no end", lambda: including(folder, ['#include "0.h"\n#include "0.h"\n'])
    yield "1.h includes", lambda: including(folder, ['#include "1.h"', '#include "0.h"'])


def refuse_all(folder):
    import resource

    pc.Program(pc.default_context(), SET).build()
    with open("/proc/self/status") as status:
        in_use = next(int(line.split()[1]) << 10 for line in status if line.startswith("VmData"))
    resource.setrlimit(resource.RLIMIT_DATA, (in_use + (1 << 30), -1))
    for message, call in refusals(folder):
        used = resource.getrusage(resource.RUSAGE_SELF)
        resource.setrlimit(resource.RLIMIT_CPU, (int(used.ru_utime + used.ru_stime) + 10, -1))
        with pytest.raises(pc.Error) as caught:
            call()
        assert message in str(caught.value), caught.value


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_past_each_limit(tmp_path):
    # Some compilers write to stderr when a build fails.
    script = f"""
    import faulthandler, pathlib, signal, tests.test_limits
    sys.stderr = open(os.dup(2), "w")
    faulthandler.register(signal.SIGXCPU, chain=True)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    tests.test_limits.refuse_all(pathlib.Path({str(tmp_path)!r}))
    """
    assert run(script) == ""


def test_the_longest_view():
    view = pc.views.counting(2**62)
    assert_same(view[-2:], np.array([2**62 - 2, 2**62 - 1]))
    assert pc.lower_bound(view, 2**61 + 1) == 2**61 + 1


def test_the_deepest_view():
    view = nested(lambda inner: pc.views.transform(inner, lambda a: a + 1), 64, X)
    assert pc.count_if(view, lambda a: a >= 100) == (X + 64 >= 100).sum()


def test_the_view_with_most_arguments():
    counts = [pc.views.counting(50, start, dtype="i4") for start in range(32)]
    row = pc.views.transform(pc.views.zip(*counts), lambda first, *rest: first + rest[-1])
    view = pc.views.zip(row, row)
    assert len(view._args) == 256
    assert_same(pc.transform(view, lambda a, b: a + b), 4 * X[::-1] + 62)


def test_the_function_with_most_paths():
    assert_same(pc.transform(X * 5, with_bits(8)), np.int64([int(a).bit_count() for a in X * 5]))


def test_source_text_lifts_the_limit_on_paths():
    found = pc.transform(X * 5, lambda a: sum(1 if a >> bit & 1 else 0 for bit in range(12)))
    assert_same(found, np.int64([int(a).bit_count() for a in X * 5]))


def test_the_deepest_recursion():
    assert_same(pc.transform(X, lambda a: descend(a, 16)), np.maximum(X - 16, 0))


def test_the_largest_private_arrays():
    assert_same(pc.transform(X, with_array(8192)), X.astype("u1"))
    assert_same(pc.transform(X, with_sum(256)), X.astype("i8") * 256)


def test_the_deepest_loops():
    assert_same(pc.transform(X, lambda a: rounds(a, 12)), X.astype("i8") & 1)


def test_the_array_with_most_dimensions():
    host = X.reshape((1,) * 62 + (5, 10))
    assert_same(xp.repeat(xp.asarray(host).T, 2, axis=63), np.repeat(host.T, 2, axis=63))


def test_the_largest_array():
    array = xp.broadcast_to(xp.asarray(X)[:2], (2**61, 2))
    assert_same(array[-1], X[:2])


def test_captured_numbers_past_the_arguments():
    def shifted(numbers):
        return lambda a: functools.reduce(lambda total, number: total * 3 + number, numbers, a)

    for last in (1, 2):
        f = shifted((*range(69), last))
        assert_same(pc.transform(X, f), f(X))


def test_the_longest_function():
    """It is cut into pieces, which a captured number, a table and values of several types must cross."""
    step, table = 3, pc.asvector(X)

    def long(a, table=table):
        small, pair = pc.cast(a, np.uint8), (a, a > 7)
        for _ in range(19_950):
            a = a + pair[0]
        return np.where(pair[1], a, step) + small + table[pair[0]]

    assert_same(pc.transform(X, long), np.where(X > 7, 19_951 * X, step) + X + X[X])


def test_the_deepest_helpers_and_struct():
    records = X.view(nested(lambda inner: [("a", inner)], 16, "i4"))
    function = helpers(64)
    assert_same(pc.transform(records, lambda s: function(nested(lambda r: r["a"], 16, s))), X + 64)


@pytest.mark.parametrize(
    "files",
    [chain(150), ['#pragma once\n#include "1.h"\n', '#pragma once\n#include "0.h"\n#define EXTRA 2\n']],
    ids=["deep", "guarded cycle"],
)
def test_includes(queue, tmp_path, files):
    buffer = pc.Buffer(queue.context, 4)
    including(tmp_path, files).kernel("set")(queue, 1, None, buffer, 5)
    assert download(queue, buffer)[0] == 7
