"""A Euclidean scan by float32 products, for rows that 8-bit codes cannot tell apart.

A row x is within r of a query q only if |x|^2 - 2 q.x <= r^2 - |q|^2. The right side is worked out
in float64, and the left is lowered by a bound on its rounding. That bound grows with |q| |x| and
not with |q|^2, so it stays small for a query that is far from all rows.
"""

import math
from typing import Any, NamedTuple

from nearkin.arrays import Array, Floats
from nearkin.kernels.cells import BLOCK_ROWS, narrow_row, rounding_rate
from nearkin.kernels.collector import Collector, catch_up, offer_likely, radius
from nearkin.kernels.compile import inline, kernel
from nearkin.kernels.lanes import F32, Code, Lanes, generated, lowest_bit
from nearkin.kernels.product import multiply_into, strip_columns
from nearkin.kernels.rulers import EmbeddedRuler, measure, reach

# Covers the rounding of a reach and of |q|^2, which are float64 sums.
_SLACK = 2.0**-28


class ProductQueries(NamedTuple):
    """A batch of queries in a frame, padded to whole strips, and scratch space."""

    origin: Floats
    scale: float
    strips: Array  # the queries, laid out for the product
    squares: Floats  # (queries,)
    errors: Floats  # (queries,), in the frame
    sizes: Array  # (padded,) float32
    limits: Array  # (padded,) float32: the right side, and -infinity in the padding
    block: Array  # (block rows, columns) float32
    block_sizes: Floats
    products: Array  # (block rows, padded) float32


@generated(int)
def _within(code: Code, queries: Any, row: Lanes, first: Lanes) -> Lanes:
    """A bit for each query of a strip that may have this row of the block within its reach."""
    width, size = strip_columns(4), queries.block_sizes.load(row).to(F32)
    # Both the length and the product add up in eight or more separate sums.
    rate = 2 * rounding_rate(queries.origin.shape[0].to(F32) / 8 + 64)
    own = queries.sizes.load(first, width).apply(
        "fmuladd", 0 - rate * size, size * size * (1 - rate)
    )
    left = own - 2 * queries.products.load(row * queries.products.shape[1] + first, width)
    passes: Lanes = left <= queries.limits.load(first, width)
    return passes.mask_bits()


@inline
def _follow_radius(
    ruler: EmbeddedRuler,
    queries: ProductQueries,
    query: int,
    row_error: float,
    collector: Collector,
) -> None:
    farthest = (reach(ruler, radius(collector, query)) + row_error) * queries.scale
    limit = (farthest + queries.errors[query]) ** 2 * (1 + _SLACK) - queries.squares[query]
    # Rounding to float32 must not lower it, and squares under 1e-38 vanish there.
    queries.limits[query] = limit + abs(limit) * 2.0**-23 + 1e-30 if limit < 1e38 else math.inf


@kernel
def scan_products(
    ruler: EmbeddedRuler,
    queries: ProductQueries,
    coordinates: Array,
    row_error: float,
    first_row: int,
    collector: Collector,
) -> int:
    """Search the rows at `coordinates`, numbered from `first_row`. Returns the pairs measured."""
    origin, scale, measured = queries.origin, queries.scale, 0
    for query in range(len(queries.squares)):
        _follow_radius(ruler, queries, query, row_error, collector)
    for start in range(0, len(coordinates), BLOCK_ROWS):
        size = min(BLOCK_ROWS, len(coordinates) - start)
        for row in range(size):
            length = narrow_row(origin, scale, coordinates, start + row, queries.block, row)
            queries.block_sizes[row] = length
        multiply_into(queries.block, 0, size, queries.strips, queries.products)
        for row in range(size):
            for first in range(0, len(queries.limits), queries.strips.shape[2]):
                bits = _within(queries, row, first)
                while bits:
                    query, bits = first + lowest_bit(bits), bits & bits - 1
                    number = first_row + start + row
                    offer_likely(collector, query, measure(ruler, query, number), number)
                    catch_up(collector, query)
                    _follow_radius(ruler, queries, query, row_error, collector)
                    measured += 1
    return measured
