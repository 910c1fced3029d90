"""The standard's linear algebra.

Products and most norms run on the device. The factorisations and solvers copy their matrices to the host,
call NumPy's LAPACK, and upload the results, so they block.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.array import manipulation, products, reductions
from pycompute.array.blas_threads import SMALL_ELEMENTS, on_one_thread
from pycompute.array.conversion import as_array, as_arrays, asarray
from pycompute.array.core import Array
from pycompute.array.creation import eye
from pycompute.array.elementwise import sqrt
from pycompute.array.manipulation import matrix_transpose
from pycompute.array.products import cross, matmul, tensordot, vecdot
from pycompute.array.shapes import LinAlgError, as_axes, numpy_errors
from pycompute.array.values.steps import on_device
from pycompute.errors import InvalidValueError, public
from pycompute.ranges.base import as_integer

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "LinAlgError", "cholesky", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh", "inv",
    "lstsq", "matmul", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "norm", "outer",
    "pinv", "qr", "slogdet", "solve", "svd", "svdvals", "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip
ON_HOST = frozenset({
    "cholesky", "det", "eig", "eigh", "eigvals", "eigvalsh", "inv", "lstsq", "matrix_rank", "pinv", "qr",
    "slogdet", "solve", "svd", "svdvals",
})  # fmt: skip


def on_host(function: Callable[..., Any], *data: Any, **options: Any) -> Any:
    arrays = as_arrays(*data)
    queue, matrices = arrays[0].device, [each.to_numpy() for each in arrays]
    options = {name: value.to_numpy() if type(value) is Array else value for name, value in options.items()}
    call = partial(function, *matrices, **options)
    spares_cores = queue.device._is_cpu and max(each.size for each in matrices) <= SMALL_ELEMENTS
    with numpy_errors():
        results = on_one_thread(call) if spares_cores else call()

    def uploaded(result: Any) -> Array:
        return asarray(result, on_device(np.asarray(result).dtype, queue), device=queue)

    if not isinstance(results, tuple):
        return uploaded(results)
    return getattr(results, "_make", tuple)(map(uploaded, results))


@public
def cholesky(x: Any, /, *, upper: bool = False) -> Any:
    """The lower, or upper, Cholesky factor of each matrix. On the host."""
    return on_host(np.linalg.cholesky, x, upper=upper)


@public
def det(x: Any, /) -> Any:
    """The determinant of each matrix. On the host."""
    return on_host(np.linalg.det, x)


@public
def slogdet(x: Any, /) -> Any:
    """The `sign` and `logabsdet` of each matrix's determinant. On the host."""
    return on_host(np.linalg.slogdet, x)


def _complex(array: Array) -> Array:
    return asarray(array, np.result_type(array.dtype, np.complex64))


@public
def eig(x: Any, /) -> Any:
    """The complex `eigenvalues` and `eigenvectors` of each matrix. On the host."""
    result = on_host(np.linalg.eig, x)
    return result._make(map(_complex, result))


@public
def eigvals(x: Any, /) -> Any:
    """The complex eigenvalues of each matrix. On the host."""
    return _complex(on_host(np.linalg.eigvals, x))


@public
def eigh(x: Any, /, UPLO: str = "L") -> Any:
    """The ascending `eigenvalues` and the `eigenvectors` of each Hermitian matrix. On the host."""
    return on_host(np.linalg.eigh, x, UPLO=UPLO)


@public
def eigvalsh(x: Any, /, UPLO: str = "L") -> Any:
    """The ascending eigenvalues of each Hermitian matrix. On the host."""
    return on_host(np.linalg.eigvalsh, x, UPLO=UPLO)


@public
def inv(x: Any, /) -> Any:
    """The inverse of each matrix. On the host."""
    return on_host(np.linalg.inv, x)


@public
def pinv(x: Any, /, *, rtol: Any = None) -> Any:
    """The pseudo-inverse of each matrix. On the host."""
    return on_host(np.linalg.pinv, x, rtol=rtol)


@public
def matrix_rank(x: Any, /, *, rtol: Any = None) -> Any:
    """The rank of each matrix. On the host."""
    return on_host(np.linalg.matrix_rank, x, rtol=rtol)


@public
def qr(x: Any, /, mode: str = "reduced") -> Any:
    """The factors `Q` and `R` of each matrix. On the host."""
    return on_host(np.linalg.qr, x, mode=mode)


@public
def solve(x1: Any, x2: Any, /) -> Any:
    """The solution of `x1 @ solution == x2`. On the host."""
    return on_host(np.linalg.solve, x1, x2)


