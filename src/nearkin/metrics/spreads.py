"""The variances and covariances that some metrics learn, in float64, block by block."""

from collections.abc import Callable

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.metrics.checks import check_values
from nearkin.threads import spans

_BLOCK_VALUES = 1 << 17


def variances(rows: Array, ddof: int = 1) -> Floats:
    return _moment(rows, lambda gaps: np.einsum("ij,ij->j", gaps, gaps), ddof)


def covariances(rows: Array) -> Floats:
    return _moment(rows, lambda gaps: gaps.T @ gaps, 1)


def _moment(rows: Array, products: Callable[[Floats], Floats], ddof: int) -> Floats:
    """Measured from the first row, a constant column has a spread of exactly 0."""
    check_values(rows)
    origin = rows[0].astype(np.float64)
    blocks = [rows[span] for span in spans(len(rows), max(256, _BLOCK_VALUES // len(origin)))]
    mean = sum((block - origin).sum(axis=0) for block in blocks) / len(rows)
    total = sum(products(block - origin - mean) for block in blocks)
    return np.asarray(total / max(1, len(rows) - ddof))
