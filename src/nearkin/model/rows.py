"""The training rows as something to search, numbered as the user numbered them.

Rows of weight 0 are no one's neighbours, so the searcher never holds them. This module hides the
gaps that they leave. Queries of None mean every training row, each with itself left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.growing import appended
from nearkin.metrics import Metric, Points, concatenate, count, take
from nearkin.metrics.points import is_sparse
from nearkin.search import Neighbors, Places, Searcher
from nearkin.search.batches import Consumer
from nearkin.voting import Reach, Voters, alike


@dataclass(frozen=True)
class SearchSettings:
    """These change the time, never the answer."""

    algorithm: str = "auto"
    leaf_size: int = 30  # scikit-learn's hint; the trees size their leaves to the processor instead

    def __post_init__(self) -> None:
        if not isinstance(self.leaf_size, int | np.integer) or self.leaf_size < 1:
            raise ValueError(f"leaf_size must be a whole number above 0, not {self.leaf_size!r}.")


@dataclass(frozen=True, eq=False)
class TrainingRows:
    searcher: Searcher
    settings: SearchSettings
    kept: Ints | None = None  # the user's number of each row of the searcher, if they differ
    idle: tuple[Points, ...] = ()  # the rows of weight 0, in order

    @classmethod
    def of(
        cls, points: Points, metric: Metric, outputs: Sequence[Voters], settings: SearchSettings
    ) -> TrainingRows:
        tags, weights = alike(outputs), outputs[0].weights
        kept, idle = None, []
        if len(weights) and not weights.all():
            kept, idle = np.flatnonzero(weights), [take(points, np.flatnonzero(weights == 0))]
            if not len(kept):
                raise ValueError("Every sample_weight is zero, so no row could be a neighbour.")
            points, tags = _as_seen(take(points, kept), metric, kept), tags[kept]
        searcher = Searcher(points, metric, settings.algorithm, tags)
        return cls(searcher, settings, kept, tuple(idle))

    @classmethod
    def among(cls, whole: Searcher, rows: Ints) -> TrainingRows:
        """Some rows of a searcher, which keep the numbers that they have there."""
        points = _as_seen(take(whole.points, rows), whole.metric, rows)
        return cls(Searcher(points, whole.metric), SearchSettings(), rows)

    def extended(self, points: Points, outputs: Sequence[Voters], before: int) -> TrainingRows:
        """With more rows after the `before` that there are. `outputs` describes the new ones."""
        # A new class renumbers the others, so no earlier tag may be used again.
        tags = -1 - before - np.unique(alike(outputs), return_inverse=True)[1]
        weights, kept, idle = outputs[0].weights, self.kept, self.idle
        voting = np.flatnonzero(weights) if len(weights) else np.arange(len(tags))
        if len(voting) < len(tags):
            kept = np.arange(before) if kept is None else kept
            idle = (*idle, take(points, np.flatnonzero(weights == 0)))
            points, tags = take(points, voting), tags[voting]
        searcher = self.searcher.extended(points, tags) if len(tags) else self.searcher
        kept = None if kept is None else appended(kept, before + voting)
        return TrainingRows(searcher, self.settings, kept, idle)

    @cached_property
    def points(self) -> Points:
        """Every training row, those of weight 0 too."""
        if self.kept is None:
            return self.searcher.points
        idle = [_as_seen(part, self.searcher.metric, self.kept) for part in self.idle]
        joined = concatenate([self.searcher.points, *idle])
        places = self._own_places()
        places[places < 0] = np.arange(len(self.kept), len(places))
        return take(joined, places)

    @property
    def is_graph(self) -> bool:
        """Whether each query comes with its distances to just a few rows."""
        return self.searcher.metric.name == "precomputed" and is_sparse(self.searcher.points)

    def members(self, row: int) -> Ints:
        """The rows that an entry naming `row` stands for."""
        if self.kept is None:
            return self.searcher.members(row)
        return self.kept[self.searcher.members(int(np.searchsorted(self.kept, row)))]

    def visit(
        self, queries: Points | None, reach: Reach, consume: Consumer, n_jobs: int | None = None
    ) -> None:
        """Hand each batch of neighbours to `consume`, on worker threads."""
        self._visit(*self.as_asked(queries), reach, consume, n_jobs)

    def visit_own(
        self, rows: Ints, reach: Reach, consume: Consumer, n_jobs: int | None = None
    ) -> None:
        """The same for some of the training rows, each with itself left out."""
        self._visit(take(self.points, rows), self._own_places()[rows], reach, consume, n_jobs)

    def _visit(
        self,
        points: Points,
        exclude: Ints | None,
        reach: Reach,
        consume: Consumer,
        n_jobs: int | None,
    ) -> None:
        k, ties, beyond = reach
        receive = consume if self.kept is None else partial(self._renumber_for, consume)
        self.searcher.visit(
            points, k, receive, ties=ties, beyond=beyond, exclude=exclude, n_jobs=n_jobs
        )

    def search(self, queries: Points | None, reach: Reach, n_jobs: int | None = None) -> Neighbors:
        points, exclude = self.as_asked(queries)
        k, ties, beyond = reach
        return self._renumbered(
            self.searcher.search(
                points, k, ties=ties, beyond=beyond, exclude=exclude, n_jobs=n_jobs
            )
        )

    def nearest(
        self, queries: Points | None, k: int, n_jobs: int | None = None
    ) -> tuple[Floats, Ints]:
        points, exclude = self.as_asked(queries)
        distances, rows = self.searcher.nearest(points, k, exclude=exclude, n_jobs=n_jobs)
        return distances, rows if self.kept is None else self.kept[rows]

    def as_asked(self, queries: Points | None) -> tuple[Points, Ints | None]:
        """The queries as the searcher takes them, and the row that it leaves out for each."""
        if queries is None:
            return self.points, self._own_places()
        if self.kept is None:
            return queries, None
        return _as_seen(queries, self.searcher.metric, self.kept), None

    def _own_places(self) -> Ints:
        """Each training row's place in the searcher, or -1."""
        if self.kept is None:
            return np.arange(len(self.searcher))
        places = np.full(len(self.kept) + sum(map(count, self.idle)), -1)
        places[self.kept] = np.arange(len(self.kept))
        return places

    def _renumber_for(self, consume: Consumer, places: Places, neighbors: Neighbors) -> None:
        consume(places, self._renumbered(neighbors))

    def _renumbered(self, neighbors: Neighbors) -> Neighbors:
        if self.kept is None:
            return neighbors
        return neighbors._replace(rows=self.kept[neighbors.rows])


def _as_seen(points: Points, metric: Metric, kept: Ints) -> Points:
    """Precomputed distances have a column for each training row, so they lose columns too."""
    if metric.name != "precomputed":
        return points
    matrix: Any = points
    return matrix.take(kept, axis=1) if isinstance(points, np.ndarray) else matrix[:, kept]