@public
def lstsq(a: Any, b: Any, /, rcond: float | None = None) -> Any:
    """As `np.linalg.lstsq`. On the host."""
    return on_host(np.linalg.lstsq, a, b, rcond=rcond)


@public
def svd(x: Any, /, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    """The factors `U`, `S` and `Vh` of each matrix. On the host."""
    return on_host(np.linalg.svd, x, full_matrices=full_matrices, compute_uv=compute_uv)


@public
def svdvals(x: Any, /) -> Any:
    """The descending singular values of each matrix. On the host."""
    return on_host(np.linalg.svdvals, x)


@public
def outer(x1: Any, x2: Any, /) -> Array:
    """The product of each element of one 1-D array with each of another."""
    left, right = as_arrays(x1, x2)
    if not left.ndim == right.ndim == 1:
        raise InvalidValueError(f"outer takes two vectors, not the shapes {left.shape} and {right.shape}")
    return products.outer(left, right)


@public
def diagonal(x: Any, /, *, offset: int = 0) -> Array:
    """A view of a diagonal of each matrix."""
    return manipulation.diagonal(x, offset, -2, -1)


@public
def trace(x: Any, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of a diagonal of each matrix."""
    return reductions.trace(x, offset, -2, -1, dtype)


@public
def matrix_power(x: Any, n: int, /) -> Array:
    """Each square matrix to a power, by repeated squaring. A negative one first takes `inv`."""
    base, power = as_array(x), as_integer(n, "n")
    if base.ndim < 2 or base.shape[-1] != base.shape[-2]:
        raise LinAlgError(f"only a square matrix has powers, and this array has shape {base.shape}")
    if not power:
        ones = eye(base.shape[-1], dtype=base.dtype, device=base.device)
        return asarray(manipulation.broadcast_to(ones, base.shape), copy=True)
    result = base = inv(base) if power < 0 else asarray(base, copy=True)
    for bit in f"{abs(power):b}"[1:]:
        result = result @ result @ base if bit == "1" else result @ result
    return result


def _inexact(x: Any) -> Array:
    array = as_array(x)
    return array if array.dtype.kind in "fc" else asarray(array, on_device(float, array.device))


@public
def vector_norm(x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: float | None = 2) -> Array:
    """The norms of order `ord` along some axes, or of all the elements."""
    array = _inexact(x)
    if isinstance(ord, str):
        raise InvalidValueError(f"the order of a vector's norm is a number, not {ord!r}")
    if ord is None or ord == 2:
        return sqrt(reductions.sum(reductions.squared(array), axis, keepdims=keepdims))
    sizes = abs(array)
    if ord == math.inf:
        return reductions.max(sizes, axis, keepdims=keepdims, initial=0)
    if ord == -math.inf:
        return reductions.min(sizes, axis, keepdims=keepdims)
    if ord in (0, 1):
        return reductions.sum(sizes if ord else sizes != 0, axis, sizes.dtype, keepdims=keepdims)
    return reductions.sum(sizes ** float(ord), axis, keepdims=keepdims) ** (1 / float(ord))


@public
def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> Array:
    """The norm of each matrix. Those of order 2, -2 and "nuc" take `svdvals` on the host."""
    array = _inexact(x)
    as_axes((-2, -1), array.ndim)
    if ord in ("fro", None):
        norms = vector_norm(array, axis=(-2, -1))
    elif ord == "nuc":
        norms = reductions.sum(svdvals(array), -1)
    elif ord in (1, -1, 2, -2, math.inf, -math.inf):
        sizes = svdvals(array) if abs(ord) == 2 else reductions.sum(abs(array), -2 if abs(ord) == 1 else -1)
        norms = reductions.max(sizes, -1, initial=0) if ord > 0 else reductions.min(sizes, -1)
    else:
        raise InvalidValueError(
            f'the order of a matrix\'s norm is "fro", "nuc", 1, 2, inf or minus those, not {ord!r}'
        )
    return norms[..., None, None] if keepdims else norms


@public
def norm(x: Any, /, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Array:
    """As `np.linalg.norm`: `vector_norm` along one axis, and `matrix_norm` along two."""
    array = as_array(x)
    axes = as_axes(axis, array.ndim)
    if ord is None or len(axes) == 1:
        return vector_norm(array, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) != 2:
        raise InvalidValueError(f"a norm of order {ord} is taken along one axis or two, not {len(axes)}")
    norms = matrix_norm(manipulation.moveaxis(array, axes, (-2, -1)), ord=ord)
    return manipulation.expand_dims(norms, axes) if keepdims else norms
