"""Searching every shard for the same queries, and merging what they find.

A shard is an ordinary model of consecutive training rows, under the features of them all. It sends
back its own nearest rows with their labels, so nothing but it ever holds its rows or its labels.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof

from nearkin.arrays import Floats, Ints
from nearkin.cluster.resident import Resident
from nearkin.cluster.tasks import Task, compute, constant, merged
from nearkin.features.fitted import ROWS_ARE_ELSEWHERE
from nearkin.metrics import Parts, Points, Strings, take
from nearkin.model import Model, SearchSettings, TrainingRows
from nearkin.search import Neighbors, merge
from nearkin.search.neighbors import chain, trim
from nearkin.voting import Reach, Voters

_WITH_ITS_INDEX = 1.4  # times the bytes of the points
_MORE_COPIES = 16  # times as many are allowed for, in each further search


class Found(NamedTuple):
    """Neighbours, numbered as in the whole table, and how each entry votes."""

    neighbors: Neighbors
    labels: Ints  # (outputs, entries)
    weights: Floats  # for each entry; empty if all are 1

    def by_place(self, first: int = 0) -> Neighbors:
        """With each entry's place for its row. Writable even off a wire, as kernels expect."""
        found = Neighbors._make(np.require(a, requirements=["A", "W"]) for a in self.neighbors)
        return found._replace(rows=np.arange(first, first + len(found.rows)))

    def voters(self, whole: Voters, output: int) -> Voters:
        """The entries by place, in classes of the whole table's sizes."""
        return whole.listing(self.labels[output], self.weights)


class Extent(NamedTuple):
    first_row: int
    voting: int  # the shard's rows of a weight above 0


@dataclass(frozen=True, eq=False)
class Shard:
    model: Model
    first_row: int

    def __sizeof__(self) -> int:
        """By this, a worker knows when to move shards to its disk."""
        points, originals = self.model.rows.searcher.points, self.model.features.originals
        kept = [voters.codes for voters in self.model.outputs] + [self.model.outputs[0].weights]
        apart = 0 if originals is points else _bytes_of(originals)
        return int(_WITH_ITS_INDEX * _bytes_of(points) + apart + sizeof(kept))

    def holds(self, rows: Ints) -> Ints:
        """The places in `rows` of those that are in this shard."""
        return np.flatnonzero((rows >= self.first_row) & (rows < self.first_row + len(self.model)))

    def search(self, queries: Points | None, reach: Reach, own: Ints | None = None) -> Found | None:
        """`own` gives each query a training row to leave out. None stands for no queries."""
        if queries is None:
            return None
        found = self._nearest(queries, reach, spare=int(own is not None))
        if own is not None:
            entries = self._entries(own, reach.ties)
            found = trim(found, reach.k, ties=reach.ties, beyond=reach.beyond, own=entries)
        return self._as_found(found)

    def search_apart(self, queries: Points, reach: Reach) -> Found:
        """Among the rows that are not at 0 from the query."""
        found = self._apart(queries, reach, spare=2)
        return self._as_found(trim(found, reach.k, ties=reach.ties, beyond=reach.beyond))

    def votes_of(self, rows: Ints) -> tuple[Ints, Floats]:
        """The labels and the weights of some of this shard's own rows."""
        outputs = self.model.outputs
        labels = np.stack([voters.codes[rows] for voters in outputs], dtype=np.int64)
        return labels, _weights_of(outputs[0].weights, rows)

    def _nearest(self, queries: Points, reach: Reach, spare: int) -> Neighbors:
        depth = min(reach.k + spare, len(self.model.rows.searcher))
        return self.model.rows.search(queries, reach._replace(k=depth), n_jobs=1)

    def _apart(self, queries: Points, reach: Reach, spare: int) -> Neighbors:
        """A query with more copies than `spare` is asked again."""
        found = self._nearest(queries, reach, spare)
        is_apart, places = found.distances > 0, np.arange(found.queries)
        again = places[np.add.reduceat(found.counts * ~is_apart, found.starts[:-1]) > spare]
        if not len(again) or reach.k + spare >= len(self.model.rows.searcher):
            return found.where(is_apart)
        further = self._apart(take(queries, again), reach, _MORE_COPIES * spare)
        places[again] = found.queries + np.arange(len(again))
        return chain([found.where(is_apart), further]).of(places)

    def _as_found(self, found: Neighbors) -> Found:
        return Found(_compact(found, found.rows + self.first_row), *self.votes_of(found.rows))

    def _entries(self, own: Ints, ties: bool) -> Ints:
        """The entry that stands for each of a sample of rows, or -1 for another shard's."""
        entries, held = np.full(len(own), -1), self.holds(own)
        entries[held] = own[held] - self.first_row
        if ties:
            entries[held] = [self.model.rows.members(row)[0] for row in entries[held]]
        return entries


@dataclass(frozen=True, eq=False)
class Shards:
    """In place of a model's `TrainingRows`."""

    resident: Resident
    extents: list[Extent]
    total: int  # rows, those of weight 0 too
    settings: SearchSettings
    name: str  # tells the files of one fit from those of another

    def gathered[Result](
        self, work: Callable[..., Result], *inputs: Task, **values: object
    ) -> list[Result]:
        """`work(shard, *inputs, **values)` for each shard, now."""
        results: list[Result] = compute(self.resident.each(work, *inputs, in_turn=True, **values))
        return results

    def search(
        self,
        queries: Points,
        reach: Reach,
        how: Callable[..., object] = Shard.search,
        **values: object,
    ) -> Found:
        """What `how(shard, queries, reach, **values)` would find in one shard of all the rows."""
        parts = self.resident.each(how, constant(queries), in_turn=True, reach=reach, **values)
        found: Found = compute(merged(parts, functools.partial(_merge, reach=reach)))
        return found

    def searching(self, queries: Task, reach: Reach) -> Task:
        """`search`, later. Taken in turn, each shard would want all partitions at once."""
        parts = self.resident.each(Shard.search, queries, in_turn=False, reach=reach)
        return merged(parts, functools.partial(_merge, reach=reach))

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and (hasattr(TrainingRows, name) or name == "searcher"):
            raise ValueError(ROWS_ARE_ELSEWHERE)
        raise AttributeError(name)


def _merge(parts: list[Found], reach: Reach) -> Found | None:
    """The shards are in order, so among equally far entries, places sort just as rows do."""
    if parts[0] is None:
        return None
    firsts = np.cumsum([0, *(len(part.neighbors.rows) for part in parts)])
    placed = list(map(Found.by_place, parts, firsts, strict=False))
    best = merge(placed, reach.k, ties=reach.ties, beyond=reach.beyond)
    rows = np.concatenate([part.neighbors.rows for part in parts])[best.rows]
    labels = np.concatenate([part.labels for part in parts], axis=1).take(best.rows, axis=1)
    weights = _weights_of(np.concatenate([part.weights for part in parts]), best.rows)
    return Found(_compact(best, rows), labels, weights)


def _compact(found: Neighbors, rows: Ints) -> Neighbors:
    """The runs are views of far longer lists, which must not wait in memory with them."""
    return Neighbors(found.starts, found.distances.copy(), rows, found.counts.copy())


def _weights_of(weights: Floats, rows: Ints) -> Floats:
    return weights[rows] if len(weights) else weights


def _bytes_of(rows: Any) -> int:
    if isinstance(rows, Parts):
        return sum(map(_bytes_of, rows.blocks))
    if isinstance(rows, Strings):
        return rows.letters.nbytes + rows.starts.nbytes
    return int(rows.estimated_size() if hasattr(rows, "estimated_size") else sizeof(rows))
