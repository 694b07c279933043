"""Metrics on sparse rows, which are never made dense."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.arrays import Floats, frozen
from nearkin.kernels import formulas
from nearkin.kernels.sparse import SparseRows, SparseRuler
from nearkin.metrics.base import Metric
from nearkin.metrics.checks import LONGEST_ROW, SHORTEST_ROW, check_values
from nearkin.metrics.points import is_sparse

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class SparseMetric(Metric):
    """One of the dense formulas, to which a column of two zeros adds nothing."""

    def __init__(
        self,
        name: str,
        rows: csr_array,
        formula: formulas.Formula,
        params: Mapping[str, Any] | None = None,
        *,
        triangle: bool = False,
    ) -> None:
        self.name, self.columns, self.params = name, rows.shape[1], params or {}
        self.formula, self.triangle = formula, triangle

    def check(self, points: csr_array) -> None:
        if not is_sparse(points):
            raise ValueError(f"metric {self.name!r} was fitted on sparse rows")
        if points.shape[1:] != (self.columns,):
            raise ValueError(f"expected rows of {self.columns} features, got shape {points.shape}")
        check_values(points.data)
        if isinstance(self.formula, formulas.Cosine):
            _check_directions(points)

    def ruler(self, queries: csr_array, rows: csr_array) -> SparseRuler:
        return SparseRuler(self.formula, as_rows(queries), as_rows(rows), self.columns)

    def cost(self, rows: csr_array) -> float:
        per_value = 20 if type(self.formula) is formulas.Minkowski else 3
        return 15 + 2 * per_value * len(rows.data) / max(1, int(rows.shape[0]))


def as_rows(matrix: csr_array) -> SparseRows:
    return SparseRows(frozen(matrix.indptr), frozen(matrix.indices), frozen(matrix.data))


def row_totals(matrix: csr_array, terms: Floats) -> Floats:
    """The sum over each row of `terms`, which has one number for each stored value."""
    totals, filled = np.zeros(matrix.shape[0]), np.diff(matrix.indptr) > 0
    totals[filled] = np.add.reduceat(terms, matrix.indptr[:-1][filled])
    return totals


def _check_directions(matrix: csr_array) -> None:
    lengths = np.sqrt(row_totals(matrix, np.square(matrix.data)))
    bad = (lengths < SHORTEST_ROW) | (lengths > LONGEST_ROW)
    if bad.any():
        row = int(bad.argmax())
        has_values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]].any()
        fault = "too large or too small to square" if has_values else "a zero vector"
        raise ValueError(
            f"row {row} is {fault}, so its cosine distance is undefined; drop the row, or use "
            "metric 'euclidean', which ranks rows of length 1 in the same order"
        )
