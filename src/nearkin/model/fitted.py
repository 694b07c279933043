"""The model: table -> points -> neighbours -> vote -> labels.

A model never changes. Other vote settings or more rows give a new model that shares what it can
with the old one, so any number of threads may use either. Wherever a method takes `X`, None means
leave-one-out: every training row is answered by the others.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from nearkin.arrays import Array, Floats, Ints
from nearkin.features import Features, FeatureSettings, extend
from nearkin.metrics import Points, count, take
from nearkin.model.diagonal import diagonal
from nearkin.model.results import Answers, Calibration, Ensemble, Evidence, labels_of
from nearkin.model.rows import SearchSettings, TrainingRows
from nearkin.model.spacing import Spacing
from nearkin.model.tuning import Tuning
from nearkin.search import Neighbors, Places
from nearkin.search.batches import Consumer
from nearkin.voting import (
    Blend,
    Reach,
    Vote,
    Voters,
    VoteSettings,
    check_count,
    check_k,
    check_voters,
    for_each_output,
    reach,
    read_voters,
)


@dataclass(frozen=True, eq=False)
class Model:
    features: Features
    rows: TrainingRows
    outputs: tuple[Voters, ...]  # one for each column of labels
    vote_settings: VoteSettings
    ensemble: Ensemble | None = None
    tuning: Tuning | None = None
    #: Where the model came from, in plain JSON values. No answer to a new row depends on it.
    history: Mapping[str, Any] = field(default_factory=dict)
    calibration: Calibration | None = None  # holds only for these rows and this vote

    is_sharded: ClassVar[bool] = False

    @classmethod
    def fit(
        cls,
        X: Any,
        y: Any,
        features: FeatureSettings | None = None,
        vote: VoteSettings | None = None,
        search: SearchSettings | None = None,
        sample_weight: ArrayLike | None = None,
        classes: Any = None,
        n_jobs: int | None = None,
    ) -> Model:
        """`classes` may name classes that no row has yet."""
        # The labels go first, so that their working memory is free before the rows are copied.
        outputs = read_voters(y, sample_weight, None, classes)
        fitted, points = Features.fit(X, features or FeatureSettings(), n_jobs=n_jobs)
        check_count(len(outputs[0]), count(points))
        rows = TrainingRows.of(points, fitted.metric, outputs, search or SearchSettings())
        return cls(fitted, rows, tuple(outputs), vote or VoteSettings())._checked()

    @classmethod
    def from_parts(
        cls,
        features: Features,
        points: Points,
        outputs: Sequence[Voters],
        vote: VoteSettings | None = None,
        search: SearchSettings | None = None,
        ensemble: Ensemble | None = None,
    ) -> Model:
        """A model of fitted features and their training points. The parts may be from a file."""
        check_voters(outputs, count(points))
        rows = TrainingRows.of(points, features.metric, outputs, search or SearchSettings())
        return cls(features, rows, tuple(outputs), vote or VoteSettings(), ensemble)._checked()

    def with_vote(self, settings: VoteSettings) -> Self:
        """The same rows and index, voting in another way."""
        old = vars(self.vote_settings)
        same = all(np.array_equal(value, old[name]) for name, value in vars(settings).items())
        calibration = self.calibration if same else None
        return replace(self, vote_settings=settings, calibration=calibration)._checked()

    def extended(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        classes: Any = None,
        n_jobs: int | None = None,
    ) -> Model:
        """With more rows, which may be of new classes."""
        features, points, refitted = extend(self.features, X, n_jobs)
        more = read_voters(y, sample_weight, count(points) - refitted * len(self), classes)
        if len(more) != len(self.outputs):
            raise ValueError(f"y has {len(more)} columns, but the model has {len(self.outputs)}.")
        outputs = tuple(old.extended(new) for old, new in zip(self.outputs, more, strict=True))
        if self.ensemble and len(outputs[0].classes) > len(self.classes):
            raise ValueError("An ensemble cannot learn a new class. Fit on all the rows.")
        if refitted:
            rows = TrainingRows.of(points, features.metric, outputs, self.rows.settings)
        else:
            rows = self.rows.extended(points, more, len(self))
        return replace(self, features=features, rows=rows, outputs=outputs, calibration=None)

    def __len__(self) -> int:
        return len(self.outputs[0])

    @property
    def classes(self) -> Array:
        """Those of the first output, which is usually the only one."""
        return self.outputs[0].classes

    @cached_property
    def votes(self) -> list[Vote]:
        """One for each output."""
        settings = self.vote_settings
        span = self.diagonal if settings.weights == "complement" else np.inf
        columns = self.features.n_compared
        pairs = zip(for_each_output(settings, len(self.outputs)), self.outputs, strict=True)
        return [Vote(one, voters, columns, span) for one, voters in pairs]

    @cached_property
    def diagonal(self) -> float:
        """D of `complement` weights."""
        return diagonal(self.rows.searcher.points, self.features.metric)

    @cached_property
    def spacing(self) -> Spacing:
        """The yardstick of novelty."""
        return Spacing.of(self.rows.searcher)

    def predict(self, X: Any, n_jobs: int | None = None) -> Array:
        """A label for each row; with several outputs, a column for each."""
        queries, total = self._queries(X, n_jobs)
        if len(self.outputs) == 1:
            return self._labels(queries, total, n_jobs)
        return labels_of(self._answers(queries, total, False, n_jobs))

    def answers(self, X: Any, shares: bool = False, n_jobs: int | None = None) -> list[Answers]:
        """For each output: labels, confidence and, if asked for, every class's share."""
        return self._answers(*self._queries(X, n_jobs), shares, n_jobs)

    def shares(self, X: Any, n_jobs: int | None = None) -> Floats:
        """(queries, classes), for the first output."""
        return self.answers(X, True, n_jobs)[0].shares

    def evidence(
        self,
        queries: Points | None,
        consume: Callable[[Evidence], object],
        n_jobs: int | None = None,
        depth: Reach | None = None,
    ) -> None:
        """Hand over the neighbours and tallies behind the predictions, batch by batch.

        `consume` runs on worker threads. A search to a greater `depth` does not change the vote.
        """

        def tally(places: Places, neighbors: Neighbors) -> None:
            votes = self.votes
            tallies = [v.tally(neighbors, places, *self._given(v, queries, places)) for v in votes]
            consume(Evidence(places, neighbors, tallies))

        total = len(self) if queries is None else count(queries)
        self._visit(queries, total, tally, n_jobs, depth)

    def excerpt(self, queries: Points, output: int) -> tuple[Model, Ints | None]:
        """A model with the rows at hand that explain these queries, and their numbers in this."""
        return self, None

    def kneighbors(
        self, X: Any, k: int | None = None, n_jobs: int | None = None
    ) -> tuple[Floats, Ints]:
        """The distances and numbers of each query's k nearest rows."""
        queries, _ = self._queries(X, n_jobs)
        k = self.vote_settings.n_neighbors if k is None else k
        check_k(k, len(self.rows.searcher) - (queries is None))
        return self.rows.nearest(queries, int(k), n_jobs)

    def check_output(self, output: int) -> None:
        if output not in range(len(self.outputs)):
            raise ValueError(f"output must be from 0 to {len(self.outputs) - 1}, not {output!r}.")

    def _checked(self) -> Self:
        """Settings that do not suit the classes are refused now, not at the first prediction."""
        _ = self.votes
        return self

    def _queries(self, X: Any, n_jobs: int | None) -> tuple[Points | None, int]:
        if X is None:
            return None, len(self)
        queries = self.features.transform(X, n_jobs)
        return queries, count(queries)

    @cached_property
    def _usual_reach(self) -> Reach:
        return reach([self.vote_settings], len(self.rows.searcher))

    def _reach(self, queries: Points | None) -> Reach:
        if queries is None:
            return reach([self.vote_settings], len(self.rows.searcher) - 1)
        return self._usual_reach

    def _visit(
        self,
        queries: Points | None,
        total: int,
        consume: Consumer,
        n_jobs: int | None,
        depth: Reach | None = None,
    ) -> None:
        depth = depth or self._reach(queries)
        if callable(self.vote_settings.weights):
            # As in scikit-learn, the function sees all queries at once, on the caller's thread.
            consume(slice(0, total), self.rows.search(queries, depth, n_jobs))
        else:
            self.rows.visit(queries, depth, consume, n_jobs)

    def _given(
        self, vote: Vote, queries: Points | None, places: Places
    ) -> tuple[Ints | None, Blend | None]:
        """A batch's `left_out` and `blend`."""
        left_out = vote.voters.left_out(places) if queries is None else None
        if self.ensemble is None:
            return left_out, None
        points = take(self.rows.points if queries is None else queries, places)
        return left_out, Blend(self.ensemble.shares(points), self.ensemble.part)

    def _labels(self, queries: Points | None, total: int, n_jobs: int | None) -> Array:
        (vote,) = self.votes
        winners = np.empty(total, np.int64)

        def consume(places: Places, neighbors: Neighbors) -> None:
            left_out, blend = self._given(vote, queries, places)
            winners[places] = vote.winners(neighbors, places, left_out, blend)

        self._visit(queries, total, consume, n_jobs)
        labels: Array = vote.voters.classes.take(winners)
        return labels

    def _answers(
        self, queries: Points | None, total: int, shares: bool, n_jobs: int | None
    ) -> list[Answers]:
        found = [(vote, Answers.empty(total, vote.voters.classes, shares)) for vote in self.votes]

        def consume(places: Places, neighbors: Neighbors) -> None:
            for vote, answers in found:
                given = self._given(vote, queries, places)
                tally = vote.tally(neighbors, places, *given, shares=shares, weights=False)
                answers.fill(places, vote.voters.classes, tally, neighbors)

        self._visit(queries, total, consume, n_jobs)
        return [answers for _, answers in found]
