"""The steps that divide balls into children, each over many balls at once.

Only `measure_runs` knows the metric, so the other steps are compiled once for all metrics. A
split gives each row a slot, 2 * child for a child's centre and one more for its other rows, and
`regroup` then sorts the rows by slot.
"""

import math
from typing import Any, NamedTuple

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.compile import inline, kernel
from nearkin.kernels.rulers import Ruler, measure

# The children of a cover tree's ball have radii smaller than its own by this factor.
COVER_BASE = 1.5
MOST_CHILDREN = 12
SLOTS = 2 * MOST_CHILDREN
_LOWER, _UPPER = 3, 5  # the slots of the rows of two halves, which are children 1 and 2
_DRAWS = 1 << 16


class Workshop(NamedTuple):
    """A tree under construction. All arrays but the first have one item for each place."""

    balls: Array
    rows: Ints
    distances: Floats  # to the centre of the smallest ball so far
    to_pivot: Floats
    to_child: Floats  # to the centre of the child that the row will join
    slots: Array
    sources: Ints  # the place whose row moves here


@kernel
def measure_runs(
    ruler: Ruler, balls: Array, chosen: Ints, skip: int, pairs: int, rows: Ints, out: Floats
) -> None:
    """Measure from query i to the rows of ball `chosen[i]`: `pairs` in all, after `skip`."""
    for query in range(len(chosen)):
        ball = balls[chosen[query]]
        start = ball.start + (0 if query else skip)
        stop = min(ball.stop, start + pairs)
        for place in range(start, stop):
            out[place] = measure(ruler, query, rows[place])
        pairs -= stop - start


@kernel
def find_radii(shop: Workshop, chosen: Ints) -> None:
    """Give each ball its radius, and its farthest row as the pivot."""
    for number in chosen:
        ball = shop.balls[number]
        radius, pivot = 0.0, ball.start
        shop.distances[pivot] = 0.0
        for place in range(ball.start, ball.stop):
            if shop.distances[place] > radius:
                radius, pivot = shop.distances[place], place
        ball.radius, ball.pivot = radius, pivot


@kernel
def halve(shop: Workshop, chosen: Ints) -> None:
    """Cut each ball across the line from its centre to its pivot, into the centre and two halves.

    Where a row lies along that line follows from its distances to both ends by the law of cosines.
    That is exact only under Euclid, but any cut gives a correct tree.
    """
    for number in chosen:
        ball = shop.balls[number]
        others, scale = slice(ball.start + 1, ball.stop), 1 / ball.radius
        to_centre, to_pivot = shop.distances[others], shop.to_pivot[others]
        along, slots = shop.to_child[others], shop.slots[others]
        for row in range(len(along)):
            near, far = to_centre[row] * scale, to_pivot[row] * scale
            position = (near * near + (1 - far) * (1 + far)) / 2
            along[row] = position if abs(position) < 2 else 0.0
        lower_middle, upper_middle = _cut(along, slots)

        # Each half's centre is the row nearest to that half's middle on the line.
        for row in range(len(along)):
            near, middle = (
                to_centre[row] * scale,
                upper_middle if slots[row] == _UPPER else lower_middle,
            )
            along[row] = near * near - 2 * along[row] * middle
        slots[_least(along, slots, _LOWER)] = _LOWER - 1
        slots[_least(along, slots, _UPPER)] = _UPPER - 1
        shop.slots[ball.start], ball.children = 0, 3


