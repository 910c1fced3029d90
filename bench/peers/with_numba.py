"""Numba as a peer on a CPU: each program as loops over all the cores, with `fastmath`."""

import math

import numba
import numpy as np
from numba import prange

import pycompute as pc
from bench.programs.numpy_style import (
    CLUSTERS,
    DAMPING,
    DIFFUSION,
    DIMENSIONS,
    EPSILON,
    HEAT_STEPS,
    KMEANS_ROUNDS,
    RANK_ROUNDS,
    Library,
)

F = np.float32
THREADS = numba.get_num_threads()
TILE = 32


def loops(function):
    return staticmethod(numba.njit(parallel=True, fastmath=True)(function))


@numba.njit
def _part(thread, n):
    return thread * n // THREADS, (thread + 1) * n // THREADS


class Numba(Library):
    def __init__(self, queue: pc.Queue) -> None:
        pass

    @loops
    def formula(a, b, c):
        total = 0.0
        for i in prange(len(a)):
            total += a[i] * b[i] + c[i] * F(2) - a[i] / (b[i] + F(1))
        return F(total)

    @loops
    def row_sums(x):
        sums = np.empty(len(x), F)
        for i in prange(len(x)):
            total = F(0)
            for j in range(x.shape[1]):
                total += x[i, j]
            sums[i] = total
        return sums

    @loops
    def column_sums(x):
        sums = np.zeros((THREADS, x.shape[1]), F)
        for thread in prange(THREADS):
            own = np.zeros(x.shape[1], F)
            for i in range(*_part(thread, len(x))):
                for j in range(x.shape[1]):
                    own[j] += x[i, j]
            sums[thread] = own
        return sums.sum(axis=0)

    @loops
    def softmax(x):
        out = np.empty_like(x)
        for i in prange(len(x)):
            top, total = x[i, 0], F(0)
            for j in range(x.shape[1]):
                top = max(top, x[i, j])
            for j in range(x.shape[1]):
                out[i, j] = math.exp(x[i, j] - top)
                total += out[i, j]
            for j in range(x.shape[1]):
                out[i, j] /= total
        return out

    @loops
    def layer_norm(x, weight, bias):
        out, n = np.empty_like(x), x.shape[1]
        for i in prange(len(x)):
            mean, variance = F(0), F(0)
            for j in range(n):
                mean += x[i, j]
            mean /= F(n)
            for j in range(n):
                variance += (x[i, j] - mean) * (x[i, j] - mean)
            scale = F(1) / math.sqrt(variance / F(n) + F(EPSILON))
            for j in range(n):
                out[i, j] = (x[i, j] - mean) * scale * weight[j] + bias[j]
        return out

    @loops
    def row_cumsums(x):
        out = np.empty_like(x)
        for i in prange(len(x)):
            total = F(0)
            for j in range(x.shape[1]):
                total += x[i, j]
                out[i, j] = total
        return out

    @loops
    def transposed(x):
        rows, columns = x.shape
        out = np.empty((columns, rows), F)
        for tile in prange((columns + TILE - 1) // TILE):
            for top in range(0, rows, TILE):
                for j in range(tile * TILE, min(tile * TILE + TILE, columns)):
                    for i in range(top, min(top + TILE, rows)):
                        out[j, i] = x[i, j]
        return out

    @loops
    def select(x):
        starts = np.zeros(THREADS + 1, np.int64)
        for thread in prange(THREADS):
            count = 0
            for i in range(*_part(thread, len(x))):
                count += x[i] > 1
            starts[thread + 1] = count
        starts = starts.cumsum()
        out = np.empty(starts[-1], F)
        for thread in prange(THREADS):
            place, (i, _) = starts[thread], _part(thread, len(x))
            while place < starts[thread + 1]:  # A branch on the value would be mispredicted.
                out[place] = x[i]
                place, i = place + (x[i] > 1), i + 1
        return out

    @loops
    def group_atomic_add(keys, values, bins):
        sums = np.zeros((THREADS, len(bins)), F)
        for thread in prange(THREADS):
            for i in range(*_part(thread, len(keys))):
                sums[thread, keys[i]] += values[i]
        return sums.sum(axis=0)

    @loops
    def heat(start):
        u, new = start.copy(), start.copy()
        for _ in range(HEAT_STEPS):
            for i in prange(1, len(u) - 1):
                for j in range(1, u.shape[1] - 1):
                    around = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]
                    new[i, j] = u[i, j] + F(DIFFUSION) * (around - F(4) * u[i, j])
            u, new = new, u
        return u

    @loops
    def kmeans(points, centres):
        for _ in range(KMEANS_ROUNDS):
            sums, counts = np.zeros((THREADS, CLUSTERS, DIMENSIONS)), np.zeros((THREADS, CLUSTERS))
            for thread in prange(THREADS):
                for i in range(*_part(thread, len(points))):
                    label, least = 0, F(1e38)
                    for k in range(CLUSTERS):
                        distance = F(0)
                        for d in range(DIMENSIONS):
                            distance += (points[i, d] - centres[k, d]) ** 2
                        if distance < least:
                            label, least = k, distance
                    counts[thread, label] += 1
                    for d in range(DIMENSIONS):
                        sums[thread, label, d] += points[i, d]
            centres = (sums.sum(axis=0) / counts.sum(axis=0).reshape(-1, 1)).astype(F)
        return centres

    @loops
    def pagerank(column, start, links_out):
        n = len(links_out)
        rank, shares = np.full(n, 1 / n, F), np.empty(n, F)
        for _ in range(RANK_ROUNDS):
            idle = 0.0
            for i in prange(n):
                shares[i] = rank[i] / max(links_out[i], F(1))
                idle += rank[i] if links_out[i] == 0 else F(0)
            base = (1 - DAMPING + DAMPING * idle) / n
            for i in prange(n):
                total = F(0)
                for j in range(start[i], start[i + 1]):
                    total += shares[column[j]]
                rank[i] = base + DAMPING * total
        return rank

    @loops
    def equalise(image):
        pixels, counts = image.ravel(), np.zeros((THREADS, 256), np.int64)
        for thread in prange(THREADS):
            for i in range(*_part(thread, len(pixels))):
                counts[thread, pixels[i]] += 1
        table, out = (
            (counts.sum(axis=0).cumsum() * 255 // len(pixels)).astype(np.uint8),
            np.empty_like(pixels),
        )
        for i in prange(len(pixels)):
            out[i] = table[pixels[i]]
        return out.reshape(image.shape)
