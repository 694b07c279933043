"""Rows as unit vectors, which turns cosine and correlation into Euclid."""

import math

from nearkin.arrays import Array, Floats
from nearkin.kernels.columns import against, row_reader
from nearkin.kernels.compile import kernel
from nearkin.kernels.lanes import Code, Lanes, Memory, generated


@generated(float)
def _mean(code: Code, vectors: Memory, row: Lanes) -> Lanes:
    columns = against(vectors, row, row_reader(vectors, row), None)
    return columns.total(lambda value, _: value) / columns.count


@generated(float)
def _length(code: Code, vectors: Memory, row: Lanes, mean: Lanes) -> Lanes:
    columns = against(vectors, row, row_reader(vectors, row), None)
    return columns.total(lambda value, _: (value - mean) * (value - mean)).apply("sqrt")


@kernel
def directions(
    vectors: Array, centred: bool, origin: Floats, placed: Array, errors: Floats
) -> None:
    """Unit vectors in float32. `origin` comes out first, to keep nearly parallel rows apart."""
    columns = vectors.shape[1]
    for row in range(len(vectors)):
        mean = _mean(vectors, row) if centred else 0.0
        inverse = 1 / _length(vectors, row, mean)
        for column in range(columns):
            placed[row, column] = (vectors[row, column] - mean) * inverse - origin[column]
        # A mean that is large beside the spread magnifies the rounding of taking it out.
        magnified = 1 + 4 * (centred + abs(mean) * math.sqrt(columns) * inverse)
        errors[row] = (columns + 8) * 2.0**-52 * magnified + 2.0**-23 * _length(placed, row, 0.0)
