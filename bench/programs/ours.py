"""The programs in pycompute: NumPy's text where that is natural, and else our own calls."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import pycompute as pc
import pycompute.array
from bench.programs.numpy_style import CLUSTERS, DIMENSIONS, KMEANS_ROUNDS, Library, NumPyStyle
from bench.programs.tpch_schema import BUILDING, LAST_SHIPPED, REPORT_DAY

TPCH_EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "tpch.py"


class OurPrograms(NumPyStyle):
    xp = pycompute.array
    upload = staticmethod(pycompute.array.asarray)

    def start(self, results):
        pc.evaluate(*[each for each in results if isinstance(each, pc.Array)])

    def finish(self, results=()):
        pc.default_queue().finish()

    def row_tops(self, x):
        return pc.top_k(x, 8, axis=1)[0]

    def top_100(self, x):
        return pc.top_k(x, 100)[0]

    group_count = staticmethod(pc.group_count)
    group_factorize = staticmethod(pc.factorize)
    group_isin = staticmethod(pc.isin)
    group_join = staticmethod(pc.join)
    group_sum = staticmethod(pc.group_reduce)

    def group_four_aggregates(self, keys, values):
        distinct, results = pc.group_reduce(keys, values, ("sum", "mean", "min", "max"))
        return distinct, *results

    def group_atomic_add(self, keys, values, bins):
        def add(key, value):
            bins[key] += value

        bins.fill(0)
        pc.for_each(pc.views.zip(keys, values), add)
        return bins

    def kmeans(self, points, centres):
        def distance(i, k):
            return sum((points[i, d] - centres[k, d]) ** 2 for d in range(DIMENSIONS))

        def assign(i):
            label = min(range(CLUSTERS), key=lambda k: distance(i, k))
            counts[label] += 1
            for d in range(DIMENSIONS):
                sums[label, d] += points[i, d]

        for _ in range(KMEANS_ROUNDS):
            sums, counts = self.xp.zeros_like(centres), self.xp.zeros(CLUSTERS, np.float32)
            pc.for_each(pc.views.counting(len(points)), assign)
            centres = sums / counts[:, None]
        return centres

    def load_pagerank(self, column, start, links_out):
        return (self.upload(column), self.upload(start)), self.upload(links_out)

    def _gathered(self, links, shares):
        column, start = links
        return pc.segmented_reduce(pc.views.permutation(shares, column), start)

    def _tables(self, loaded, **labels):
        self.example = SimpleNamespace(**runpy.run_path(str(TPCH_EXAMPLE)))
        vectors = [{name: pc.asvector(column) for name, column in table.items()} for table in loaded]
        return [SimpleNamespace(**table, labels=labels) for table in vectors]

    def load_query_1(self, *columns):
        return self._tables(super().load_query_1(*columns), returnflag=range(3), linestatus=range(2))

    def load_query_3(self, *columns):
        return self._tables(super().load_query_3(*columns), mktsegment=range(BUILDING + 1))

    def query_1(self, items):
        return list(zip(*self.example.query_1(items, LAST_SHIPPED), strict=True))

    def query_3(self, items, orders, customers):
        return list(zip(*self.example.query_3(items, orders, customers, BUILDING, REPORT_DAY), strict=True))


class Sorting(Library):
    """What a group's sum costs by our own sort."""

    upload = staticmethod(pc.asvector)
    finish = OurPrograms.finish

    def group_sum(self, keys, values):
        return pc.reduce_by_key(*pc.sort_by_key(pc.copy(keys), pc.copy(values)))
