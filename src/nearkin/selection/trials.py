"""One search for a distance, at the largest k, answers for every k and weighting.

The votes are counted by the very code that `predict` uses, so a candidate's answers are those of
a model fitted with its settings.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.features import Features
from nearkin.metrics import Points, take
from nearkin.model import SearchSettings, TrainingRows, diagonal
from nearkin.search import Neighbors, Places
from nearkin.search.batches import Consumer
from nearkin.selection.validation import Split, Validation
from nearkin.voting import (
    Labels,
    Reach,
    Sweep,
    Vote,
    Voters,
    VoteSettings,
    for_each_output,
    reach,
)

#: The features and the points of all rows, with a distance learned from only the given rows.
Learn: TypeAlias = Callable[[Ints], tuple[Features, Points]]


@dataclass(frozen=True, eq=False)
class Trials:
    """The votes to try and the rows to try them on: all that is the same for every distance."""

    outputs: Sequence[Voters]
    validation: Validation
    votes: Sequence[VoteSettings]
    search: SearchSettings
    n_jobs: int | None

    def fixed(self, features: Features, points: Points) -> list[Sweep]:
        """For each output, every vote's answers for the test rows."""
        splits = self.validation.splits
        if self.validation.leaves_one_out:
            splits = [Split(splits[0].train, self.validation.test)]
        return _joined([self._answer(features, points, split) for split in splits])

    def learned(self, learn: Learn) -> list[Sweep]:
        """Likewise, each test row under a distance that was not learned from it."""
        return _joined([self._answer(*learn(one.train), one) for one in self.validation.splits])

    def _answer(self, features: Features, points: Points, split: Split) -> list[Sweep]:
        leaves_one_out = self.validation.leaves_one_out
        outputs = [one if leaves_one_out else _only(one, split.train) for one in self.outputs]
        rows = TrainingRows.of(points, features.metric, outputs, self.search)
        votes = self._votes(features, rows, outputs)
        sweeps = [_blank_sweep(len(self.votes), len(split.test)) for _ in outputs]

        def count(places: Ints, neighbors: Neighbors) -> None:
            test = split.test[places]
            for voters, counted, sweep in zip(outputs, votes, sweeps, strict=True):
                truth = voters.labels[test]
                for number, vote in enumerate(counted):
                    answers = vote.scores(neighbors, truth, test, truth if leaves_one_out else None)
                    for table, values in zip(sweep, answers, strict=True):
                        table[number][places] = values

        wanted = reach(self.votes, len(rows.searcher) - leaves_one_out)
        if leaves_one_out:
            self._visit_others(rows, split.test, wanted, count)
        else:
            receive = _numbering(np.arange(len(split.test)), count)
            rows.visit(take(points, split.test), wanted, receive, self.n_jobs)
        return sweeps

    def _votes(
        self, features: Features, rows: TrainingRows, outputs: Sequence[Voters]
    ) -> list[list[Vote]]:
        """For each output."""
        needs_span = any(vote.weights == "complement" for vote in self.votes)
        span = diagonal(rows.searcher.points, features.metric) if needs_span else np.inf
        each = zip(*(for_each_output(vote, len(outputs)) for vote in self.votes), strict=True)
        return [
            [Vote(one, voters, features.n_features_in or 1, span) for one in settings]
            for voters, settings in zip(outputs, each, strict=True)
        ]

    def _visit_others(
        self,
        rows: TrainingRows,
        test: Ints,
        wanted: Reach,
        count: Callable[[Ints, Neighbors], None],
    ) -> None:
        """Leave out each test row. One that has copies looks further, and then drops them."""
        copies = self.validation.copies

        def without_copies(places: Ints, found: Neighbors) -> None:
            count(places, found if copies is None else _drop(found, copies, copies[test[places]]))

        for places, extra in _by_copies(copies, test):
            further = wanted._replace(k=min(wanted.k + extra, len(rows.searcher) - 1))
            rows.visit_own(test[places], further, _numbering(places, without_copies), self.n_jobs)


def _only(voters: Voters, rows: Ints) -> Voters:
    """All other rows get the weight 0, so that rows keep their numbers."""
    weights = np.zeros(len(voters.labels))
    weights[rows] = voters.weights[rows] if len(voters.weights) else 1
    return Voters.of(Labels(voters.classes, voters.labels), weights)


def _numbering(numbers: Ints, receive: Callable[[Ints, Neighbors], None]) -> Consumer:
    def consume(places: Places, neighbors: Neighbors) -> None:
        receive(numbers[places], neighbors)

    return consume


def _by_copies(copies: Ints | None, test: Ints) -> Iterator[tuple[Ints, int]]:
    """Places among the test rows, and the most copies that one of them has, in a few classes."""
    others = np.zeros_like(test) if copies is None else np.bincount(copies)[copies[test]] - 1
    sizes = np.frexp(others)[1] // 4
    for size in np.unique(sizes):
        places = np.flatnonzero(sizes == size)
        yield places, int(others[places].max())


def _drop(found: Neighbors, groups: Ints, own: Ints) -> Neighbors:
    kept = groups[found.rows] != np.repeat(own, np.diff(found.starts))
    starts = np.append(0, kept.cumsum())[found.starts]
    return Neighbors(starts, found.distances[kept], found.rows[kept], found.counts[kept])


def _blank_sweep(votes: int, rows: int) -> Sweep:
    shares: Floats = np.empty((2, votes, rows))
    return Sweep(np.empty((votes, rows), np.int64), shares[0], shares[1])


def _joined(splits: Sequence[Sequence[Sweep]]) -> list[Sweep]:
    """For each output, its sweeps side by side."""
    join = functools.partial(np.concatenate, axis=1)
    return [Sweep(*map(join, zip(*sweeps, strict=True))) for sweeps in zip(*splits, strict=True)]
