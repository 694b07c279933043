"""The answers for held-out rows, and the figures that they give."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats, Ints

_Z_95 = 1.959963984540054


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
        wrong_cells = (self.truth * count + self.predicted)[self.wrong]
        cells, times = np.unique(wrong_cells, return_counts=True)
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


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
