"""The one way to ask for neighbours."""

import copy
import functools

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.metrics import Metric, Points, concatenate, count
from nearkin.metrics.vectors import VectorMetric
from nearkin.search.batches import Consumer, Search
from nearkin.search.index import Places
from nearkin.search.neighbors import Neighbors, chain
from nearkin.search.planner import Plan, check_algorithm
from nearkin.search.segment import Prepared, Segment

MOST_ROWS = 2_000_000_000  # the indexes number them in 32 bits
_FIRST = slice(0, 1)


class Searcher:
    """Training points under a metric. The algorithm changes the time, never the answer.

    Identical rows with equal `tags` may be folded into one entry of the results.
    """

    def __init__(
        self,
        points: Points,
        metric: Metric,
        algorithm: str = "auto",
        tags: Array | None = None,
    ) -> None:
        check_algorithm(algorithm, metric)
        self.metric, self.algorithm = metric, algorithm
        self._segments = [self._segment(points, tags, 0)]
        self._size, self._measures_vectors = count(points), isinstance(metric, VectorMetric)

    def __len__(self) -> int:
        return self._size

    @functools.cached_property
    def points(self) -> Points:
        return concatenate([segment.points for segment in self._segments])

    def extended(self, points: Points, tags: Array | None = None) -> Searcher:
        """A searcher with more rows, which shares this one's larger indexes.

        Segments are joined until each is over twice the next, so there are few of them and a row
        is indexed again only a logarithmic number of times.
        """
        segments = [*self._segments, self._segment(points, tags, self._size)]
        while len(segments) > 1 and segments[-2].size <= 2 * segments[-1].size:
            last, before = segments.pop(), segments.pop()
            tagged = before.tags is not None and last.tags is not None
            joined_tags = np.concatenate([before.tags, last.tags]) if tagged else None
            rows = concatenate([before.points, last.points])
            segments.append(Segment(rows, joined_tags, before.offset))
        larger = copy.copy(self)
        vars(larger).pop("points", None)
        larger._segments, larger._size = segments, self._size + count(points)
        return larger

    def visit(
        self,
        queries: Points,
        k: int,
        consume: Consumer,
        *,
        ties: bool = True,
        beyond: bool = False,
        exclude: Ints | None = None,
        n_jobs: int | None = None,
    ) -> int:
        """Call `consume(places, neighbors)` for each batch of queries, possibly on other threads.

        With `ties`, each run covers k rows and all rows tied with the k-th, and with `beyond` one
        entry more. Without, it is exactly k single rows. `exclude` gives each query one training
        row to leave out. Returns the number of distances computed.
        """
        available = self._size - (exclude is not None)
        if not 1 <= k <= available:
            raise ValueError(
                f"Expected 1 <= n_neighbors <= n_samples_fit, but n_neighbors = {k} and "
                f"n_samples_fit = {available}"
            )
        self.metric.check(queries)
        total = count(queries)
        segments = self._prepare(total, k, n_jobs, queries)
        is_plain = exclude is None and not beyond and len(segments) == 1
        if total == 1 and is_plain and self._measures_vectors and not segments[0].copies:
            found, computed = segments[0].find_one(np.asarray(queries), int(k), ties)
            if found:
                consume(_FIRST, found)
                return computed
        own = None
        if exclude is not None:
            own = np.array(exclude, np.int64)
            if own.shape != (total,):
                raise ValueError("exclude needs one training row for each query")
        self.metric.check_depth(queries, k, own)
        if own is not None:
            for segment in segments if ties else ():
                segment.name_entries(own)
        return Search(segments, queries, int(k), ties, beyond and ties, own, consume).run(n_jobs)

    def search(
        self,
        queries: Points,
        k: int,
        *,
        ties: bool = True,
        beyond: bool = False,
        exclude: Ints | None = None,
        n_jobs: int | None = None,
    ) -> Neighbors:
        """All of `visit`'s batches together, in the order of the queries."""
        batches: list[tuple[Places, Neighbors]] = []
        self.visit(
            queries,
            k,
            lambda *batch: batches.append(batch),
            ties=ties,
            beyond=beyond,
            exclude=exclude,
            n_jobs=n_jobs,
        )
        if len(batches) == 1 and isinstance(batches[0][0], slice):
            return batches[0][1]
        numbers = np.arange(count(queries))
        if not batches:
            return Neighbors(np.zeros(1, np.int64), np.empty(0), numbers, numbers)
        position = np.empty_like(numbers)
        position[np.concatenate([numbers[places] for places, _ in batches])] = numbers
        return chain([found for _, found in batches]).of(position)

    def nearest(
        self, queries: Points, k: int, exclude: Ints | None = None, n_jobs: int | None = None
    ) -> tuple[Floats, Ints]:
        """Distances and row numbers, each (queries, k), in order of (distance, row number)."""
        shape = count(queries), max(0, min(k, self._size))
        distances, rows = np.empty(shape), np.empty(shape, np.int64)

        def keep(places: Places, found: Neighbors) -> None:
            distances[places] = found.distances.reshape(-1, k)
            rows[places] = found.rows.reshape(-1, k)

        self.visit(queries, k, keep, ties=False, exclude=exclude, n_jobs=n_jobs)
        return distances, rows

    def members(self, row: int) -> Ints:
        """The rows that the entry named by `row` stands for, in order."""
        segment = next(s for s in reversed(self._segments) if s.offset <= row)
        return segment.members(self.metric, self.algorithm, row)

    def plan(self, queries: int, k: int, n_jobs: int | None = None) -> Plan:
        """Build now the index that so many queries would get, and say why it is the one."""
        return self._prepare(queries, k, n_jobs)[0].plan

    def _prepare(
        self, queries: int, k: int, n_jobs: int | None, asked: Points | None = None
    ) -> list[Prepared]:
        n_jobs = 1 if self.metric.calls_python else n_jobs
        return [
            s.prepare(self.metric, self.algorithm, queries, k, n_jobs, asked)
            for s in self._segments
        ]

    def _segment(self, points: Points, tags: Array | None, offset: int) -> Segment:
        if not count(points):
            raise ValueError("there are no training rows to search")
        if offset + count(points) > MOST_ROWS:
            raise ValueError(f"one machine searches at most {MOST_ROWS:,} rows; shard them on Dask")
        if tags is not None and tags.shape != (count(points),):
            raise ValueError("tags needs one number for each training row")
        self.metric.check(points)
        return Segment(points, tags, offset)
