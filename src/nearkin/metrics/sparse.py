"""Metrics on sparse rows, which are never made dense."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.arrays import Floats, frozen
from nearkin.kernels import formulas
from nearkin.kernels.column_order import LONGEST_RANKED, order_columns
from nearkin.kernels.sparse import SparseRows, SparseRuler, add_up_rows
from nearkin.metrics.base import Metric
from nearkin.metrics.checks import LONGEST_ROW, SHORTEST_ROW, check_values
from nearkin.metrics.points import is_sparse
from nearkin.threads import run_spans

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


def as_sparse(matrix: Any, copy: bool) -> csr_array:
    """Any sparse matrix as float64 rows, each with its columns in order and none twice."""
    from scipy.sparse import csr_array

    rows = csr_array(matrix, dtype=np.float64)
    rows.check_format()
    if rows.has_canonical_format:
        return rows.copy() if copy else rows
    ordered = _in_order(rows)
    if ordered is None:
        ordered = rows.copy()
        ordered.sum_duplicates()
    return ordered


def _in_order(matrix: csr_array) -> csr_array | None:
    """A copy, made sooner than SciPy would. None if that takes more than reordering short rows."""
    if matrix.shape[1] > np.iinfo(np.int32).max:
        return None
    columns, values, done = np.empty_like(matrix.indices), np.empty_like(matrix.data), []

    def order(rows: slice) -> None:
        scratch = np.zeros((2, LONGEST_RANKED), np.int32)
        span = rows.start, rows.stop
        done.append(order_columns(as_rows(matrix), span, scratch, columns, values))

    run_spans(order, matrix.shape[0], 4 * len(values) // matrix.shape[0], None)
    ordered = values, columns, matrix.indptr.copy()
    return type(matrix)(ordered, shape=matrix.shape) if all(done) else None


def as_rows(matrix: csr_array) -> SparseRows:
    return SparseRows(frozen(matrix.indptr), frozen(matrix.indices), frozen(matrix.data))


def row_sizes(rows: SparseRows, *, squared: bool) -> Floats:
    """The sum over each row of its squares, or of its magnitudes."""
    sizes = np.empty(len(rows.starts) - 1)
    add_up_rows(rows, squared, sizes)
    return sizes


def _check_directions(matrix: csr_array) -> None:
    lengths = np.sqrt(row_sizes(as_rows(matrix), squared=True))
    bad = (lengths < SHORTEST_ROW) | (lengths > LONGEST_ROW)
    if bad.any():
        row = int(bad.argmax())
        has_values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]].any()
        fault = "too large or too small to square" if has_values else "a zero vector"
        raise ValueError(
            f"row {row} is {fault}, so its cosine distance is undefined; drop the row, or use "
            "metric 'euclidean', which ranks rows of length 1 in the same order"
        )
