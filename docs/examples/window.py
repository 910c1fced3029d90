"""A library's own algorithm: a rolling fold, for any range and any operator."""

from pathlib import Path

import numpy as np

import pycompute as pc

WINDOW = pc.Algorithm(Path(__file__).with_name("window.cl"))


@pc.with_error_policy
def rolling(x, width, op=np.add):
    if not 0 < width <= len(x):
        raise ValueError(f"the width must be between 1 and {len(x)}")
    out = pc.empty(len(x) - width + 1, x.dtype)
    WINDOW.run(
        "fold_windows",
        len(out),
        reads={"x": x},
        writes={"out": out},
        functions={"op": (op, x.dtype, x.dtype)},
        values={"width": width},
    )
    return out


if __name__ == "__main__":
    squares = pc.views.transform(pc.views.counting(6, -2), lambda i: i * i)
    print(rolling(squares, 3, max))
    with pc.error_policy("code"):
        print(pc.status(rolling(squares, 7)).name)
