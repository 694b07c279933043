"""The few training rows behind some answers, fetched from the shards as a small ordinary model.

It holds each query's neighbours, as many of their copies as an explanation names, and the nearest
row of another class. It replays the search of all shards, since it lacks the other copies. So
whatever explains a model of one machine explains a sharded one.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.cluster.shards import Found, Shard
from nearkin.cluster.tasks import constant
from nearkin.features import Features
from nearkin.features.inputs import read_originals
from nearkin.features.table import Originals, join_originals
from nearkin.metrics import Points, take
from nearkin.model import Model, TrainingRows
from nearkin.model.rivals import Rivals
from nearkin.model.spacing import Spacing
from nearkin.present.listing import NAMED_PAST_K
from nearkin.search import Neighbors, Searcher
from nearkin.search.batches import Consumer
from nearkin.voting import Reach, Vote, Voters, reach

if TYPE_CHECKING:
    from nearkin.cluster.sharded import ShardedModel


class Fetched(NamedTuple):
    """Some training rows, in order."""

    numbers: Ints
    features: Features  # which hold them
    points: Points
    outputs: tuple[Voters, ...]  # their labels, in classes of the whole table's sizes

    @classmethod
    def of(cls, model: ShardedModel, rows: Ints) -> Fetched:
        parts = model.rows.gathered(_rows, constant(np.unique(rows)))
        numbers, originals, labels, weights = zip(*(p for p in parts if len(p[0])), strict=True)
        schema = model.features.schema
        table = read_originals(schema, join_originals(schema, originals))
        features = replace(model.features, pieces=(table.originals,))
        outputs = tuple(
            whole.listing(codes, np.concatenate(weights))
            for whole, codes in zip(model.outputs, np.concatenate(labels, axis=1), strict=True)
        )
        return cls(np.concatenate(numbers), features, features.transform(table), outputs)

    @classmethod
    def drawn(cls, model: ShardedModel, places: Ints) -> Fetched:
        """The rows at these places among those of a weight above 0."""
        extents = model.rows.extents
        starts = accumulate((extent.voting for extent in extents), initial=0)
        before = {extent.first_row: start for extent, start in zip(extents, starts, strict=False)}
        rows = model.rows.gathered(_voting_rows, constant(places), constant(before))
        return cls.of(model, np.concatenate(rows))


def excerpt_for(model: ShardedModel, queries: Points, output: int) -> tuple[Model, Ints]:
    settings, shards = model.vote_settings, model.rows
    model.features.metric.check(queries)
    depth = reach([settings], model.voting_rows)
    if not depth.ties:  # one more row shows a tie that the vote is blind to
        depth = depth._replace(k=min(int(settings.n_neighbors) + 1, model.voting_rows))
    found = shards.search(queries, depth)

    entries = found.neighbors
    folded, most = np.unique(entries.rows[entries.counts > 1]), depth.k + NAMED_PAST_K + 2
    copies = [c for part in shards.gathered(_copies, constant(folded), most=most) for c in part]
    rivals = _rivals(model, queries, found, output)
    rows = Fetched.of(model, np.concatenate([entries.rows, rivals, *copies]))

    places = rows.numbers.searchsorted
    replay = _Replay(
        Searcher(rows.points, rows.features.metric),
        shards.settings,
        found=found.by_place()._replace(rows=places(entries.rows)),
        copies={int(places(group[0])): places(group) for group in copies},
    )
    whole: dict[str, Any] = {"whole_votes": model.votes, "whole_spacing": model.spacing}
    return _Excerpt(rows.features, replay, rows.outputs, settings, **whole), rows.numbers


@dataclass(frozen=True, eq=False, kw_only=True)
class _Replay(TrainingRows):
    found: Neighbors
    copies: Mapping[int, Ints]

    def members(self, row: int) -> Ints:
        return self.copies.get(row, np.array([row]))

    def visit(
        self, queries: Points | None, reach: Reach, consume: Consumer, n_jobs: int | None = None
    ) -> None:
        consume(slice(0, self.found.queries), self.found)

    def search(self, queries: Points | None, reach: Reach, n_jobs: int | None = None) -> Neighbors:
        return self.found


@dataclass(frozen=True, eq=False, kw_only=True)
class _Excerpt(Model):
    whole_votes: list[Vote]
    whole_spacing: Spacing

    @cached_property
    def votes(self) -> list[Vote]:
        return list(map(Vote.among, self.whole_votes, self.outputs, strict=True))

    @cached_property
    def spacing(self) -> Spacing:
        return self.whole_spacing


def _rivals(model: ShardedModel, queries: Points, found: Found, output: int) -> Ints:
    """For each query whose neighbours are all of one class, the nearest row of another."""
    labels, firsts = found.labels[output], found.neighbors.starts[:-1]
    alike = np.minimum.reduceat(labels, firsts) == np.maximum.reduceat(labels, firsts)
    unopposed = np.flatnonzero(alike)
    nearest = Rivals.none(len(unopposed))
    if len(unopposed):
        asked = constant(take(queries, unopposed)), constant(labels[firsts[unopposed]])
        for rivals in model.rows.gathered(_own_rivals, *asked, output=output):
            nearest.offer(np.arange(len(unopposed)), *rivals)
    return nearest.rows[nearest.rows >= 0]


def _own_rivals(shard: Shard, queries: Points, avoided: Ints, output: int) -> Rivals:
    rivals = Rivals.none(len(avoided))
    rivals.complete(shard.model.rows, shard.model.outputs[output].labels, queries, avoided, 1)
    return rivals._replace(rows=np.where(rivals.rows < 0, -1, rivals.rows + shard.first_row))


def _copies(shard: Shard, entries: Ints, most: int) -> list[Ints]:
    own = entries[shard.holds(entries)] - shard.first_row
    return [shard.model.rows.members(entry)[:most] + shard.first_row for entry in own]


def _voting_rows(shard: Shard, places: Ints, before: Mapping[int, int]) -> Ints:
    rows, own = shard.model.rows, places - before[shard.first_row]
    own = own[(own >= 0) & (own < len(rows.searcher))]
    return shard.first_row + (own if rows.kept is None else rows.kept[own])


def _rows(shard: Shard, rows: Ints) -> tuple[Ints, Originals, Ints, Floats]:
    own, model = rows[shard.holds(rows)] - shard.first_row, shard.model
    return own + shard.first_row, model.features.originals[own], *shard.votes_of(own)
