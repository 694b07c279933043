"""Nested balls: the layout of the ball tree and the cover tree, and the search that they share.

Rows are kept in tree order, so a ball is a run of places, and the row in its first place is its
centre. The children of a ball are numbered consecutively and divide its run among them. The first
child therefore has its parent's centre, and each row is in exactly one leaf.

The search is Fukunaga and Narendra's branch and bound (1975). Knowing how far the query is from a
centre, the triangle inequality rules out whole balls, and single rows by their stored distances.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.collector import Collector, catch_up, offer, radius
from nearkin.kernels.columns import PANEL_ROWS
from nearkin.kernels.compile import inline, kernel, operation
from nearkin.kernels.lanes import lowest_bit
from nearkin.kernels.rulers import Ruler, measure, reach
from nearkin.kernels.sieves import Sieve, sift

BALL = np.dtype(
    [
        ("start", np.int64),
        ("stop", np.int64),
        ("first_child", np.int64),
        ("children", np.int64),
        ("pivot", np.int64),  # while building: the place of the row to measure from next
        ("radius", np.float64),
        ("inner", np.float64),  # the least and the greatest distance of its rows
        ("outer", np.float64),  # from its parent's centre
    ]
)
# A ball that waits its turn, the distance to its centre, and the least distance to any of its rows.
VISIT = np.dtype([("ball", np.int64), ("distance", np.float64), ("bound", np.float64)])

# The triangle inequality is trusted only to this relative error. That is far more than float64
# formulas lose, so as to cover a user's function that works in float32, and it costs no pruning.
_TRUST = 1 - 1e-5


class Balls(NamedTuple):
    balls: Array  # of BALL, the root first
    rows: Ints  # the row at each place
    distances: Floats  # from each place to the centre of its leaf


class Judge(Protocol):
    """How the distances in a tree relate to those that the caller asked for."""

    def limit(self, query: int, radius: float) -> float:
        """How far away, in the tree, a row within `radius` can lie."""

    def verdict(self, query: int, row: int, distance: float) -> float:
        """The true distance of a row that lies at `distance` in the tree."""


@operation
def limit(judge: Judge, query: int, radius: float) -> float:
    return judge.limit(query, radius)


@operation
def verdict(judge: Judge, query: int, row: int, distance: float) -> float:
    return judge.verdict(query, row, distance)


class DirectJudge(NamedTuple):
    """The tree was built with the metric itself."""

    error: float

    def limit(self, query: int, radius: float) -> float:
        return radius + self.error

    def verdict(self, query: int, row: int, distance: float) -> float:
        return distance


class EmbeddedJudge(NamedTuple):
    """The tree was built in the metric's embedding, and `ruler` measures the rows left in."""

    ruler: Any
    errors: Floats  # (queries,)

    def limit(self, query: int, radius: float) -> float:
        error: float = self.errors[query]
        return (reach(self.ruler, radius) + error) / _TRUST

    def verdict(self, query: int, row: int, distance: float) -> float:
        return measure(self.ruler, query, row)


@inline
def _gap(distance: float, inner: float, outer: float) -> float:
    """The least distance between a point and a shell, given their distances from one centre."""
    return max(distance * _TRUST - outer, inner * _TRUST - distance)


@kernel
def search_balls(
    tree: Balls, ruler: Ruler, sieve: Sieve, judge: Judge, stack: Array, collector: Collector
) -> int:
    """Offer every row that may matter. `ruler` measures to places. Returns the rows measured."""
    balls, computed = tree.balls, 0
    for query in range(len(collector.sizes)):
        farthest = limit(judge, query, radius(collector, query))
        waiting = _push(stack, 0, 0, 0, measure(ruler, query, 0), 0.0)
        computed += 1
        while waiting:
            waiting -= 1
            # The limit may have shrunk since this ball was put off.
            if stack[waiting].bound > farthest:
                continue
            ball, to_centre, floor = balls[stack[waiting].ball], stack[waiting].distance, waiting

            for number in range(ball.first_child, ball.first_child + ball.children):
                child, distance = balls[number], to_centre
                if _gap(to_centre, child.inner, child.outer) > farthest:
                    continue
                if child.start != ball.start:
                    distance = measure(ruler, query, child.start)
                    computed += 1
                bound = _gap(distance, 0.0, child.radius)
                if not bound > farthest:
                    waiting = _push(stack, floor, waiting, number, distance, bound)
            if ball.children:
                continue

            start, stop = _within_reach(tree.distances, ball, to_centre, farthest)
            computed += stop - start - (start == ball.start < stop)
            for first in range(start, stop, PANEL_ROWS):
                in_run = (1 << min(stop - first, PANEL_ROWS)) - 1
                left = in_run & sift(sieve, query, first, farthest)
                while left:
                    place, left = first + lowest_bit(left), left & left - 1
                    distance = to_centre if place == ball.start else measure(ruler, query, place)
                    if distance <= farthest:
                        row = tree.rows[place]
                        offer(collector, query, verdict(judge, query, row, distance), row)
                        catch_up(collector, query)
                        farthest = limit(judge, query, radius(collector, query))
    return computed


@inline
def _push(stack: Array, floor: int, top: int, ball: int, distance: float, bound: float) -> int:
    """Add a ball among its siblings, which begin at `floor`, so that the nearest is on top."""
    place = top
    while place > floor and stack[place - 1].distance < distance:
        stack[place] = stack[place - 1]
        place -= 1
    visit = stack[place]
    visit.ball, visit.distance, visit.bound = ball, distance, bound
    return top + 1


@inline
def _within_reach(stored: Floats, leaf: Any, to_centre: float, farthest: float) -> tuple[int, int]:
    """A leaf's run, less the rows at either end that their stored distances rule out."""
    least, most = to_centre * _TRUST - farthest, (to_centre + farthest) / _TRUST
    start, stop = leaf.start, leaf.stop
    while start < stop and stored[start] < least:
        start += 1
    while start < stop and stored[stop - 1] > most:
        stop -= 1
    return start, stop


@kernel
def find_homes(balls: Array, ruler: Ruler, small: int, homes: Ints) -> None:
    """For each query, the first place of a ball of at most `small` rows that lies near it."""
    for query in range(len(homes)):
        home = 0
        while balls[home].children and balls[home].stop - balls[home].start > small:
            first, nearest = balls[home].first_child, np.inf
            for number in range(first, first + balls[home].children):
                child = balls[number]
                alone = child.stop - child.start == 1
                distance = np.inf if alone else measure(ruler, query, child.start)
                if not distance > nearest:
                    home, nearest = number, distance
        homes[query] = balls[home].start
