"""What scaling needs to know of each number column. Summaries of separate rows merge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nearkin.arrays import Array, Bools, Floats, Ints, is_known_tame
from nearkin.threads import run_all, spans

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_CELLS_IN_CACHE = 1 << 17


def row_blocks(rows: int, width: int) -> list[slice]:
    """Slices of rows small enough that several passes over one stay in the cache."""
    return spans(rows, max(64, _CELLS_IN_CACHE // max(1, width)))


def has_blanks(numbers: Array) -> bool:
    if is_known_tame(numbers):
        return False
    least = np.minimum.reduce(numbers, axis=None)
    return bool(least != least)


def or_one(spreads: Floats) -> Floats:
    """Spreads fit to divide by: a constant or empty column keeps its unit."""
    return np.where(spreads >= np.finfo(np.float64).tiny, spreads, 1.0)


@dataclass(frozen=True, eq=False)
class Summary:
    """One value for each column, blanks left out. A column of blanks has NaN for its bounds.

    Moments are taken in units of the range, from the lowest value, so that neither a huge offset
    nor a huge value spoils them.
    """

    rows: int
    present: Ints
    low: Floats
    high: Floats
    mean: Floats
    deviation: Floats
    whole: Bools

    @classmethod
    def of(cls, numbers: Array | csr_array, n_jobs: int | None = None) -> Summary:
        if not isinstance(numbers, np.ndarray):
            return cls._of_sparse(numbers)
        blocks = row_blocks(*numbers.shape)
        return cls.merge(run_all(lambda rows: cls._of_block(numbers[rows]), blocks, n_jobs))

    @classmethod
    def merge(cls, parts: Sequence[Summary]) -> Summary:
        if len(parts) == 1:
            return parts[0]
        low = np.fmin.reduce([part.low for part in parts])
        high = np.fmax.reduce([part.high for part in parts])
        origin, unit = np.nan_to_num(low), _range(low, high)
        counts = np.array([part.present for part in parts])
        shares = counts / np.maximum(counts.sum(axis=0), 1)
        means = np.where(counts, np.array([part.mean for part in parts]) - origin, 0) / unit
        deviations = np.array([part.deviation for part in parts]) / unit
        mean = (shares * means).sum(axis=0)
        variance = (shares * (deviations**2 + (means - mean) ** 2)).sum(axis=0)
        rows, whole = sum(part.rows for part in parts), np.all([p.whole for p in parts], axis=0)
        moments = origin + unit * mean, unit * np.sqrt(variance)
        return cls(rows, counts.sum(axis=0), low, high, *moments, whole)

    @classmethod
    def _of_block(cls, block: Array) -> Summary:
        columns = np.array(block.T, dtype=np.float64, order="C")
        low, high = np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)
        origin, unit = np.nan_to_num(low), _range(low, high)
        blanks = np.nonzero(np.isnan(columns)) if has_blanks(columns) else (np.empty(0, int),) * 2
        present = len(block) - np.bincount(blanks[0], minlength=len(columns))
        columns[blanks] = origin[blanks[0]]
        whole = (columns == np.rint(columns)).all(axis=1)
        columns -= origin[:, None]
        columns *= 1 / unit[:, None]
        mean = columns.sum(axis=1) / np.maximum(present, 1)
        columns -= mean[:, None]
        columns[blanks] = 0
        variance = np.einsum("ij,ij->i", columns, columns) / np.maximum(present, 1)
        moments = origin + unit * mean, unit * np.sqrt(variance)
        return cls(len(block), present, low, high, *moments, whole)

    @classmethod
    def _of_sparse(cls, matrix: csr_array) -> Summary:
        rows, width = matrix.shape
        low, high = matrix.min(axis=0).toarray().ravel(), matrix.max(axis=0).toarray().ravel()
        unit, columns = _range(low, high), matrix.indices
        values = matrix.data / unit[columns]
        mean = np.bincount(columns, values, width) / rows
        zeros = rows - np.bincount(columns, minlength=width)
        squares = np.bincount(columns, (values - mean[columns]) ** 2, width) + zeros * mean**2
        moments = unit * mean, np.where(high > low, unit * np.sqrt(squares / rows), 0)
        return cls(rows, np.full(width, rows), low, high, *moments, np.zeros(width, bool))


def _range(low: Floats, high: Floats) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        width = high - low
    if (endless := np.isinf(low) | np.isinf(high) | np.isinf(width)).any():
        raise ValueError(
            f"Column {endless.argmax()} (from 0) contains infinity or a value too large to scale. "
            "Correct it or leave it blank."
        )
    return or_one(width)
