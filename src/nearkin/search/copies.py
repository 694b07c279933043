"""Identical rows, stored once, so that a million copies cost one distance."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Ints, frozen
from nearkin.kernels.rows import find_first_copies, group_rows
from nearkin.kernels.runs import offer_members
from nearkin.metrics import Objects, Parts, Points, Strings, count, take
from nearkin.search.lists import gather, least_capacity
from nearkin.search.neighbors import Neighbors

# Below these, listing the copies as ties is cheaper than finding them beforehand.
_FEWEST_ROWS, _FEWEST_COPIES = 2_000, 12


@dataclass(frozen=True)
class Copies:
    """Groups of identical rows with equal tags, in order of their first rows."""

    group_of: Ints  # (rows,)
    starts: Ints  # (groups + 1,)
    members: Ints  # (rows,), group by group
    firsts: Ints  # (groups,)
    sizes: Ints  # (groups,)

    @classmethod
    def find(cls, points: Points, tags: Array | None) -> Copies | None:
        """The groups, or None if a sample shows that rows are seldom repeated."""
        rows = count(points)
        if rows < _FEWEST_ROWS or not _often_repeated(points, tags):
            return None
        first_copy = first_copies(points, tags)
        is_first = first_copy == np.arange(rows)
        group_of = (np.cumsum(is_first) - 1)[first_copy]
        starts, members = sort_into_groups(group_of, int(is_first.sum()))
        return cls(group_of, starts, members, members[starts[:-1]], np.diff(starts))

    def counted(self, groups: Neighbors) -> Neighbors:
        """A search among the groups, with each named by its first row."""
        return groups._replace(rows=self.firsts[groups.rows], counts=self.sizes[groups.rows])

    def expanded(self, groups: Neighbors, k: int) -> Neighbors:
        """The k nearest rows, all in the k nearest groups, since groups go by their first rows."""
        return gather(
            lambda collector: offer_members(groups[:], self.starts, self.members, collector),
            groups.queries,
            k,
            least_capacity(k),
            ties=False,
        )[0]

    def members_with(self, row: int) -> Ints:
        group = self.group_of[row]
        return self.members[self.starts[group] : self.starts[group + 1]]


def sort_into_groups(
    group_of: Array, groups: int, dtype: type[np.signedinteger] = np.int64
) -> tuple[Ints, Array]:
    """Where each group starts, and the row numbers group by group."""
    starts, order = np.zeros(groups + 2, np.int64), np.empty(len(group_of), dtype)
    group_rows(group_of.astype(np.int32, copy=False), starts, order)
    return starts[:-1], order


def first_copies(points: Points, tags: Array | None = None) -> Ints:
    """For each row, the first row with the same contents and tag."""
    rows = count(points)
    if isinstance(points, Parts):
        for block in points.blocks:
            tags = first_copies(block, tags)
        return np.asarray(tags)
    firsts = np.empty(rows, np.int64)
    wide_tags = np.zeros(rows, np.int64) if tags is None else np.array(tags, np.int64)
    table = np.full(1 << (3 * rows // 2).bit_length(), -1)
    find_first_copies(frozen(_words(points)).view(np.int32), wide_tags, table, firsts)
    return firsts


def _words(points: Points) -> Array:
    """A matrix in which two rows have the same bits only if their points are the same."""
    if isinstance(points, np.ndarray):
        return points
    if isinstance(points, Objects | Parts):
        return np.arange(len(points))[:, None]
    keys: list[str] | list[bytes]
    if isinstance(points, Strings):
        keys = points.tolist()
    else:
        cells = np.stack([points.indices, points.data], axis=1).tobytes()
        keys = [cells[16 * a : 16 * b] for a, b in itertools.pairwise(points.indptr.tolist())]
    seen: dict[str | bytes, int] = {}
    return np.fromiter(map(seen.setdefault, keys, itertools.count()), np.int64)[:, None]


def _often_repeated(points: Points, tags: Array | None) -> bool:
    """Two rows drawn at random are the same with probability (copies of a typical row) / rows."""
    rows = count(points)
    drawn = np.random.default_rng(0).choice(rows, 2 * math.isqrt(rows), replace=False)
    sizes = np.bincount(first_copies(take(points, drawn), None if tags is None else tags[drawn]))
    return int(sizes @ (sizes - 1)) * rows >= _FEWEST_COPIES * len(drawn) ** 2
