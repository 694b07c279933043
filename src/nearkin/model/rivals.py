"""For each query, the nearest training row that is not of a given class.

A deeper and deeper search would be slow just where the classes lie far apart. Instead the queries
are halved by their class, again and again, and each half searches the rows that have just become
foreign to it. A query so meets each foreign row once, and a row is indexed log(classes) times.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.metrics import Points, take
from nearkin.model.rows import TrainingRows
from nearkin.search import Searcher


class Rivals(NamedTuple):
    """For each query; -1 and infinity where there is none. Of equally near rows, the first."""

    rows: Ints
    distances: Floats

    @classmethod
    def none(cls, queries: int) -> Rivals:
        return cls(np.full(queries, -1), np.full(queries, np.inf))

    def offer(self, queries: Ints, rows: Ints, distances: Floats) -> None:
        """Keep the rows that are nearer than those held. No query may come twice."""
        held = self.distances[queries]
        nearer = (distances < held) | ((distances == held) & (rows < self.rows[queries]))
        self.rows[queries[nearer]] = rows[nearer]
        self.distances[queries[nearer]] = distances[nearer]

    def complete(
        self,
        training: TrainingRows,
        labels: Ints,
        queries: Points | None,
        avoided: Ints,
        n_jobs: int | None = None,
    ) -> None:
        """Search for the queries that have no row yet. `avoided` is a class for each query."""
        searcher, open_queries = training.searcher, np.flatnonzero(self.rows < 0)
        if not len(open_queries):
            return
        rows = np.arange(len(searcher))
        numbers = rows if training.kept is None else training.kept
        points, own = training.as_asked(queries)
        search = _Search(searcher, numbers, labels[numbers], points, own, avoided, self, n_jobs)
        if training.is_graph:
            search.read_graph(open_queries)
        else:
            search.divide(open_queries, rows)


@dataclass(frozen=True)
class _Search:
    """Rows are places in the searcher here; `numbers` has the user's number of each."""

    searcher: Searcher
    numbers: Ints
    labels: Ints
    points: Points
    own: Ints | None
    avoided: Ints
    found: Rivals
    n_jobs: int | None

    def divide(self, queries: Ints, rows: Ints) -> None:
        classes = np.unique(self.avoided[queries])
        at_home = np.isin(self.labels[rows], classes)
        if not at_home.all():
            self._look_among(queries, rows[~at_home])
        if len(classes) > 1:
            low = self.avoided[queries] < classes[len(classes) // 2]
            self.divide(queries[low], rows[at_home])
            self.divide(queries[~low], rows[at_home])

    def read_graph(self, queries: Ints) -> None:
        """A graph knows only the distances that it stores, and cannot be searched in parts."""
        graph: Any = take(self.points, queries)
        owners, rows = np.repeat(queries, np.diff(graph.indptr)), graph.indices
        foreign = self.labels[rows] != self.avoided[owners]
        if self.own is not None:
            foreign &= rows != self.own[owners]
        order = np.flatnonzero(foreign)[np.argsort(graph.data[foreign], kind="stable")]
        best = order[np.unique(owners[order], return_index=True)[1]]
        self.found.offer(owners[best], self.numbers[rows[best]], graph.data[best])

    def _look_among(self, queries: Ints, rows: Ints) -> None:
        some = TrainingRows.among(self.searcher, rows)
        depth = min(len(rows), 1 if self.own is None else 2)
        distances, nearest = some.nearest(take(self.points, queries), depth, self.n_jobs)
        if self.own is not None:
            distances[nearest == self.own[queries, None]] = np.inf
        for place in range(depth):
            self.found.offer(queries, self.numbers[nearest[:, place]], distances[:, place])
