"""A run of training rows with its index, which is built when the queries come to justify it."""

from dataclasses import dataclass, field

import numpy as np

from nearkin.arrays import Array, Ints
from nearkin.kernels.collector import Collector
from nearkin.kernels.weights import TIE_TOLERANCE
from nearkin.metrics import Metric, Points, count, take
from nearkin.search.copies import Copies
from nearkin.search.desk import Desk
from nearkin.search.index import Index
from nearkin.search.lists import gather, least_capacity
from nearkin.search.neighbors import Neighbors
from nearkin.search.planner import Plan, Planner


@dataclass(frozen=True)
class Prepared:
    """A segment that is ready to be searched. Its results carry the whole table's row numbers."""

    plan: Plan
    copies: Copies | None
    offset: int
    size: int
    _idle_desks: list[Desk] = field(default_factory=list)

    @property
    def index(self) -> Index:
        return self.plan.index

    def find(
        self, queries: Points, depth: int, capacity: int, computed: list[int], *, ties: bool
    ) -> tuple[Neighbors, Ints | None]:
        """The `depth` nearest entries, as `gather` returns them."""
        index, k = self.plan.index, min(depth, self.plan.index.size)

        def fill(collector: Collector) -> None:
            computed.append(index.collect(queries, collector))

        room = min(capacity, least_capacity(index.size))
        found, needs = gather(fill, count(queries), k, room, ties=ties)
        if self.copies and ties:
            found = self.copies.counted(found)
        elif self.copies:
            found = self.copies.expanded(found, min(depth, self.size))
        if self.offset:
            found.rows[:] += self.offset
        return found, needs

    def find_one(self, query: Array, k: int, ties: bool) -> tuple[Neighbors | None, int]:
        """A quicker `find` for one query where no copies are folded, and the distances computed."""
        try:
            desk = self._idle_desks.pop()
        except IndexError:
            desk = None
        if desk is None or desk.request != (k, ties):
            desk = Desk(self.plan.index, query.shape[1], k, ties)
        answer = desk.answer(query)
        self._idle_desks.append(desk)
        return answer

    def depths_to_pass_ties(self, found: Neighbors, k: int) -> Ints:
        """For each run that ends among the entries tied with its k-th, a depth that goes on."""
        lengths = np.diff(found.starts)
        kth = found.distances[found.starts[:-1] + np.minimum(k, lengths) - 1]
        ends_tied = found.distances[found.starts[1:] - 1] <= kth * (1 + TIE_TOLERANCE)
        goes_on = (lengths < self.index.size) & (kth < np.inf)
        return np.where(ends_tied & goes_on, lengths + 1, 0)

    def name_entries(self, rows: Ints) -> None:
        """Replace each row of this segment by the row that names its entry."""
        if self.copies:
            own = np.flatnonzero((rows >= self.offset) & (rows < self.offset + self.size))
            groups = self.copies.group_of[rows[own] - self.offset]
            rows[own] = self.copies.firsts[groups] + self.offset


class Segment:
    """Rows `offset` onward. Two threads may both build its index; one result is then dropped."""

    def __init__(self, points: Points, tags: Array | None, offset: int) -> None:
        self.points, self.tags, self.offset, self.size = points, tags, offset, count(points)
        self._planning: tuple[Planner, Copies | None] | None = None
        self._prepared: Prepared | None = None

    def __reduce__(self) -> tuple[type[Segment], tuple[Points, Array | None, int]]:
        # An index is laid out for one processor, and is quick to build again.
        return Segment, (self.points, self.tags, self.offset)

    def prepare(
        self,
        metric: Metric,
        algorithm: str,
        queries: int,
        k: int,
        n_jobs: int | None,
        asked: Points | None,
    ) -> Prepared:
        planner, copies = self._planning or self._plan(metric, algorithm)
        plan, prepared = planner.plan(queries, k, n_jobs, asked), self._prepared
        if prepared is None or prepared.plan is not plan:
            prepared = self._prepared = Prepared(plan, copies, self.offset, self.size)
        return prepared

    def members(self, metric: Metric, algorithm: str, row: int) -> Ints:
        _, copies = self._planning or self._plan(metric, algorithm)
        return copies.members_with(row - self.offset) + self.offset if copies else np.array([row])

    def _plan(self, metric: Metric, algorithm: str) -> tuple[Planner, Copies | None]:
        copies = Copies.find(self.points, self.tags) if metric.folds_copies else None
        distinct = take(self.points, copies.firsts) if copies else self.points
        self._planning = Planner(distinct, metric, algorithm), copies
        return self._planning
