"""The answers of every round, and the figures that they give."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nearkin.arrays import Array, Floats, Ints
from nearkin.selection.evaluation.choices import try_choices
from nearkin.selection.evaluation.examples import Examples
from nearkin.selection.evaluation.rounds import Holdout, Round, play_rounds
from nearkin.selection.folds import Folds
from nearkin.selection.settings import TuningSettings

_Z_95 = 1.959963984540054
_ROWS_TO_TRY_CHOICES_ON = 2000  # in each round


class ClassScore(NamedTuple):
    label: Any
    rows: int
    precision: float | None  # None if it was never predicted
    recall: float | None  # None if no test row has it
    f1: float | None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The arrays have an item for each answer, in row order. Repeated folds answer a row again."""

    classes: Array
    rows: Ints
    truth: Ints  # places in `classes`
    predicted: Ints
    confidence: Floats
    majority: int  # the commonest class of the training rows
    #: For n_neighbors, metric and weights: each value's accuracy, the other settings unchanged.
    choices: dict[str, dict[int | str, float]]
    choice_rows: int  # how many answers those are of; fewer than `total` on a large table

    @property
    def total(self) -> int:
        return len(self.rows)

    @property
    def correct(self) -> int:
        return self.total - len(self.wrong)

    @property
    def accuracy(self) -> float:
        return self.correct / self.total

    @cached_property
    def wrong(self) -> Ints:
        """Which of the answers are wrong."""
        return np.flatnonzero(self.truth != self.predicted)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%. Asking about a row again does not narrow it."""
        rows, share = len(np.unique(self.rows)), self.accuracy
        pull = _Z_95**2 / rows
        reach = math.sqrt(pull * (share * (1 - share) + pull / 4))
        low, high = ((share + pull / 2 + side) / (1 + pull) for side in (-reach, reach))
        return max(0.0, low), min(1.0, high)

    @property
    def baseline(self) -> float:
        """The accuracy of always naming the commonest class."""
        return float(np.mean(self.truth == self.majority))

    @cached_property
    def per_class(self) -> list[ClassScore]:
        true, said, right = (
            np.bincount(codes, minlength=len(self.classes)).tolist()
            for codes in (self.truth, self.predicted, self.truth[self.truth == self.predicted])
        )
        return [
            ClassScore(label, n, _ratio(hits, m), _ratio(hits, n), _ratio(2 * hits, n + m))
            for label, n, m, hits in zip(self.classes.tolist(), true, said, right, strict=True)
        ]

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean([one.recall for one in self.per_class if one.recall is not None]))

    @property
    def confusion(self) -> Ints:
        """[true, predicted]."""
        count = len(self.classes)
        cells = np.bincount(self.truth * count + self.predicted, minlength=count * count)
        return cells.reshape(count, count)

    @property
    def mistakes(self) -> list[tuple[Any, Any, int]]:
        """(true, predicted, how often), the commonest first: the matrix, for very many classes."""
        count, labels = len(self.classes), self.classes.tolist()
        cells, times = np.unique(
            (self.truth * count + self.predicted)[self.wrong], False, False, True
        )
        order = np.argsort(-times, kind="stable")
        pairs = zip(cells[order].tolist(), times[order].tolist(), strict=True)
        return [(labels[cell // count], labels[cell % count], often) for cell, often in pairs]

    @property
    def nearest_error(self) -> float | None:
        """The error of the one nearest neighbour."""
        accuracy = self.choices["n_neighbors"].get(1)
        return None if accuracy is None else 1 - accuracy

    @property
    def bayes_error(self) -> tuple[float, float] | None:
        """The range of the least error that any classifier could have, given very many rows.

        For M classes, Cover and Hart (1967) show B <= E <= B (2 - B M / (M - 1)), where E is
        `nearest_error` and B the least error. This is that, solved for B.
        """
        if self.nearest_error is None or len(self.classes) < 2:
            return None
        guessing = 1 - 1 / len(self.classes)
        error = min(self.nearest_error, guessing)
        return guessing * (1 - math.sqrt(1 - error / guessing)), error


def evaluate(
    X: Any,
    y: Any,
    settings: TuningSettings | None = None,
    holdout: Holdout | None = None,
    *,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Evaluation:
    """By 5 folds unless `holdout` says otherwise. Weights go into the vote, not into the score."""
    holdout = holdout or Folds()
    inner = inner_settings(settings or TuningSettings(), holdout)
    examples = Examples.of(X, y, inner, groups, sample_weight, n_jobs)
    rounds = play_rounds(examples, holdout, inner, lambda train: train.tuned(inner, n_jobs))
    return score_rounds(rounds, n_jobs)


def inner_settings(settings: TuningSettings, holdout: Holdout) -> TuningSettings:
    """Rows in time order are tuned in time order too."""
    is_ordered = isinstance(holdout, Folds) and holdout.ordered
    return replace(settings, cv=holdout) if is_ordered and settings.cv is None else settings


def score_rounds(
    rounds: Iterable[Round], n_jobs: int | None = None, *, tries_choices: bool = True
) -> Evaluation:
    answers, sizes = [], Counter[Any]()
    right, tried = Counter[tuple[str, int | str]](), Counter[tuple[str, int | str]]()
    classes, choice_rows = [], 0
    for round_ in rounds:
        model, _, test = round_
        with test.renumbering():
            (found,) = model.answers(None if round_.leaves_one_out else test.table, n_jobs=n_jobs)
        answers.append((test.places, test.y, found.labels, found.confidence))
        classes += [model.classes, test.labels.classes]
        sizes.update(_class_sizes(round_.train))
        sample = np.sort(np.random.default_rng(0).permutation(len(test))[:_ROWS_TO_TRY_CHOICES_ON])
        choice_rows += len(sample)
        for setting, value, count in try_choices(round_, sample, n_jobs) if tries_choices else ():
            right[setting, value] += count
            tried[setting, value] += len(sample)

    every = reduce(np.union1d, classes)
    rows, truth, predicted, confidence = map(np.concatenate, zip(*answers, strict=True))
    order = np.argsort(rows, kind="stable")
    choices: dict[str, dict[int | str, float]] = {"n_neighbors": {}, "metric": {}, "weights": {}}
    for (setting, value), count in right.items():
        if tried[setting, value] == choice_rows:  # only then are the scores of the same rows
            choices[setting][value] = count / choice_rows
    return Evaluation(
        every,
        rows[order],
        np.searchsorted(every, truth[order]),
        np.searchsorted(every, predicted[order]),
        confidence[order],
        int(np.searchsorted(every, sizes.most_common(1)[0][0])),
        choices,
        choice_rows,
    )


def _class_sizes(examples: Examples) -> dict[Any, int]:
    classes, codes = examples.labels
    return dict(zip(classes, np.bincount(codes, minlength=len(classes)).tolist(), strict=True))


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
