"""Polars as a peer for groups and joins, on all the cores."""

import numpy as np
import polars as pl

import pycompute as pc
from bench.build import AbsentError
from bench.device import is_cpu


class Polars:
    def __init__(self, queue: pc.Queue) -> None:
        if not is_cpu(queue.device):
            raise AbsentError("it is a peer of CPU devices")

    def upload(self, array: np.ndarray) -> pl.Series:
        return pl.Series(array)

    def download(self, column: pl.Series | tuple[pl.DataFrame, str]) -> np.ndarray:
        """A join's rows come in any order, and are sorted here, outside the timer."""
        return (column[0].sort("l")[column[1]] if isinstance(column, tuple) else column).to_numpy()

    def finish(self) -> None:
        pass

    def _grouped(self, keys, values, *aggregates):
        frame = pl.DataFrame({"k": keys, "v": values})
        named = {f"a{place}": each for place, each in enumerate(aggregates)}
        return frame.group_by("k").agg(**named).sort("k").get_columns()

    def job_sum(self, keys, values):
        return self._grouped(keys, values, pl.sum("v"))

    def job_four_aggregates(self, keys, values):
        return self._grouped(keys, values, pl.sum("v"), pl.mean("v"), pl.min("v"), pl.max("v"))

    def job_count(self, keys):
        return self._grouped(keys, keys, pl.len())

    def job_factorize(self, keys):
        distinct = keys.unique().sort()
        return self.job_join(keys, distinct)[1], distinct

    def job_join(self, left, right):
        tables = [
            pl.LazyFrame({"k": keys}).with_row_index(name) for keys, name in ((left, "l"), (right, "r"))
        ]
        pairs = tables[0].join(tables[1], "k").select("l", "r").collect()
        return [(pairs, name) for name in "lr"]

    def job_isin(self, keys, values):
        return [keys.is_in(values.implode())]
