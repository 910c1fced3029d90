"""PageRank by repeated products of a sparse matrix, in compressed rows, with a vector."""

import numpy as np

import pycompute as pc

DAMPING = 0.85


def pagerank(sources, targets, n, tolerance=1e-6):
    """The rank of each of n pages, for links from `sources` to `targets`."""
    column, rows = pc.asvector(sources), pc.asvector(targets)
    pc.sort_by_key(rows, column)
    start = pc.lower_bound(rows, pc.views.counting(n + 1))
    degree = pc.zeros(n, np.int32)
    pc.for_each(column, lambda page: pc.atomic.add(degree, page, 1))
    rank, new = pc.full(n, 1 / n, np.float32), pc.empty(n, np.float32)

    def row(i):
        total = 0
        for j in range(start[i], start[i + 1]):
            total += rank[column[j]] / np.float32(degree[column[j]])
        new[i] = DAMPING * total + base

    while True:
        # A page without links gives its rank to all.
        idle = pc.transform_reduce(pc.views.zip(rank, degree), lambda r, links: 0 if links else r)
        base = (1 - DAMPING + DAMPING * idle) / n
        pc.for_each(pc.views.counting(n), row)
        change = pc.transform_reduce(pc.views.zip(rank, new), lambda a, b: abs(a - b))
        rank, new = new, rank
        if change < tolerance:
            return rank.to_numpy()


def sample(n=100_000):
    rng = np.random.default_rng(1)
    return rng.integers(0, n, 8 * n, np.int32), (rng.random(8 * n) ** 3 * n).astype(np.int32), n


if __name__ == "__main__":
    ranks = pagerank(*sample())
    print("the best pages:", ranks.argsort()[::-1][:5], "of", len(ranks))
