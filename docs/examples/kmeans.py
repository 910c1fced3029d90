"""Lloyd's k-means in 16 dimensions with 1,024 centres, in plain Python."""

import numpy as np

import pycompute as pc

DIMENSIONS, CLUSTERS = 16, 1024


def kmeans(data, start, rounds=10):
    """The centres, as rows. A cluster that loses all its points stays where it is."""
    points, centres = pc.asvector(data.ravel()), pc.asvector(start.ravel())
    sums, counts = pc.zeros(len(centres), np.float32), pc.zeros(len(start), np.int32)

    def distance(i, k):
        return sum((points[i * DIMENSIONS + d] - centres[k * DIMENSIONS + d]) ** 2 for d in range(DIMENSIONS))

    def assign(i):
        label = min(range(len(counts)), key=lambda k: distance(i, k))
        counts[label] += 1
        for d in range(DIMENSIONS):
            sums[label * DIMENSIONS + d] += points[i * DIMENSIONS + d]

    def move(j):
        members = counts[j // DIMENSIONS]
        if members:
            centres[j] = sums[j] / np.float32(members)

    for _ in range(rounds):
        pc.fill(sums, 0)
        pc.fill(counts, 0)
        pc.for_each(pc.views.counting(len(data)), assign)
        pc.for_each(pc.views.counting(len(centres)), move)
    return centres.to_numpy().reshape(start.shape)


def sample(n=100_000):
    """Points around hidden centres, and some of them as a first guess."""
    rng = np.random.default_rng(1)
    hidden = 10 * rng.standard_normal((CLUSTERS, DIMENSIONS), np.float32)
    data = hidden[rng.integers(0, CLUSTERS, n)] + rng.standard_normal((n, DIMENSIONS), np.float32)
    return data, data[:CLUSTERS]


if __name__ == "__main__":
    print(kmeans(*sample())[:3, :6].round(2))
