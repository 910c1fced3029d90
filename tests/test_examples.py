"""The programs in docs/examples against NumPy, and the code in the manual."""

import re
import runpy
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import pycompute as pc

ROOT = Path(__file__).parent.parent
PYTHON_BLOCK = re.compile(r"```python\n(.*?)```", re.DOTALL)
BLOCKS = {
    page.stem: blocks
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
    if (blocks := PYTHON_BLOCK.findall(page.read_text(encoding="utf-8")))
}


def example(name):
    return SimpleNamespace(**runpy.run_path(str(ROOT / "docs" / "examples" / f"{name}.py")))


@pytest.mark.parametrize("page", BLOCKS)
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for number, block in enumerate(BLOCKS[page]):
        for optional in re.findall(r"^import (dask|pyopencl)", block, re.MULTILINE):
            pytest.importorskip(optional)
        path = tmp_path / f"block{number}.py"  # a function that loops needs its text
        path.write_text(block, encoding="utf-8")
        exec(compile(block, path, "exec"), namespace)


def test_the_main_job(rng):
    prices, shops = rng.random(300_000) * 1000, rng.integers(0, 150, 300_000)
    _, total = pc.group_reduce(pc.asvector(shops), pc.asvector(prices))
    expected = np.bincount(shops, prices)
    large = pc.copy_if(total, lambda t: t > 1e6).to_numpy()
    assert 0 < len(large) < 150
    np.testing.assert_allclose(large, expected[expected > 1e6], rtol=1e-12)


def test_kmeans():
    program = example("kmeans")
    points, centres = program.sample(3000)
    found, centres = program.kmeans(points, centres, rounds=2), centres.astype(float)
    for _ in range(2):
        labels = ((centres**2).sum(1) - 2 * points @ centres.T).argmin(1)
        centres = np.array(
            [points[labels == k].mean(0) if k in labels else old for k, old in enumerate(centres)]
        )
    np.testing.assert_allclose(found, centres, atol=1e-4)


def test_pagerank():
    program = example("pagerank")
    sources, targets, n = program.sample(300)
    sources[sources < 9] = 9
    links = np.zeros((n, n))
    np.add.at(links, (targets, sources), 1)
    links[:, :9] = 1
    expected = np.linalg.solve(
        np.eye(n) - program.DAMPING * links / links.sum(0), np.full(n, (1 - program.DAMPING) / n)
    )
    np.testing.assert_allclose(program.pagerank(sources, targets, n), expected, rtol=1e-4)


def test_neighbours():
    program = example("neighbours")
    xs, ys, radius = program.sample(2000)
    distances = (xs - xs[:, None]) ** 2 + (ys - ys[:, None]) ** 2
    np.fill_diagonal(distances, np.inf)
    expected = np.where(distances.min(1) < radius * radius, distances.argmin(1), -1)
    np.testing.assert_array_equal(program.nearest(xs, ys, radius), expected)


def test_option_price():
    program = example("option_price")
    price, error = program.monte_carlo()
    assert abs(price - program.black_scholes()) < 4 * error < 0.05


def test_group_by():
    program = example("group_by")
    shops, cents, ids, regions = tables = program.sample(100_000, 500)
    rows = [(i, cents[shops == i].sum(), region) for i, region in sorted(zip(ids, regions, strict=True))]
    assert program.top_shops(*tables) == sorted(rows, key=lambda row: -row[1])[:10]


def test_tpch(tmp_path):
    pl = pytest.importorskip("polars")
    pytest.importorskip("pyarrow")
    program, c = example("tpch"), pl.col
    found = program.run(program.write_sample(tmp_path, 20_000))
    items, orders, customers = (
        pl.read_parquet(tmp_path / f"{t}.parquet") for t in ("lineitem", "orders", "customer")
    )
    net, day = c.l_extendedprice * (1 - c.l_discount), date(1995, 3, 15)
    sums = [each.sum() for each in (c.l_quantity, c.l_extendedprice, net, net * (1 + c.l_tax))]
    means = [each.mean() for each in (c.l_quantity, c.l_extendedprice, c.l_discount)]
    first = (
        items.filter(c.l_shipdate <= date(1998, 9, 2))
        .group_by("l_returnflag", "l_linestatus")
        .agg(**{f"a{k}": each for k, each in enumerate([*sums, *means, pl.len()])})
        .sort("l_returnflag", "l_linestatus")
    )
    third = (
        customers.filter(c.c_mktsegment == "BUILDING")
        .join(orders.filter(c.o_orderdate < day), left_on="c_custkey", right_on="o_custkey")
        .join(items.filter(c.l_shipdate > day), left_on="o_orderkey", right_on="l_orderkey")
        .group_by("o_orderkey", "o_orderdate", "o_shippriority")
        .agg(revenue=net.sum())
        .sort("revenue", "o_orderdate", descending=[True, False])
        .select("o_orderkey", "revenue", "o_orderdate", "o_shippriority")
    )
    assert list(map(len, found)) == [4, 10]
    for rows, expected in zip(found, (first, third.head(10)), strict=True):
        assert rows == [
            tuple(pytest.approx(a, 1e-12) if type(a) is float else a for a in row) for row in expected.rows()
        ]


def test_nbody():
    program = example("nbody")
    bodies = program.sample(150)
    places, velocities = bodies[:, :3].astype(float), 0
    for _ in range(20):
        apart = places - places[:, None]
        weights = bodies[:, 3] * ((apart**2).sum(2) + program.SOFTENING) ** -1.5
        velocities = velocities + (apart * weights[..., None]).sum(1) * 0.01
        places = places + velocities * 0.01
    np.testing.assert_allclose(program.simulate(bodies), np.column_stack([places, bodies[:, 3]]), atol=1e-5)


def test_mandelbrot():
    program = example("mandelbrot")
    re, im = np.meshgrid(
        *(np.arange(*ends, dtype="f4") * np.float32(3 / 80) for ends in ((-60, 20), (-30, 30)))
    )
    x, y, steps, inside = np.zeros_like(re), np.zeros_like(re), 0, True
    with np.errstate(all="ignore"):
        for _ in range(program.LIMIT):
            inside = inside & (x * x + y * y <= 4)
            x, y, steps = x * x - y * y + re, 2 * x * y + im, steps + inside
    np.testing.assert_array_equal(program.escape_times(80, 60), steps)
    assert program.colours(steps).shape == (60, 80, 3)


def test_window(rng):
    rolling, x = example("window").rolling, rng.integers(-99, 99, 1000)
    windows = np.lib.stride_tricks.sliding_window_view(x[::-1], 7)
    np.testing.assert_array_equal(rolling(pc.asvector(x)[::-1], 7, max), windows.max(1))
    with pc.error_policy("code"):
        assert pc.status(rolling(x, 0)) == pc.Status.INVALID_VALUE
        failure = rolling(x, 2, lambda a, b: a[b])
        assert pc.status(rolling(failure, 2)) == failure.code
