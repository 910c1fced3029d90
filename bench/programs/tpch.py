"""TPC-H's queries 1 and 3 on made-up tables. Text is in codes, and dates are days since 1992."""

from functools import lru_cache

import numpy as np

from bench.programs.numpy_style import NumPyStyle
from bench.programs.program import LastResult, Program
from bench.programs.tpch_schema import QUERY_1, QUERY_3, SEGMENTS, TODAY


@lru_cache(maxsize=1)
def _columns(size: int) -> dict[str, np.ndarray]:
    """About size / 2 items, four to an order, and ten orders to a customer."""
    rng, orders = np.random.default_rng(6), max(size // 8, 1000)
    keys, dates = 4 * np.arange(orders) + 1, rng.integers(0, 2406, orders, np.int32)
    order = np.repeat(np.arange(orders), rng.integers(1, 8, orders))
    n, customers = len(order), orders // 10
    shipped, quantity = dates[order] + rng.integers(1, 122, n, np.int32), rng.integers(1, 51, n).astype(float)
    is_open = shipped + rng.integers(1, 31, n) > TODAY
    return {
        "c_custkey": np.arange(customers),
        "c_mktsegment": rng.integers(0, SEGMENTS, customers, np.uint8),
        "o_orderkey": keys,
        "o_custkey": rng.integers(0, customers, orders),
        "o_orderdate": dates,
        "o_shippriority": np.zeros(orders, np.int32),
        "l_orderkey": keys[order],
        "l_returnflag": np.where(is_open, 1, 2 * rng.integers(0, 2, n)).astype(np.uint8),
        "l_linestatus": (shipped > TODAY).astype(np.uint8),
        "l_quantity": quantity,
        "l_extendedprice": quantity * rng.integers(90_000, 200_000, n) / 100,
        "l_discount": rng.integers(0, 11, n) / 100,
        "l_tax": rng.integers(0, 9, n) / 100,
        "l_shipdate": shipped,
    }


def _query(number: int, names: list[str]) -> Program:
    method, library = f"query_{number}", NumPyStyle()
    expected = LastResult(lambda *arrays: getattr(library, method)(*library.load(method, arrays)))

    def check(arrays, results, is_ours):
        np.testing.assert_allclose(np.array(results, float), np.array(expected(arrays), float), 1e-9)

    def inputs(size, on_cpu):
        return [_columns(size)[name] for name in names]

    return Program(f"TPC-H query {number}", method, inputs, check, ("programs",))


PROGRAMS = [_query(1, QUERY_1), _query(3, QUERY_3)]
