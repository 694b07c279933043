"""One search for a distance, at the largest k, answers for every k and weighting.

The votes are counted by the very code that `predict` uses, so a candidate's answers are those of
a model fitted with its settings.
"""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.features import Features
from nearkin.metrics import Points, take
from nearkin.model import SearchSettings, TrainingRows, diagonal
from nearkin.search import Neighbors, Places
from nearkin.search.batches import Consumer
from nearkin.search.neighbors import chain
from nearkin.selection.validation import Split, Validation, only
from nearkin.threads import run_all
from nearkin.voting import (
    Reach,
    Sweep,
    Vote,
    Voters,
    VoteSettings,
    for_each_output,
    reach,
)

#: The features and the points of all rows, with a distance learned from only the given rows.
type Learn = Callable[[Ints], tuple[Features, Points]]
type _Receiver = Callable[[Ints, Neighbors], None]

_ENTRIES_PER_PILE = 30_000


@dataclass(frozen=True, eq=False)
class Trials:
    """The votes to try and the rows to try them on: all that is the same for every distance."""

    outputs: Sequence[Voters]
    validation: Validation
    votes: Sequence[VoteSettings]
    search: SearchSettings
    n_jobs: int | None

    def fixed(self, features: Features, points: Points) -> list[Sweep]:
        """For each output, every vote's answers for the test rows; NaN where it has none."""
        splits = self.validation.splits
        if self.validation.leaves_one_out:
            splits = [Split(splits[0].train, self.validation.test)]
        return self._answer_all(lambda _: (features, points), splits, features)

    def learned(self, plain: Features, learn: Learn) -> list[Sweep]:
        """Likewise, each test row under a distance that was not learned from it."""
        return self._answer_all(learn, self.validation.splits, plain)

    def _answer_all(self, learn: Learn, splits: list[Split], features: Features) -> list[Sweep]:
        """Splits run side by side, unless a function of the user's would be called from threads."""
        alone = features.metric.calls_python or any(callable(vote.weights) for vote in self.votes)
        n_jobs = 1 if alone else self.n_jobs
        return _joined(run_all(lambda one: self._answer(*learn(one.train), one), splits, n_jobs))

    @functools.cached_property
    def _countable(self) -> dict[int, VoteSettings]:
        """The votes, by number, whose k is within the rows that every test row has."""
        rows = self.validation.fewest_rows(self.outputs[0])
        return {number: vote for number, vote in enumerate(self.votes) if vote.n_neighbors <= rows}

    def _answer(self, features: Features, points: Points, split: Split) -> list[Sweep]:
        leaves_one_out = self.validation.leaves_one_out
        outputs = [one if leaves_one_out else only(one, split.train) for one in self.outputs]
        rows = TrainingRows.of(points, features.metric, outputs, self.search)
        sweeps = [_blank_sweep(len(self.votes), len(split.test)) for _ in outputs]
        if not self._countable:
            return sweeps
        votes = self._votes(features, rows, outputs)

        def count(places: Ints, neighbors: Neighbors) -> None:
            test = split.test[places]
            for voters, counted, sweep in zip(outputs, votes, sweeps, strict=True):
                truth = voters.labels[test]
                left_out = truth if leaves_one_out else None
                for number, vote in zip(self._countable, counted, strict=True):
                    with suppress(ValueError):  # some row's neighbours have no weight at all
                        answers = vote.scores(neighbors, truth, test, left_out)
                        for table, values in zip(sweep, answers, strict=True):
                            table[number][places] = values

        wanted = reach(list(self._countable.values()), len(rows.searcher) - leaves_one_out)
        pile = _Pile(count)
        if leaves_one_out:
            self._visit_others(rows, split.test, wanted, pile.add)
        else:
            receive = _numbering(np.arange(len(split.test)), pile.add)
            rows.visit(take(points, split.test), wanted, receive, self.n_jobs)
        pile.hand_over()
        return sweeps

    def _votes(
        self, features: Features, rows: TrainingRows, outputs: Sequence[Voters]
    ) -> list[list[Vote]]:
        """For each output."""
        votes = self._countable.values()
        needs_span = any(vote.weights == "complement" for vote in votes)
        span = diagonal(rows.searcher.points, features.metric) if needs_span else np.inf
        columns = features.n_compared
        each = zip(*(for_each_output(vote, len(outputs)) for vote in votes), strict=True)
        return [
            [Vote(one, voters, columns, span) for one in settings]
            for voters, settings in zip(outputs, each, strict=True)
        ]

    def _visit_others(
        self,
        rows: TrainingRows,
        test: Ints,
        wanted: Reach,
        count: _Receiver,
    ) -> None:
        """Leave out each test row. One that has copies looks further, and then drops them."""
        copies = self.validation.copies

        def without_copies(places: Ints, found: Neighbors) -> None:
            count(places, found if copies is None else _drop(found, copies, copies[test[places]]))

        for places, extra in _by_copies(copies, test):
            further = wanted._replace(k=min(wanted.k + extra, len(rows.searcher) - 1))
            rows.visit_own(test[places], further, _numbering(places, without_copies), self.n_jobs)


class _Pile:
    """Joins small batches, since each of many votes pays for a call on each batch."""

    def __init__(self, receive: _Receiver) -> None:
        self._receive, self._lock = receive, threading.Lock()
        self._batches: list[tuple[Ints, Neighbors]] = []

    def add(self, places: Ints, neighbors: Neighbors) -> None:
        with self._lock:
            self._batches.append((places, neighbors))
            entries = sum(len(found.rows) for _, found in self._batches)
        if entries >= _ENTRIES_PER_PILE:
            self.hand_over()

    def hand_over(self) -> None:
        with self._lock:
            batches, self._batches = self._batches, []
        if batches:
            places, found = zip(*batches, strict=True)
            self._receive(np.concatenate(places), chain(found))


def _numbering(numbers: Ints, receive: _Receiver) -> Consumer:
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
    return found.where(groups[found.rows] != np.repeat(own, np.diff(found.starts)))


def _blank_sweep(votes: int, rows: int) -> Sweep:
    shares: Floats = np.full((2, votes, rows), np.nan)
    return Sweep(np.zeros((votes, rows), np.int64), shares[0], shares[1])


def _joined(splits: Sequence[Sequence[Sweep]]) -> list[Sweep]:
    """For each output, its sweeps side by side."""
    join = functools.partial(np.concatenate, axis=1)
    return [Sweep(*map(join, zip(*sweeps, strict=True))) for sweeps in zip(*splits, strict=True)]
