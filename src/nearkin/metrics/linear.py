"""Linear maps that give a row the same bits in any batch, so that copies stay at distance 0."""

import numpy as np

from nearkin.arrays import Array, Floats, frozen
from nearkin.kernels.product import multiply, strip_columns
from nearkin.threads import run_spans


class LinearMap:
    """A matrix, laid out once for the product's tiles. It computes in the matrix's precision."""

    def __init__(self, matrix: Array) -> None:
        self.depth, self.columns = matrix.shape
        width = strip_columns(matrix.itemsize)
        strips = np.zeros((-(-self.columns // width), self.depth, width), matrix.dtype)
        for strip, first in zip(strips, range(0, self.columns, width), strict=True):
            strip[:, : self.columns - first] = matrix[:, first : first + width]
        self.strips = frozen(strips)

    def __call__(self, vectors: Array) -> Array:
        if vectors.shape[1] != self.depth:
            raise ValueError(f"expected rows of {self.depth} columns, got {vectors.shape[1]}")
        count, _, width = self.strips.shape
        out = np.empty((len(vectors), count * width), self.strips.dtype)
        multiply(frozen(vectors.astype(out.dtype, copy=False)), self.strips, out)
        return out[:, : self.columns]


def project(vectors: Array, matrix: Array, n_jobs: int | None = None) -> Floats:
    """`vectors @ matrix` in float64."""
    linear_map = LinearMap(np.asarray(matrix, np.float64))
    out = np.empty((len(vectors), linear_map.columns))

    def fill(rows: slice) -> None:
        out[rows] = linear_map(vectors[rows])

    run_spans(fill, len(vectors), 5 + matrix.size // 16 + sum(matrix.shape), n_jobs)
    return out


def lengths(vectors: Array) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", vectors, vectors)
    return np.sqrt(squares, dtype=np.float64)
