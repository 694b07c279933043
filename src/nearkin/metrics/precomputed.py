"""The metric whose points are the distances themselves, with a column for each training row."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from nearkin.arrays import Array, Ints, frozen
from nearkin.kernels.lookups import GraphRuler, TableRuler
from nearkin.metrics.base import Metric
from nearkin.metrics.checks import check_values
from nearkin.metrics.points import count, is_sparse
from nearkin.metrics.sparse import as_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_PLAINLY_FINITE = 1e38


class Precomputed(Metric):
    """A dense table of distances, or a sparse graph that stores each query's nearest rows."""

    name = "precomputed"
    # A row is known by its place among the columns, whatever it holds.
    folds_copies = False

    def __init__(self, rows: Array | csr_array) -> None:
        if rows.shape[0] != rows.shape[1]:
            raise ValueError(
                f"Precomputed matrix must be square. Input is a {rows.shape[0]}x{rows.shape[1]} "
                "matrix."
            )

    def check(self, points: Array | csr_array) -> None:
        values = points if isinstance(points, np.ndarray) else points.data
        # Read as unsigned integers, NaN and negative numbers lie above all distances: one pass.
        patterns = f"u{values.itemsize}"
        if values.view(patterns).max(initial=0) < np.array(_PLAINLY_FINITE, values.dtype).view(
            patterns
        ):
            return
        check_values(values)
        if values.min(initial=0) < 0:
            raise ValueError("Negative values in data passed to precomputed distance matrix")

    def check_depth(self, queries: Array | csr_array, k: int, exclude: Ints | None) -> None:
        if isinstance(queries, np.ndarray):
            return
        stored = np.diff(queries.indptr)
        if exclude is not None:
            owners = np.repeat(np.arange(len(stored)), stored)
            stored[owners[queries.indices == exclude[owners]]] -= 1
        if stored.min(initial=k) < k:
            raise ValueError(
                f"{k} neighbors per samples are required, but some samples have only "
                f"{stored.min()} (row {stored.argmin()}). Decrease n_neighbors, or recompute the "
                "graph with more neighbors."
            )

    def ruler(self, queries: Array | csr_array, rows: Array | csr_array) -> TableRuler | GraphRuler:
        if queries.shape[1] != count(rows):
            raise ValueError(
                f"precomputed distances need a column for each of the {count(rows)} training rows, "
                f"but have {queries.shape[1]}; to add training rows, fit again"
            )
        return GraphRuler(as_rows(queries)) if is_sparse(queries) else TableRuler(frozen(queries))

    def cost(self, rows: Array | csr_array) -> float:
        return 1.0
