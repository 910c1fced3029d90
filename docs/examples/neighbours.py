"""Finds each point's nearest neighbour within a radius, by sorting the points into a grid of cells."""

import numpy as np

import pycompute as pc


def nearest(xs, ys, radius):
    """For each point of the unit square, the position of its nearest neighbour; -1 if none is in reach."""
    side = int(1 / radius)
    xs, ys = pc.asvector(xs), pc.asvector(ys)
    points = pc.views.zip(xs, ys)

    def cell_of(coordinate):
        return min(np.int32(coordinate * side), side - 1)

    cells = pc.transform(points, lambda x, y: cell_of(y) * side + cell_of(x))
    members = pc.arange(len(xs), dtype=np.int32)
    pc.sort_by_key(cells, members)
    first = pc.lower_bound(cells, pc.views.counting(side * side + 1))

    def search(i):
        x, y = xs[i], ys[i]
        best, least = -1, radius * radius
        left, right = max(cell_of(x) - 1, 0), min(cell_of(x) + 2, side)
        for row in range(max(cell_of(y) - 1, 0), min(cell_of(y) + 2, side)):
            for j in members[first[row * side + left] : first[row * side + right]]:
                distance = (xs[j] - x) ** 2 + (ys[j] - y) ** 2
                if j != i and distance < least:
                    best, least = j, distance
        return best

    return pc.transform(pc.views.counting(len(xs)), search).to_numpy()


def sample(n=1_000_000):
    return *np.random.default_rng(1).random((2, n), np.float32), 1 / n**0.5


if __name__ == "__main__":
    print(f"{(nearest(*sample()) >= 0).mean():.1%} of the points have a neighbour within reach")
