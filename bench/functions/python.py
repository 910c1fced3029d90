"""Each job's kernel in Python. pycompute and Numba both compile this very text."""

import numpy as np

from bench.functions.jobs import DIMENSIONS, STEPS


def mandelbrot(i, width, step):
    re, im = np.float32(i % width) * step - np.float32(2), np.float32(i // width) * step - np.float32(1.5)
    x = y = np.float32(0)
    for count in range(STEPS):
        if x * x + y * y > np.float32(4):
            return count
        x, y = x * x - y * y + re, np.float32(2) * x * y + im
    return STEPS


def collatz(i):
    n, steps = i + 1, 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def sparse_product(i, start, column, weight, v):
    total = np.float32(0)
    for j in range(start[i], start[i + 1]):
        total += weight[j] * v[column[j]]
    return total


def kmeans_labels(i, points, centres):
    label, least = 0, np.float32(np.inf)
    for k in range(len(centres)):
        distance = np.float32(0)
        for d in range(DIMENSIONS):
            gap = points[i, d] - centres[k, d]
            distance += gap * gap
        if distance < least:
            label, least = k, distance
    return label


def neighbours(i, xs, ys, first, side):
    x, y, count = xs[i], ys[i], 0
    column, row = np.int32(x), np.int32(y)
    for other in range(max(row - 1, 0), min(row + 2, side)):
        for j in range(first[other * side + max(column - 1, 0)], first[other * side + min(column + 2, side)]):
            dx, dy = xs[j] - x, ys[j] - y
            if dx * dx + dy * dy < np.float32(1):
                count += 1
    return count