@inline
def _cut(along: Floats, slots: Array) -> tuple[float, float]:
    """Put each row in one of two halves, neither empty, and return their mean positions."""
    size, total, above = len(along), 0.0, 0
    for row in range(size):
        total += along[row]
    cut = total / size
    for row in range(size):
        above += along[row] > cut
    # The mean tends to fall between clusters, but next to an outlier it would make a chain.
    if not size <= 8 * above <= 7 * size:
        a, b, c = along[size // 6], along[size // 2], along[5 * size // 6]
        cut = max(min(a, b), min(max(a, b), c))
    upper_total, upper_rows, ties = 0.0, 0, 0
    for row in range(size):
        tied = along[row] == cut
        upper = (along[row] > cut) | (tied & ties)
        ties ^= tied
        slots[row] = _UPPER if upper else _LOWER
        upper_total += upper * along[row]
        upper_rows += upper
    return (total - upper_total) / (size - upper_rows), upper_total / upper_rows


@inline
def _least(values: Floats, slots: Array, slot: int) -> int:
    best, least = 0, math.inf
    for row in range(len(values)):
        if (slots[row] == slot) & (not values[row] > least):
            best, least = row, values[row]
    return best


@kernel
def cover(shop: Workshop, chosen: Ints) -> None:
    """Give each ball one more child, and draw the next among the rows that none covers yet.

    The first child is the ball's own centre and each later one is the pivot. Rows join the nearest
    child. The pivot becomes -1 when all are covered.
    """
    for number in chosen:
        ball = shop.balls[number]
        run, child = slice(ball.start, ball.stop), ball.children
        to_child, slots = shop.to_child[run], shop.slots[run]
        if child:
            _join_if_nearer(shop.to_pivot[run], to_child, slots, child)
        else:
            for row in range(len(slots)):
                to_child[row], slots[row] = shop.distances[ball.start + row], 1
        centre = ball.pivot - ball.start if child else 0
        # Nothing is nearer than -1, so a centre stays with its child.
        to_child[centre], slots[centre] = -1.0, 2 * child

        covered, drawn = ball.radius / COVER_BASE, -1
        for row in range(len(slots)):
            ticket = _random(row, number + child) << 40 | row
            drawn = max(drawn, ticket if to_child[row] >= covered else -1)
        ball.pivot = ball.start + (drawn & (1 << 40) - 1) if drawn >= 0 else -1
        ball.children = child + 1


@inline
def _join_if_nearer(to_pivot: Floats, to_child: Floats, slots: Array, child: int) -> None:
    # Equally near children get equal shares, or equal distances would make a chain.
    share = _DRAWS // (child + 1)
    for row in range(len(slots)):
        distance, known = to_pivot[row], to_child[row]
        joins = (distance < known) | ((distance == known) & (_random(row, child) < share))
        to_child[row] = distance if joins else known
        slots[row] = 2 * child + 1 if joins else slots[row]


@inline
def _random(row: int, salt: int) -> int:
    """A number below `_DRAWS` that looks random, so that the order of the rows does no harm."""
    return (row * (0x9E3779B1 + salt * 0x3C6EF372) + salt * 0x7F4A7C15) >> 16 & _DRAWS - 1


@kernel
def regroup(shop: Workshop, chosen: Ints, ends: Ints) -> None:
    """Bring each child's rows together, and describe it. `ends` is scratch space."""
    for number in chosen:
        ball = shop.balls[number]
        _order_by_slot(shop, ball, ends)
        start = ball.start
        for child in range(ball.children):
            new = shop.balls[ball.first_child + child]
            new.start, new.stop = start, ends[2 * child + 1]
            inner, outer, start = math.inf, 0.0, new.stop
            for place in range(new.start, new.stop):
                distance = shop.distances[shop.sources[place]]
                inner, outer = min(inner, distance), max(outer, distance)
            new.inner, new.outer = inner, outer
        _move_rows(shop, ball)


@kernel
def sort_leaves(shop: Workshop, chosen: Ints, ends: Ints) -> None:
    """Put the rows of each leaf roughly in order of their distance to its centre."""
    for number in chosen:
        ball = shop.balls[number]
        for place in range(ball.start, ball.stop):
            shop.to_child[place] = distance = shop.distances[place]
            share = distance / ball.radius
            shop.slots[place] = 1 + int(share * (SLOTS - 1)) if 0 <= share < 1 else SLOTS - 1
        shop.slots[ball.start] = 0
        _order_by_slot(shop, ball, ends)
        _move_rows(shop, ball)


@inline
def _order_by_slot(shop: Workshop, ball: Any, ends: Ints) -> None:
    """A stable counting sort, which finds each place's source and where each slot ends."""
    slots, end = shop.slots[ball.start : ball.stop], ball.start
    for slot in range(SLOTS):
        ends[slot] = 0
    for row in range(len(slots)):
        ends[slots[row]] += 1
    for slot in range(SLOTS):
        ends[slot], end = end, end + ends[slot]
    for row in range(len(slots)):
        place = ends[slots[row]]
        ends[slots[row]], shop.sources[place] = place + 1, ball.start + row


@inline
def _move_rows(shop: Workshop, ball: Any) -> None:
    run = slice(ball.start, ball.stop)
    sources, distances, rows = shop.sources[run], shop.distances[run], shop.rows[run]
    for row in range(len(sources)):
        distances[row], sources[row] = shop.to_child[sources[row]], shop.rows[sources[row]]
    for row in range(len(sources)):
        rows[row] = sources[row]
