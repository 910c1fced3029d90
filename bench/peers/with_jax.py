"""JAX as a peer. A program runs under `jax.jit`, unless the length of its result depends on the data."""

import os

import jax
import jax.numpy as jnp
import numpy as np

import pycompute as pc
from bench.build import AbsentError
from bench.device import nvidia_capability
from bench.programs.numpy_style import CLUSTERS, HEAT_STEPS, NumPyStyle
from bench.programs.tpch_schema import BUILDING, LAST_SHIPPED, REPORT_DAY

EAGER = ("select", "group_sum", "group_count", "group_factorize", "group_join", "query_1")


class Jax(NumPyStyle):
    xp = jnp
    upload = staticmethod(jnp.asarray)
    # scikit-learn does not take its arrays, and it has no `at` for ufuncs that works in place.
    pca = logistic_regression = group_four_aggregates = None

    def __init__(self, queue: pc.Queue) -> None:
        if not nvidia_capability(queue.device):
            raise AbsentError("it is a peer of NVIDIA's GPUs")
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # The others need memory too.
        jax.config.update("jax_default_matmul_precision", "highest")
        jax.config.update("jax_enable_x64", True)

    def compiled(self, function):
        return function if function.__name__ in EAGER else jax.jit(function)

    def finish(self, results=()):
        jax.block_until_ready(results)

    def softmax(self, x):
        return jax.nn.softmax(x, axis=1)

    def row_tops(self, x):
        return jax.lax.top_k(x, 8)[0]

    def top_100(self, x):
        return jax.lax.top_k(x, 100)[0]

    def group_isin(self, keys, values):
        return jnp.isin(keys, values, method="sort")  # The default compares all pairs.

    def group_atomic_add(self, keys, values, bins):
        return jnp.zeros_like(bins).at[keys].add(values)

    def heat(self, start):
        return jax.lax.fori_loop(0, HEAT_STEPS, lambda _, u: u.at[1:-1, 1:-1].set(self._heated(u)), start)

    def _sums_by_label(self, labels, points):
        members = jax.nn.one_hot(labels, CLUSTERS, dtype=points.dtype)
        return members.T @ points, members.sum(axis=0)

    def load_pagerank(self, column, start, links_out):
        rows = np.repeat(np.arange(len(links_out), dtype=np.int32), np.diff(start))
        return (jnp.asarray(rows), jnp.asarray(column)), jnp.asarray(links_out)

    def _gathered(self, links, shares):
        return jax.ops.segment_sum(shares[links[1]], links[0], len(shares), indices_are_sorted=True)

    def equalise(self, image):
        below = jnp.bincount(image.ravel(), length=256).cumsum()
        return (below * 255 // image.size).astype(jnp.uint8)[image]

    @staticmethod
    @jax.jit
    def _totals(items):
        """With six groups known, masked sums are far quicker than a scatter."""
        codes = 2 * items["returnflag"] + items["linestatus"]
        members = (codes == jnp.arange(6)[:, None]) & (items["shipdate"] <= LAST_SHIPPED)
        net = items["extendedprice"] * (1 - items["discount"])
        terms = (
            items["quantity"],
            items["extendedprice"],
            net,
            net * (1 + items["tax"]),
            items["discount"],
            1.0,
        )
        return jnp.stack([jnp.where(members, each, 0).sum(axis=1) for each in terms])

    def query_1(self, items):
        totals = np.asarray(self._totals(items))
        groups = np.flatnonzero(totals[-1])
        quantity, price, net, charge, discount, n = totals[:, groups]
        return groups // 2, groups % 2, quantity, price, net, charge, quantity / n, price / n, discount / n, n

    def query_3(self, items, orders, customers):
        buyers = jnp.where(customers["mktsegment"] == BUILDING, customers["custkey"], -1)
        is_early = jnp.isin(orders["custkey"], buyers, method="sort") & (orders["orderdate"] < REPORT_DAY)
        by_key = orders["orderkey"].argsort()
        order = by_key[jnp.searchsorted(orders["orderkey"][by_key], items["orderkey"])]
        counts = (orders["orderkey"][order] == items["orderkey"]) & is_early[order]
        counts &= items["shipdate"] > REPORT_DAY
        terms = jnp.where(counts, items["extendedprice"] * (1 - items["discount"]), 0)
        revenue, best = jax.lax.top_k(jax.ops.segment_sum(terms, order, len(by_key)), 10)
        return orders["orderkey"][best], revenue, orders["orderdate"][best], orders["shippriority"][best]
