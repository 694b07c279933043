"""Cells around centres, and lower bounds on the distance from a query to a whole cell.

The score of a point x for a centre c is |c|^2 - 2 x.c, least for the nearest centre. The
difference of two scores is linear in x, so it cannot change faster than 2 |c_a - c_b| along any
way. If every row of cell a has score_b - score_a >= margin, and a query has less, then the
shortfall over that rate is a distance that separates the query from all of them.

Scores are float32. Each is used only together with a bound on its error.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from nearkin.arrays import Array, Floats
from nearkin.kernels.compile import inline, kernel
from nearkin.kernels.lanes import (
    F32,
    F64,
    I32,
    I64,
    Code,
    Lanes,
    Memory,
    Variable,
    clamp,
    generated,
    minimum,
)
from nearkin.kernels.product import multiply_into

# Coordinates are clamped to this before they are squared in float32. That only shortens distances.
LARGEST_COORDINATE = 1e12
BLOCK_ROWS = 48
_LANES = 8


class Centres(NamedTuple):
    origin: Floats
    scale: float
    strips: Array  # -2 * centres, laid out for the product
    sizes: Array  # (2, padded cells) float32: |c|^2 (infinite in the padding) and |c|


@generated(float)
def narrow_row(
    code: Code, origin: Memory, scale: Lanes, source: Memory, row: Lanes, out: Memory, to: Lanes
) -> Lanes:
    """Write (row - origin) * scale in float32, clamped. Returns its length."""
    columns = source.shape[1]
    done, square = Variable(code.constant(I64, 0)), code.constant(F32, 0)
    for width in (_LANES, 1):
        squares = Variable(code.constant(F32, 0, width))
        with code.loop(done.get(), columns - (width - 1), width) as column:
            gap = source.load(row * columns + column, width).to(F64) - origin.load(column, width)
            value = clamp((gap * scale).to(F32), LARGEST_COORDINATE)
            out.store(to * columns + column, value)
            squares.set(squares.get() + value * value)
            done.set(column + width)
        square += squares.get().reduce(Lanes.__add__)
    return square.apply("sqrt").to(F64)


@kernel
def narrow_rows(origin: Floats, scale: float, source: Array, out: Array, lengths: Floats) -> None:
    for row in range(len(source)):
        lengths[row] = narrow_row(origin, scale, source, row, out, row)


@generated(int)
def _finish_scores(code: Code, centres: Any, scores: Memory, row: Lanes) -> Lanes:
    """Add |c|^2 to a row of products, and return the place of the least."""
    least = Variable(code.constant(F32, math.inf, _LANES))
    place = Variable(code.constant(I32, 0, _LANES))
    with code.loop(0, scores.shape[1], _LANES) as cell:
        at = row * scores.shape[1] + cell
        score = scores.load(at, _LANES) + centres.sizes.load(cell, _LANES)
        scores.store(at, score)
        place.set((score < least.get()).choose(cell.to(I32), place.get()))
        least.set(minimum(score, least.get()))
    is_least = least.get().equals(least.get().reduce(minimum))
    return is_least.choose(place.get() + code.count(_LANES).to(I32), 2**30).reduce(minimum).to(I64)


def _leads(located: Any, centres: Any, row: Lanes, home: Lanes) -> Callable[[Lanes], Lanes]:
    """For some cells at a time, a lower bound on their scores minus that of the home cell."""
    scores, cells = located.scores, located.scores.shape[1]
    rate = rounding_rate(centres.origin.shape[0].to(F32))
    doubt = 2 * located.doubts.load(row)

    def bound(place: Lanes, width: int, sign: int = -1) -> Lanes:
        length: Lanes = centres.sizes.load(cells + place, width)
        score: Lanes = scores.load(row * cells + place, width)
        return length.apply("fmuladd", sign * rate, sign * doubt).apply("fmuladd", length, score)

    at_home = bound(home, 1, sign=1) + 1e-30
    return lambda cell: bound(cell, _LANES) - at_home


@inline
def rounding_rate(columns: Any) -> Any:
    """Twice the usual bound for a float32 sum, which leaves room for the steps around it."""
    return (columns + 16) * 2.0**-23


class Located(NamedTuple):
    """Some points beside the centres."""

    narrowed: Array  # (points, columns) float32
    scores: Array  # (points, padded cells) float32
    doubts: Array  # (points,) float32: how far each point's scores may be off, over 2 |c|


@generated(None)
def _lower_margins(
    code: Code, centres: Any, located: Any, row: Lanes, home: Lanes, margins: Memory
) -> None:
    lead = _leads(located, centres, row, home)
    with code.loop(0, margins.shape[1], _LANES) as cell:
        at = home * margins.shape[1] + cell
        # LLVM would make a masked store of `minimum`, which takes AMD's processors 18 cycles.
        margins.store(at, lead(cell).apply("minnum", margins.load(at, _LANES)))


@generated(float)
def _separations(
    code: Code, centres: Any, located: Any, row: Lanes, home: Lanes, walls: Memory
) -> Lanes:
    """Replace a query's scores by lower bounds on its distance to each cell; return their sum.

    `walls` is (home, 2, cell): each cell's margin against that home, and 1 / rate of change.
    """
    cells = located.scores.shape[1]
    total, lead = Variable(code.constant(F32, 0, _LANES)), _leads(located, centres, row, home)
    with code.loop(0, cells, _LANES) as cell:
        margin, slowness = (walls.load((2 * home + i) * cells + cell, _LANES) for i in (0, 1))
        bound = (margin + lead(cell)) * slowness
        located.scores.store(row * cells + cell, bound)
        total.set(total.get() + (abs(bound) < math.inf).choose(bound, 0))
    return total.get().reduce(Lanes.__add__).to(F64)


@kernel
def locate(
    centres: Centres, placed: tuple[Array, Floats], located: Located, homes: Array, margins: Array
) -> None:
    """Find each point's home: about its nearest centre.

    `located` has room for all points or for `BLOCK_ROWS`. Unless `margins` is empty, its row for
    each cell is lowered to the least lead that the cell's points have over each other centre.
    """
    (coordinates, errors), origin, scale = placed, centres.origin, centres.scale
    rate = rounding_rate(coordinates.shape[1])
    for start in range(0, len(homes), BLOCK_ROWS):
        size, first = min(BLOCK_ROWS, len(homes) - start), start % len(located.scores)
        for row in range(size):
            length = narrow_row(
                origin, scale, coordinates, start + row, located.narrowed, first + row
            )
            located.doubts[first + row] = rate * length + min(errors[start + row] * scale, 1e18)
        multiply_into(located.narrowed, first, first + size, centres.strips, located.scores)
        for row in range(size):
            home = homes[start + row] = _finish_scores(centres, located.scores, first + row)
            if len(margins):
                _lower_margins(centres, located, first + row, home, margins)


@kernel
def bound_cells(
    centres: Centres, located: Located, homes: Array, walls: Array, bounds: Array
) -> None:
    """Fill `bounds` (cells + 1, queries) with least distances, and -infinity for the home cells.

    The last line gets half of each query's mean bound, under which a cell counts as near.
    """
    cells = len(bounds) - 1
    for query in range(len(homes)):
        total = _separations(centres, located, query, homes[query], walls)
        for cell in range(cells):
            bounds[cell, query] = located.scores[query, cell]
        bounds[homes[query], query], bounds[cells, query] = -math.inf, total / (2 * cells)
