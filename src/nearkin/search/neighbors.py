"""The one value that every search returns and every vote consumes."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Bools, Floats, Ints
from nearkin.kernels import runs
from nearkin.kernels.weights import TIE_TOLERANCE
from nearkin.metrics.points import gather_runs


class Neighbors(NamedTuple):
    """For each query a run of entries, in order of (distance, row number).

    Query q owns entries `starts[q]:starts[q + 1]`. An entry stands for `counts` interchangeable
    training rows, of which `rows` names one; so a million copies of a row are one entry.
    """

    starts: Ints  # (queries + 1,)
    distances: Floats  # (entries,)
    rows: Ints  # (entries,)
    counts: Ints  # (entries,)

    @property
    def queries(self) -> int:
        return len(self.starts) - 1

    def of(self, queries: slice | Ints) -> Neighbors:
        """The runs of some queries, in the order given."""
        starts, entries = gather_runs(self.starts, queries)
        return Neighbors(starts, self.distances[entries], self.rows[entries], self.counts[entries])

    def where(self, kept: Bools) -> Neighbors:
        """The runs with only some of their entries."""
        starts = np.append(0, kept.cumsum())[self.starts]
        return Neighbors(starts, self.distances[kept], self.rows[kept], self.counts[kept])


def chain(pieces: Sequence[Neighbors]) -> Neighbors:
    """The queries of several searches, one after another."""
    lengths = np.concatenate([[0], *(np.diff(piece.starts) for piece in pieces)])
    _, distances, rows, counts = map(np.concatenate, zip(*pieces, strict=True))
    return Neighbors(np.cumsum(lengths), distances, rows, counts)


def merge(
    searches: Sequence[Neighbors], k: int, *, ties: bool = True, beyond: bool = False
) -> Neighbors:
    """One search from several for the same queries over different rows.

    It is exact because the k-th distance in any part is at least the k-th over all of them.
    """
    if len({search.queries for search in searches}) != 1:
        raise ValueError("searches can be merged only if they answer the same queries")
    nothing = _blank(searches[0].queries, 0)
    return trim(functools.reduce(interleave, searches, nothing), k, ties=ties, beyond=beyond)


def interleave(first: Neighbors, second: Neighbors) -> Neighbors:
    out = _blank(first.queries, len(first.rows) + len(second.rows))
    runs.interleave(first[:], second[:], out[:])
    return out


def trim(
    found: Neighbors, k: int, *, ties: bool, beyond: bool, own: Ints | None = None
) -> Neighbors:
    """Cut runs down, reusing their memory. `own` names for each query an entry that loses a row."""
    own = np.full(found.queries, -1) if own is None else own
    runs.trim(found[:], own, k, 1 + TIE_TOLERANCE if ties else 0.0, int(beyond))
    end = found.starts[-1]
    return Neighbors(found.starts, found.distances[:end], found.rows[:end], found.counts[:end])


def _blank(queries: int, entries: int) -> Neighbors:
    starts, rows = np.zeros(queries + 1, np.int64), np.empty(entries, np.int64)
    return Neighbors(starts, np.empty(entries), rows, np.empty_like(rows))
