"""DuckDB as a peer, on all the cores. Its inputs and results are its own tables."""

import duckdb
import numpy as np

import pycompute as pc
from bench.build import AbsentError
from bench.device import is_cpu
from bench.programs.numpy_style import Library
from bench.programs.tpch_schema import BUILDING, LAST_SHIPPED, QUERY_1, QUERY_3, REPORT_DAY, tables


class DuckDB(Library):
    def __init__(self, queue: pc.Queue) -> None:
        if not is_cpu(queue.device):
            raise AbsentError("it is a peer of CPU devices")
        self.connection = duckdb.connect()

    def load(self, method: str, arrays: list[np.ndarray]) -> list:
        """Makes TPC-H's tables, the table `t` of keys and values, or the tables `t` and `u` of keys."""
        made = {"t": dict(zip("kv", arrays, strict=False))}
        if method in ("group_join", "group_isin"):
            made = {"t": {"k": arrays[0]}, "u": {"k": arrays[1]}}
        elif names := {"query_1": QUERY_1, "query_3": QUERY_3}.get(method):
            made = dict(zip(("items", "orders", "customers"), tables(names, arrays), strict=False))
        for name, columns in made.items():
            self.connection.register("arrays", columns)
            self.connection.execute(f"CREATE OR REPLACE TABLE {name} AS FROM arrays")
            self.connection.unregister("arrays")
        return []

    def download(self, query: str) -> np.ndarray:
        return next(iter(self.connection.execute(query).fetchnumpy().values()))

    def _stored(self, query: str, columns: str, order: str = "rowid") -> list[str]:
        """Runs the query into a table. Rows that it leaves in no order are sorted outside the timer."""
        self.connection.execute(f"CREATE OR REPLACE TABLE result AS {query}")
        return [f"SELECT {column} FROM result ORDER BY {order}" for column in columns.split()]

    def group_sum(self):
        return self._stored("SELECT k, sum(v) s FROM t GROUP BY k ORDER BY k", "k s")

    def group_four_aggregates(self):
        query = "SELECT k, sum(v) s, avg(v) a, min(v) l, max(v) g FROM t GROUP BY k ORDER BY k"
        return self._stored(query, "k s a l g")

    def group_count(self):
        return self._stored("SELECT k, count(*) c FROM t GROUP BY k ORDER BY k", "k c")

    def group_factorize(self):
        self.connection.execute("CREATE OR REPLACE TABLE d AS SELECT DISTINCT k FROM t ORDER BY k")
        codes = self._stored("SELECT t.rowid l, d.rowid r FROM t JOIN d USING (k)", "r", "l")
        return [*codes, "SELECT k FROM d ORDER BY rowid"]

    def group_join(self):
        return self._stored("SELECT t.rowid l, u.rowid r FROM t JOIN u USING (k)", "l r", "l")

    def group_isin(self):
        return self._stored("SELECT rowid l, k IN (SELECT k FROM u) AS found FROM t", "found", "l")

    def query_1(self):
        query = f"""
            SELECT returnflag a, linestatus b, sum(quantity) c, sum(extendedprice) d,
                sum(extendedprice * (1 - discount)) e, sum(extendedprice * (1 - discount) * (1 + tax)) f,
                avg(quantity) g, avg(extendedprice) h, avg(discount) i, count(*) j
            FROM items WHERE shipdate <= {LAST_SHIPPED} GROUP BY a, b ORDER BY a, b"""
        return self._stored(query, "a b c d e f g h i j")

    def query_3(self):
        query = f"""
            SELECT orderkey, sum(extendedprice * (1 - discount)) revenue, orderdate, shippriority
            FROM customers JOIN orders USING (custkey) JOIN items USING (orderkey)
            WHERE mktsegment = {BUILDING} AND orderdate < {REPORT_DAY} AND shipdate > {REPORT_DAY}
            GROUP BY ALL ORDER BY revenue DESC, orderdate LIMIT 10"""
        return self._stored(query, "orderkey revenue orderdate shippriority")
