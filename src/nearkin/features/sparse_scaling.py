"""Scalings of a sparse matrix. Nothing is centred, so zeros stay zeros.

Differences between rows are those that the same scaling gives a dense array, but for `quantile`,
which counts training values here and does not interpolate between them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.features.scaling import affine_scaling, robust_spread
from nearkin.features.summary import Summary, or_one

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class SparseFactors:
    factor: Floats

    def __call__(self, matrix: csr_array) -> csr_array:
        return _with_values(matrix, matrix.data * self.factor[matrix.indices])


@dataclass(frozen=True, eq=False)
class SparseRanks:
    """The share of the training values that lie between a value and zero, with the value's sign."""

    #: column + value * 1j for each stored value, sorted: NumPy orders these by column, then value.
    cells: Array
    rows: int

    @classmethod
    def of(cls, matrix: csr_array) -> SparseRanks:
        return cls(np.sort(_cells(matrix.indices, matrix.data)[matrix.data != 0]), matrix.shape[0])

    def __call__(self, matrix: csr_array) -> csr_array:
        columns, values = matrix.indices, matrix.data
        cells = _cells(columns, values)
        rank = (self.cells.searchsorted(cells) + self.cells.searchsorted(cells, "right")) / 2
        _, positives, zeros = (each[columns] for each in self._layout(matrix.shape[1]))
        shares = (rank - positives + np.sign(values) * zeros / 2) / max(1, self.rows - 1)
        return _with_values(matrix, np.where(np.isfinite(values), shares, values))

    def quantile(self, share: float, width: int) -> Floats:
        starts, positives, zeros = self._layout(width)
        values = np.append(self.cells.imag, 0)

        def in_place(place: int) -> Floats:
            index = starts + place
            past_zeros = np.where(index - zeros >= positives, index - zeros, -1)
            return values[np.where(index < positives, index, past_zeros)]

        place = share * (self.rows - 1)
        below, above = in_place(int(np.floor(place))), in_place(int(np.ceil(place)))
        return below + (above - below) * (place % 1)

    def _layout(self, width: int) -> tuple[Array, Array, Array]:
        """For each column: where its cells start, where the positive ones do, and its zeros."""
        starts = self.cells.searchsorted(_cells(np.arange(width + 1), -np.inf))
        positives = self.cells.searchsorted(_cells(np.arange(width), 0))
        return starts[:-1], positives, self.rows - np.diff(starts)


def fit_sparse_scaling(
    scale: str | Floats, summary: Summary, matrix: csr_array
) -> SparseFactors | SparseRanks:
    if isinstance(scale, str) and scale in ("robust", "quantile"):
        ranks = SparseRanks.of(matrix)
        if scale == "quantile":
            return ranks
        first, third = (ranks.quantile(share, matrix.shape[1]) for share in (0.25, 0.75))
        return SparseFactors(1 / or_one(robust_spread(first, third, summary)))
    return SparseFactors(affine_scaling(scale, summary).factor)


def _cells(columns: Array, values: Array | float) -> Array:
    cells = columns.astype(np.complex128)
    cells.imag = values
    return cells


def _with_values(matrix: csr_array, values: Floats) -> csr_array:
    return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)
