"""How far apart the training rows usually lie, and how far out a query lies by that measure.

A query's novelty is its distance to the nearest training row, divided by the distance within which
95% of training rows have their own nearest. So a copy of a training row has 0, about one ordinary
row in twenty is above 1, and the number keeps growing with the distance. Copies of a training row
are passed over in measuring it, or a table full of duplicates would make every new row look alien.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.metrics import take
from nearkin.search import Neighbors, Places, Searcher

USUAL_SHARE = 0.95

_FEWEST_SAMPLED, _MOST_SAMPLED = 100, 1_000
# Nanoseconds of scanning. An index makes a compiled metric many times quicker than that.
_BUDGET, _BUDGET_IN_PYTHON = 60e9, 3e9


class Spacing(NamedTuple):
    usual: float  # 0 if no two rows differ
    copied: float  # the share of rows that have a copy

    @classmethod
    def of(cls, searcher: Searcher) -> Spacing:
        """Measured on a sample, which is the same each time."""
        rows, points = len(searcher), searcher.points
        if rows < 2:
            return cls(0.0, 0.0)
        sample = spacing_sample(searcher, rows)
        gaps = np.empty((2, len(sample)))

        def measure(places: Places, found: Neighbors) -> None:
            gaps[:, places] = nearest_gaps(found)

        searcher.visit(take(points, sample), 1, measure, beyond=True, exclude=sample)
        return cls.of_gaps(*gaps)

    @classmethod
    def of_gaps(cls, nearest: Floats, apart: Floats) -> Spacing:
        known = apart[np.isfinite(apart)]
        usual = np.quantile(known, USUAL_SHARE, method="higher") if len(known) else 0
        return cls(float(usual), float(np.mean(nearest == 0)))

    def novelty(self, nearest: Floats) -> Floats:
        """Of queries that are this far from their nearest training rows."""
        return nearest / self.usual if self.usual else np.where(nearest > 0, np.inf, 0.0)


def affordable_queries(searcher: Searcher, fewest: int, most: int, rows: int | None = None) -> int:
    """How many queries can be answered in a few seconds. It is the same on every machine."""
    metric = searcher.metric
    budget = _BUDGET_IN_PYTHON if metric.calls_python else _BUDGET
    cost = (rows or len(searcher)) * metric.cost(searcher.points)
    return int(np.clip(budget / cost, fewest, most))


def spacing_sample(searcher: Searcher, rows: int) -> Ints:
    """Where to measure, among so many rows like the searcher's."""
    size = min(rows, affordable_queries(searcher, _FEWEST_SAMPLED, _MOST_SAMPLED, rows))
    return np.random.default_rng(0).choice(rows, size, replace=False)


def nearest_gaps(found: Neighbors) -> tuple[Floats, Floats]:
    """For each query, the distance to the nearest row, and to the nearest that is not its copy."""
    apart = np.where(found.distances > 0, found.distances, np.inf)
    return found.distances[found.starts[:-1]], np.minimum.reduceat(apart, found.starts[:-1])
