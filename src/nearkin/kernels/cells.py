"""Cells around centres, and lower bounds on the distance from a query to a whole cell.

The score of a point x for a centre c is |c|^2 - 2 x.c, least for the nearest centre. The
difference of two scores is linear in x, so it cannot change faster than 2 |c_a - c_b| along any
way. If every row of cell a has score_b - score_a >= margin, and a query has less, then the
shortfall over that rate is a distance that separates the query from all of them.

Scores are float32. Each is used only together with a bound on its error.
"""

import math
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
def _narrow(code: Code, centres: Any, source: Memory, row: Lanes, out: Memory, to: Lanes) -> Lanes:
    """Bring a row into the centres' frame. Returns its length there."""
    columns = source.shape[1]
    done, square = Variable(code.constant(I64, 0)), code.constant(F32, 0)
    for width in (_LANES, 1):
        squares = Variable(code.constant(F32, 0, width))
        with code.loop(done.get(), columns - (width - 1), width) as column:
            gap = source.load(row * columns + column, width).to(F64) - centres.origin.load(
                column, width
            )
            value = clamp((gap * centres.scale).to(F32), LARGEST_COORDINATE)
            out.store(to * columns + column, value)
            squares.set(squares.get() + value * value)
            done.set(column + width)
        square += squares.get().reduce(Lanes.__add__)
    return square.apply("sqrt").to(F64)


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


def _lead(located: Any, centres: Any, row: Lanes, home: Lanes, cell: Lanes) -> Lanes:
    """A lower bound on (score for each of some cells) - (score for the home cell)."""
    scores, cells = located.scores, located.scores.shape[1]
    rate = _rounding_rate(centres.origin.shape[0].to(F32))
    doubt = located.doubts.load(row)

    def error(place: Lanes, width: int) -> Lanes:
        length = centres.sizes.load(cells + place, width)
        return (length * rate + 2 * doubt) * length + 1e-30

    at_home = scores.load(row * cells + home) + error(home, 1)
    return scores.load(row * cells + cell, _LANES) - error(cell, _LANES) - at_home


@inline
def _rounding_rate(columns: Any) -> Any:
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
    with code.loop(0, margins.shape[1], _LANES) as cell:
        at = home * margins.shape[1] + cell
        lead = _lead(located, centres, row, home, cell)
        margins.store(at, minimum(margins.load(at, _LANES), lead))


@generated(float)
def separations(
    code: Code, centres: Any, located: Any, row: Lanes, home: Lanes, walls: Memory
) -> Lanes:
    """Replace a query's scores by lower bounds on its distance to each cell; return their sum.

    `walls` is (home, 2, cell): each cell's margin against that home, and 1 / rate of change.
    """
    cells = located.scores.shape[1]
    total, kept = Variable(code.constant(F32, 0, _LANES)), located.scores.load(row * cells + home)
    with code.loop(0, cells, _LANES) as cell:
        located.scores.store(row * cells + home, kept)
        margin, slowness = (walls.load((2 * home + i) * cells + cell, _LANES) for i in (0, 1))
        bound = (margin + _lead(located, centres, row, home, cell)) * slowness
        located.scores.store(row * cells + cell, bound)
        total.set(total.get() + (abs(bound) < math.inf).choose(bound, 0))
    located.scores.store(row * cells + home, code.constant(F32, 0))
    return total.get().reduce(Lanes.__add__).to(F64)


@kernel
def locate(
    centres: Centres, placed: tuple[Array, Floats], located: Located, homes: Array, margins: Array
) -> None:
    """Find each point's home: about its nearest centre.

    `located` has room for all points or for `BLOCK_ROWS`. Unless `margins` is empty, its row for
    each cell is lowered to the least lead that the cell's points have over each other centre.
    """
    coordinates, errors = placed
    rate = _rounding_rate(coordinates.shape[1])
    for start in range(0, len(homes), BLOCK_ROWS):
        size, first = min(BLOCK_ROWS, len(homes) - start), start % len(located.scores)
        for row in range(size):
            length = _narrow(centres, coordinates, start + row, located.narrowed, first + row)
            located.doubts[first + row] = rate * length + min(
                errors[start + row] * centres.scale, 1e18
            )
        multiply_into(located.narrowed, first, first + size, centres.strips, located.scores)
        for row in range(size):
            home = homes[start + row] = _finish_scores(centres, located.scores, first + row)
            if len(margins):
                _lower_margins(centres, located, first + row, home, margins)
