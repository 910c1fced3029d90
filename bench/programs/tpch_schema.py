"""The columns and constants of TPC-H's queries 1 and 3."""

from collections.abc import Sequence
from typing import Any

import numpy as np

QUERY_1 = [f"l_{n}" for n in "returnflag linestatus quantity extendedprice discount tax shipdate".split()]  # noqa: SIM905
QUERY_3 = [
    *("l_orderkey", "l_extendedprice", "l_discount", "l_shipdate"),
    *("o_orderkey", "o_custkey", "o_orderdate", "o_shippriority"),
    *("c_custkey", "c_mktsegment"),
]
SEGMENTS, BUILDING = 5, 1
TODAY, LAST_SHIPPED, REPORT_DAY = (
    (np.datetime64(day) - np.datetime64("1992-01-01")).astype(int).item()
    for day in ("1995-06-17", "1998-09-02", "1995-03-15")
)


def tables(names: list[str], columns: Sequence[Any]) -> list[dict[str, Any]]:
    """Items, orders and customers, as far as they are named, with the prefixes taken off the names."""
    found: dict[str, dict[str, Any]] = {}
    for name, column in zip(names, columns, strict=True):
        found.setdefault(name[0], {})[name[2:]] = column
    return list(found.values())
