"""Lloyd's k-means in the plane. Each round labels the points, sorts them by label and sums each cluster."""

import numpy as np

import pycompute as pc

CLUSTERS = 4


def add_members(a, b):
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def kmeans(xs, ys, start, rounds=10):
    """The centres, as rows. A cluster that loses all its points stays where it is."""
    points = pc.views.zip(pc.Vector(xs), pc.Vector(ys))
    counted = pc.views.transform(points, lambda x, y: (x, y, 1))
    centres = pc.asvector(start, pc.types.float2)

    def nearest(x, y):
        label, least = 0, np.float32(np.inf)
        for k in range(CLUSTERS):
            centre = centres[pc.cast(k, np.int32)]
            distance = (x - centre["x"]) ** 2 + (y - centre["y"]) ** 2
            label, least = np.where(distance < least, k, label), min(distance, least)
        return label

    for _ in range(rounds):
        labels = pc.transform(points, nearest, dtype=np.uint8)
        pc.sort_by_key(labels, points)
        present, sums = pc.reduce_by_key(labels, counted, add_members)
        means = pc.views.transform(sums, lambda s: (s[0] / np.float32(s[2]), s[1] / np.float32(s[2])))
        pc.scatter(means, present, centres)
    return centres.to_numpy().view(np.float32).reshape(-1, 2)


def sample(n=200_000):
    """Points around the corners of a square, and a poor first guess."""
    rng = np.random.default_rng(1)
    corners = np.array([[0, 0], [0, 5], [5, 0], [5, 5]], np.float32)
    points = corners[rng.integers(0, CLUSTERS, n)] + rng.standard_normal((n, 2), np.float32)
    return points[:, 0], points[:, 1], corners / 5 + 1


if __name__ == "__main__":
    print(kmeans(*sample()).round(2))
