"""Draws the Mandelbrot set. Run it with the name of a PNG file to write; that needs Pillow."""

import sys

import numpy as np

import pycompute as pc

LIMIT = 1000


def escape_time(re, im):
    x = y = 0
    for steps in range(LIMIT):
        if x * x + y * y > 4:
            return steps
        x, y = x * x - y * y + re, 2 * x * y + im
    return LIMIT


def escape_times(width=900, height=700):
    step = np.float32(3 / width)

    def at_pixel(i):
        column, row = np.float32(i % width - width * 3 // 4), np.float32(i // width - height // 2)
        return escape_time(column * step, row * step)

    return pc.generate(pc.empty(width * height, np.int32), at_pixel).to_numpy().reshape(height, width)


def colours(times):
    glow = np.sqrt(np.minimum(times % LIMIT / 200, 1))[..., None]
    return (255 * glow ** np.array([1.3, 0.8, 0.45])).astype(np.uint8)


if __name__ == "__main__":
    from PIL import Image

    Image.fromarray(colours(escape_times())).save(sys.argv[1] if sys.argv[1:] else "mandelbrot.png")
