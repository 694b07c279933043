"""From the entries of a search to the rows that an explanation lists.

An entry may stand for many copies of a row, and thousands of entries may tie for the last place.
The listing names the rows one by one up to a limit, and sums up the rest in a line for each class.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.metrics.points import gather_runs
from nearkin.model import TrainingRows
from nearkin.search import TIE_TOLERANCE, Neighbors

#: So many rows past the k-th are still named one by one.
NAMED_PAST_K = 10


class Lines(NamedTuple):
    """Sorted by query, then by distance and row. A line of several rows is named by one of them."""

    queries: Ints
    rows: Ints
    distances: Floats
    weights: Floats  # of all the line's rows together
    counts: Ints

    @classmethod
    def of_votes(cls, found: Neighbors, weights: Floats, k: int) -> Lines:
        """The entries that hold one of the k places or vote, leaving out those only looked at."""
        lines = cls(owners_of(found.starts), found.rows, found.distances, weights, found.counts)
        seated = (lines.rows_before() < k) & np.isfinite(found.distances)
        return lines.take(seated | (weights > 0))

    @classmethod
    def join(cls, pieces: Sequence[Lines]) -> Lines:
        """Each query's lines keep their order, piece after piece."""
        lines = cls(*map(np.concatenate, zip(*pieces, strict=True)))
        return lines.take(np.argsort(lines.queries, kind="stable"))

    def take(self, chosen: Array) -> Lines:
        return Lines._make(field[chosen] for field in self)

    def renumbered(self, numbers: Ints) -> Lines:
        return self._replace(queries=numbers[self.queries])

    def rows_before(self) -> Ints:
        """For each line, the rows in the earlier lines of its query."""
        before = np.cumsum(self.counts) - self.counts
        is_first = np.diff(self.queries, prepend=-1) != 0
        within: Ints = before - np.maximum.accumulate(before * is_first)
        return within

    def unfolded(self, training: TrainingRows, limit: int, own: Ints | None) -> Lines:
        """A line for each of a query's first `limit` rows. `own` is the row that each left out."""
        misnamed = self.rows == (-1 if own is None else own[self.queries])
        folded = (self.counts > 1) | misnamed
        if not folded.any():
            return self
        pieces = np.minimum(self.counts, np.maximum(limit - self.rows_before(), 0) + 1)
        starts = np.concatenate([[0], np.cumsum(pieces)])
        source = owners_of(starts)
        lines, turn = self.take(source), np.arange(len(source)) - starts[source]
        lines.counts[:] = np.where(turn == pieces[source] - 1, lines.counts - turn, 1)
        lines.weights[:] *= lines.counts / self.counts[source]
        copies = np.flatnonzero(folded[source])
        left_out = None if own is None else own[lines.queries[copies]]
        lines.rows[copies] = _members(training, lines.rows[copies], turn[copies], left_out)
        return lines.take(
            np.lexsort((lines.rows, lines.counts > 1, lines.distances, lines.queries))
        )

    def summarised(self, labels: Ints, limit: int) -> Lines:
        """With the lines past `limit` rows, which all tie for the last place, merged by class."""
        late = self.rows_before() + self.counts > limit
        if not late.any():
            return self
        rest = self.take(late)
        classes = labels[rest.rows]
        keys = rest.queries * (classes.max() + 1) + classes
        _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
        merged = rest.take(firsts)._replace(
            weights=np.bincount(group, rest.weights).astype(np.float64),
            counts=np.bincount(group, rest.counts).astype(np.int64),
        )
        return Lines.join(
            [self.take(~late), merged.take(np.argsort(-merged.counts, kind="stable"))]
        )


class Listing(NamedTuple):
    """The lines of all queries. Query q owns lines `starts[q]:starts[q + 1]`."""

    starts: Ints
    lines: Lines

    @classmethod
    def of(cls, pieces: Sequence[Lines], queries: int) -> Listing:
        lines = Lines.join(pieces)
        return cls(np.searchsorted(lines.queries, np.arange(queries + 1)), lines)

    def of_queries(self, queries: Ints) -> Listing:
        starts, chosen = gather_runs(self.starts, queries)
        return Listing(starts, self.lines.take(chosen)._replace(queries=owners_of(starts)))


def last_ties(found: Neighbors, k: int) -> tuple[Ints, Ints]:
    """For each query, the rows as far as its k-th, and how many of the k places they have."""
    firsts, owners = found.starts[:-1], owners_of(found.starts)
    reached = np.cumsum(found.counts)
    kth = np.searchsorted(reached, reached[firsts] - found.counts[firsts] + k)
    level = found.distances[kth][owners]
    tied = np.isclose(found.distances, level, rtol=TIE_TOLERANCE, atol=0)
    nearer = np.add.reduceat(found.counts * ((found.distances < level) & ~tied), firsts)
    return np.add.reduceat(found.counts * (tied & np.isfinite(level)), firsts), k - nearer


def owners_of(starts: Ints) -> Ints:
    """For runs stored end to end, the run of each item."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def _members(training: TrainingRows, names: Ints, turns: Ints, left_out: Ints | None) -> Ints:
    """The `turns`-th row of each of the entries with these names, passing over `left_out`."""
    distinct, which = np.unique(names, return_inverse=True)
    groups = [training.members(name)[: turns.max() + 2] for name in distinct.tolist()]
    places = np.cumsum([0, *map(len, groups)])[which] + turns
    members = np.concatenate(groups)
    if left_out is not None:
        # Members are in order, so a row is left out of its own entry by skipping one from there on.
        group_of = np.full(max(members.max(), left_out.max()) + 1, -1)
        group_of[members] = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        places += (group_of[left_out] == which) & (members[places] >= left_out)
    rows: Ints = members[places]
    return rows
