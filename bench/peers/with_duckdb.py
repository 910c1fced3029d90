"""DuckDB as a peer for groups and joins, on all the cores. Its inputs and results are its own tables."""

import duckdb
import numpy as np

import pycompute as pc
from bench.build import AbsentError
from bench.device import is_cpu


class DuckDB:
    def __init__(self, queue: pc.Queue) -> None:
        if not is_cpu(queue.device):
            raise AbsentError("it is a peer of CPU devices")
        self.connection = duckdb.connect()

    def load(self, job: str, arrays: list[np.ndarray]) -> list:
        """Makes the table `t` of keys and values, or the tables `t` and `u` of keys."""
        tables = {"t": dict(zip("kv", arrays, strict=False))}
        if job in ("join", "isin"):
            tables = {"t": {"k": arrays[0]}, "u": {"k": arrays[1]}}
        for name, columns in tables.items():
            self.connection.register("arrays", columns)
            self.connection.execute(f"CREATE OR REPLACE TABLE {name} AS FROM arrays")
            self.connection.unregister("arrays")
        return []

    def download(self, query: str) -> np.ndarray:
        return next(iter(self.connection.execute(query).fetchnumpy().values()))

    def finish(self) -> None:
        pass

    def _stored(self, query: str, columns: str, order: str = "rowid") -> list[str]:
        """Runs the query into a table. Rows that it leaves in no order are sorted outside the timer."""
        self.connection.execute(f"CREATE OR REPLACE TABLE result AS {query}")
        return [f"SELECT {column} FROM result ORDER BY {order}" for column in columns.split()]

    def job_sum(self):
        return self._stored("SELECT k, sum(v) s FROM t GROUP BY k ORDER BY k", "k s")

    def job_four_aggregates(self):
        query = "SELECT k, sum(v) s, avg(v) a, min(v) l, max(v) g FROM t GROUP BY k ORDER BY k"
        return self._stored(query, "k s a l g")

    def job_count(self):
        return self._stored("SELECT k, count(*) c FROM t GROUP BY k ORDER BY k", "k c")

    def job_factorize(self):
        self.connection.execute("CREATE OR REPLACE TABLE d AS SELECT DISTINCT k FROM t ORDER BY k")
        codes = self._stored("SELECT t.rowid l, d.rowid r FROM t JOIN d USING (k)", "r", "l")
        return [*codes, "SELECT k FROM d ORDER BY rowid"]

    def job_join(self):
        return self._stored("SELECT t.rowid l, u.rowid r FROM t JOIN u USING (k)", "l r", "l")

    def job_isin(self):
        return self._stored("SELECT rowid l, k IN (SELECT k FROM u) AS found FROM t", "found", "l")
