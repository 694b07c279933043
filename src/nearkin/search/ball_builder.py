"""Growing nested balls one level at a time.

A level alternates two kinds of pass over its rows: measure from one row of each ball, then decide.
Both are cut into short jobs, which spreads them over the threads and lets Ctrl-C in between.
"""

import math
from collections.abc import Callable

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.kernels import splits
from nearkin.kernels.balls import BALL, Balls
from nearkin.metrics import Metric, Points, count, take
from nearkin.threads import run_spans

type Step = Callable[[splits.Workshop, Ints], None]

# Covering stops after this many times rows * log2(rows) distances.
_COVER_ALLOWANCE = 8
_PASSES_TO_SCATTER = 6
# In nanoseconds for each row.
_DECISION, _QUICK_DISTANCE = 4, 10


class BallBuilder:
    """Starts as one ball around all rows. `cover` and `halve` divide its leaves."""

    def __init__(self, points: Points, metric: Metric, leaf_rows: int, n_jobs: int | None) -> None:
        self._points, self._metric, self._cost = points, metric, math.ceil(metric.cost(points))
        self._leaf_rows, self._n_jobs = leaf_rows, n_jobs
        self._size = size = count(points)
        # Every split makes two children or more. Memory that is never written costs nothing.
        self._balls = np.zeros(2 * size, BALL)
        self._starts, self._stops = self._balls["start"], self._balls["stop"]
        floats = np.empty(size), np.empty(size), np.empty(size)
        slots, sources = np.empty(size, np.uint8), np.empty(size, np.int64)
        self._shop = splits.Workshop(self._balls, np.arange(size), *floats, slots, sources)
        self._used, self._stops[0] = 1, size
        self.depth = self.computed = self._computed_at_gathering = 0
        self._originals = np.arange(size)
        root = np.zeros(1, np.int64)
        self._measure(root, self._starts, self._shop.distances)
        self._open = self._still_large(root)

    def cover(self) -> None:
        """Divide leaves as a cover tree does, for as long as that stays far from quadratic."""
        size, pivots = self._size, self._balls["pivot"]
        while len(self._open) and self.computed < _COVER_ALLOWANCE * size * math.log2(size):
            uncovered = self._open
            self._decide(splits.cover, uncovered)
            for _ in range(splits.MOST_CHILDREN - 1):
                uncovered = uncovered[pivots[uncovered] >= 0]
                if not len(uncovered):
                    break
                self._measure(uncovered, pivots, self._shop.to_pivot)
                self._decide(splits.cover, uncovered)
            self._open = self._still_large(self._add_children())

    def halve(self) -> None:
        """Cut leaves in two until all are small."""
        while len(self._open):
            self._measure(self._open, self._balls["pivot"], self._shop.to_pivot)
            self._decide(splits.halve, self._open)
            children = self._add_children()
            self._measure(children, self._starts, self._shop.distances)
            self._open = self._still_large(children)

    def finish(self) -> tuple[Balls, Points]:
        """The tree, and the points in its order."""
        balls = self._balls[: self._used].copy()
        self._decide(_sort_leaves, np.flatnonzero(balls["children"] == 0), self._size)
        self._gather()
        return Balls(balls, self._originals, self._shop.distances), self._points

    def _gather(self) -> None:
        """Move the points into their present order."""
        rows = self._shop.rows
        self._points, self._originals = take(self._points, rows), self._originals[rows]
        rows[:], self._computed_at_gathering = np.arange(self._size), self.computed

    def _add_children(self) -> Ints:
        counts = self._balls["children"][self._open]
        ends = self._used + counts.cumsum()
        self._balls["first_child"][self._open] = ends - counts
        self._decide(_regroup, self._open)
        # Short rows that lie scattered take longer to fetch than to measure.
        scattered = self.computed - self._computed_at_gathering > _PASSES_TO_SCATTER * self._size
        if scattered and self._cost <= _QUICK_DISTANCE:
            self._gather()
        children = np.arange(self._used, ends[-1])
        self._used, self.depth = int(ends[-1]), self.depth + 1
        return children

    def _still_large(self, balls: Ints) -> Ints:
        """Find the radii of new balls, and return those that are worth dividing."""
        self._decide(splits.find_radii, balls)
        return balls[(self._sizes(balls) > self._leaf_rows) & (self._balls["radius"][balls] > 0)]

    def _sizes(self, balls: Ints) -> Ints:
        sizes: Ints = self._stops[balls] - self._starts[balls]
        return sizes

    def _decide(self, step: Step, balls: Ints, rows: int = 0) -> None:
        # The places that the balls of one level span are a cheap estimate of their rows.
        rows = rows or int(self._stops[balls[-1]] - self._starts[balls[0]])
        cost = _DECISION * rows // len(balls)
        run_spans(lambda span: step(self._shop, balls[span]), len(balls), cost, self._n_jobs)

    def _measure(self, balls: Ints, origins: Ints, out: Floats) -> None:
        """Measure from the place `origins[ball]` to each row of that ball."""
        rows, sizes = self._shop.rows, self._sizes(balls)
        ends = sizes.cumsum()

        def work(pairs: slice) -> None:
            first, last = ends.searchsorted((pairs.start, pairs.stop - 1), "right")
            chosen, skip = balls[first : last + 1], pairs.start - ends[first] + sizes[first]
            ruler = self._metric.ruler(take(self._points, rows[origins[chosen]]), self._points)
            size = pairs.stop - pairs.start
            splits.measure_runs(ruler, self._balls, chosen, skip, size, rows, out)

        run_spans(work, int(ends[-1]), self._cost, self._n_jobs)
        self.computed += int(ends[-1])


def _regroup(shop: splits.Workshop, balls: Ints) -> None:
    splits.regroup(shop, balls, np.empty(splits.SLOTS, np.int64))


def _sort_leaves(shop: splits.Workshop, balls: Ints) -> None:
    splits.sort_leaves(shop, balls, np.empty(splits.SLOTS, np.int64))
