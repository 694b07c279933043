"""Running one search in batches: on threads, in bounded memory, and again where ties overflow."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from nearkin import progress
from nearkin.arrays import Ints
from nearkin.metrics import Points, count, take
from nearkin.search.index import Places
from nearkin.search.lists import least_capacity
from nearkin.search.neighbors import Neighbors, interleave, trim
from nearkin.search.segment import Prepared
from nearkin.threads import run_all, spans, thread_count

type Consumer = Callable[[Places, Neighbors], object]

_MOST_ENTRIES = 1 << 19  # in one batch's lists, at 16 bytes each
_MOST_QUERIES = 4096
_ENTRY_COST = 64  # the nanoseconds of search that justify room for one more
_FEW_TO_ORDER = 1000
# In nanoseconds: a batch that is worth a thread, one that is long enough, and a long search.
_SHORT_BATCH, _LONG_BATCH, _LONG_SEARCH = 250e3, 100e6, 300e6


@dataclass
class Search:
    """One call of `Searcher.visit`."""

    segments: Sequence[Prepared]
    queries: Points
    k: int
    ties: bool
    beyond: bool
    own: Ints | None  # for each query, the entry that loses a row
    consume: Consumer
    computed: list[int] = field(default_factory=list)
    _capacity: int = 0  # raised once most queries of a batch have overflowed

    def run(self, n_jobs: int | None) -> int:
        """Returns the number of distances computed."""
        total = count(self.queries)
        depth = self.k + (self.own is not None) + self.beyond
        self._capacity = self.segments[0].index.metric.usual_ties if self.ties else 0
        if total == 1:
            self._answer(slice(0, 1), depth, 0)
        elif total:
            self._run_batches(total, depth, n_jobs)
        return sum(self.computed)

    def _run_batches(self, total: int, depth: int, n_jobs: int | None) -> None:
        index = self.segments[0].index
        cost = sum(segment.index.query_cost(depth) for segment in self.segments)
        threads = 1 if index.metric.calls_python else thread_count(n_jobs)
        size = _batch_size(total, cost, threads, index.efficient_batch)
        if self.ties:
            # Room costs little beside a slow query, and spares a second search where many rows tie.
            room = min(int(cost / _ENTRY_COST), _MOST_ENTRIES // size)
            self._capacity = max(self._capacity, room)
        order = index.order(self.queries, n_jobs) if total > min(size, _FEW_TO_ORDER) else None
        with progress.task("Searching", total) as advance:

            def work(span: slice) -> None:
                self._answer(span if order is None else order[span], depth, 0)
                advance(span.stop - span.start)

            long = total * cost > _LONG_SEARCH and not index.metric.calls_python
            run_all(work, spans(total, size), threads, long=long)

    def _answer(self, places: Places, depth: int, capacity: int) -> None:
        capacity = max(capacity, self._capacity, least_capacity(depth))
        size = places.stop - places.start if isinstance(places, slice) else len(places)
        if size > 1 and size * capacity > _MOST_ENTRIES:
            for piece in spans(size, _MOST_ENTRIES // capacity):
                self._answer(_numbers(places)[piece], depth, capacity)
            return
        queries = take(self.queries, places)
        parts, capacities, depths = [], [], []
        for segment in self.segments:
            part, needs = segment.find(queries, depth, capacity, self.computed, ties=self.ties)
            parts.append(part)
            if needs is not None:
                capacities.append(needs)
            if self.beyond:
                depths.append(segment.depths_to_pass_ties(part, self.k + (self.own is not None)))
        found = self._join(parts, places)
        if not capacities and not (depths and np.any(depths)):
            self.consume(places, found)
            return

        again = np.any(capacities + depths, axis=0)
        numbers, done = _numbers(places), np.flatnonzero(~again)
        if len(done):
            self.consume(numbers[done], found.of(done))
        if capacities and 2 * len(done) < size:
            self._capacity = int(np.quantile(np.max(capacities, axis=0), 0.9))
        deeper, roomier = np.max(depths, initial=depth), np.max(capacities, initial=capacity)
        self._answer(numbers[again], int(deeper), int(roomier))

    def _join(self, parts: list[Neighbors], places: Places) -> Neighbors:
        """The segments' runs as one, cut down to what was asked for."""
        if len(parts) == 1 and self.own is None and not (self.beyond or self.segments[0].copies):
            return parts[0]
        own = None if self.own is None else self.own[places]
        merged = functools.reduce(interleave, reversed(parts))
        return trim(merged, self.k, ties=self.ties, beyond=self.beyond, own=own)


def _batch_size(total: int, cost: float, threads: int, efficient: int) -> int:
    """Each batch costs some Python, and the threads finish about half a batch apart."""
    threads = max(1, min(threads, int(total * cost / _SHORT_BATCH)))
    rounds = min(math.sqrt(total * cost / threads / _SHORT_BATCH), total / threads / efficient, 8)
    balanced = total / (threads * max(1, int(rounds)))
    longest = max(_LONG_BATCH / cost, min(efficient, 10 * _LONG_BATCH / cost))
    return math.ceil(min(balanced, longest, _MOST_QUERIES))


def _numbers(places: Places) -> Ints:
    return np.arange(places.start, places.stop) if isinstance(places, slice) else places
