"""Polars as a peer, on all the cores."""

import numpy as np
import polars as pl

import pycompute as pc
from bench.build import AbsentError
from bench.device import is_cpu
from bench.programs.numpy_style import Library
from bench.programs.tpch_schema import BUILDING, LAST_SHIPPED, QUERY_1, QUERY_3, REPORT_DAY, tables


class Polars(Library):
    def __init__(self, queue: pc.Queue) -> None:
        if not is_cpu(queue.device):
            raise AbsentError("it is a peer of CPU devices")

    def upload(self, array: np.ndarray) -> pl.Series:
        return pl.Series(array)

    def download(self, column: pl.Series | float | tuple[pl.DataFrame, str]) -> np.ndarray:
        """A join's rows come in any order, and are sorted here, outside the timer."""
        if isinstance(column, float):
            return np.float32(column)
        return (column[0].sort("l")[column[1]] if isinstance(column, tuple) else column).to_numpy()

    def formula(self, *columns):
        a, b, c = map(pl.col, "abc")
        frame = pl.LazyFrame(dict(zip("abc", columns, strict=True)))
        return frame.select((a * b + c * 2 - a / (b + 1)).sum()).collect().item()

    def median(self, x):
        return x.median()

    def top_100(self, x):
        return x.top_k(100).sort(descending=True)

    def select(self, x):
        return x.filter(x > 1)

    def _grouped(self, keys, values, *aggregates):
        frame = pl.DataFrame({"k": keys, "v": values})
        named = {f"a{place}": each for place, each in enumerate(aggregates)}
        return frame.group_by("k").agg(**named).sort("k").get_columns()

    def group_sum(self, keys, values):
        return self._grouped(keys, values, pl.sum("v"))

    def group_four_aggregates(self, keys, values):
        return self._grouped(keys, values, pl.sum("v"), pl.mean("v"), pl.min("v"), pl.max("v"))

    def group_count(self, keys):
        return self._grouped(keys, keys, pl.len())

    def group_factorize(self, keys):
        distinct = keys.unique().sort()
        return self.group_join(keys, distinct)[1], distinct

    def group_join(self, left, right):
        sides = [pl.LazyFrame({"k": keys}).with_row_index(name) for keys, name in ((left, "l"), (right, "r"))]
        pairs = sides[0].join(sides[1], "k").select("l", "r").collect()
        return [(pairs, name) for name in "lr"]

    def group_isin(self, keys, values):
        return keys.is_in(values.implode())

    def load_query_1(self, *columns):
        return list(map(pl.LazyFrame, tables(QUERY_1, columns)))

    def load_query_3(self, *columns):
        return list(map(pl.LazyFrame, tables(QUERY_3, columns)))

    def query_1(self, items):
        net, keys = pl.col("extendedprice") * (1 - pl.col("discount")), ("returnflag", "linestatus")
        totals = (
            items.filter(pl.col("shipdate") <= LAST_SHIPPED)
            .group_by(keys)
            .agg(
                pl.sum("quantity", "extendedprice"),
                net.sum().alias("net"),
                (net * (1 + pl.col("tax"))).sum().alias("charge"),
                pl.mean("quantity", "extendedprice", "discount").name.prefix("mean_"),
                pl.len(),
            )
        )
        return totals.sort(keys).collect().get_columns()

    def query_3(self, items, orders, customers):
        buyers = customers.filter(pl.col("mktsegment") == BUILDING)
        early = orders.filter(pl.col("orderdate") < REPORT_DAY).join(buyers, "custkey")
        joined = items.filter(pl.col("shipdate") > REPORT_DAY).join(early, "orderkey")
        revenue = (pl.col("extendedprice") * (1 - pl.col("discount"))).sum()
        totals = joined.group_by("orderkey", "orderdate", "shippriority").agg(revenue=revenue)
        best = totals.sort("revenue", "orderdate", descending=[True, False]).head(10)
        return best.select("orderkey", "revenue", "orderdate", "shippriority").collect().get_columns()
