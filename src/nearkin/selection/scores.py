"""Scores of many votes at once. Higher is better, and the names are scikit-learn's."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.voting import Sweep


class Truth(NamedTuple):
    """Of the test rows."""

    labels: Ints
    weights: Floats
    classes: int


def score(name: str, answers: Sweep, truth: Truth) -> Floats:
    """A score for each vote; NaN for one that could not be counted."""
    scores = _SCORES[name](answers, truth)
    return np.where(np.isnan(answers.squares).any(axis=1), np.nan, scores)


def scoring_name(scoring: object) -> str:
    """The usual name of a score. A loss may be named without its `neg_`."""
    name = _SHORT_NAMES.get(scoring, scoring) if isinstance(scoring, str) else None
    if name not in _SCORES:
        raise ValueError(f"scoring must be one of {', '.join(SCORINGS)}; not {scoring!r}.")
    return str(name)


def _mean(values: Floats, truth: Truth) -> Floats:
    means: Floats = (values * truth.weights).sum(axis=1) / truth.weights.sum()
    return means


def _accuracy(answers: Sweep, truth: Truth) -> Floats:
    return _mean(answers.winners == truth.labels, truth)


def _balanced_accuracy(answers: Sweep, truth: Truth) -> Floats:
    masses = np.bincount(truth.labels, truth.weights)
    return _accuracy(answers, truth._replace(weights=truth.weights / masses[truth.labels]))


def _class_f1(answers: Sweep, truth: Truth) -> Floats:
    """(votes, classes), with NaN for a class that is neither true nor predicted."""
    labels, weights, classes = truth
    true = np.bincount(labels, weights, classes)
    predicted = np.array([np.bincount(row, weights, classes) for row in answers.winners])
    right = np.array(
        [np.bincount(row, weights * (row == labels), classes) for row in answers.winners]
    )
    with np.errstate(invalid="ignore"):
        f1: Floats = 2 * right / (true + predicted)
    return f1


def _f1_macro(answers: Sweep, truth: Truth) -> Floats:
    means: Floats = np.nanmean(_class_f1(answers, truth), axis=1)
    return means


def _f1_weighted(answers: Sweep, truth: Truth) -> Floats:
    return _mean(_class_f1(answers, truth)[:, truth.labels], truth)


def _f1(answers: Sweep, truth: Truth) -> Floats:
    """Of the second class if there are two, and otherwise the mean over the classes."""
    if truth.classes != 2:
        return _f1_macro(answers, truth)
    return np.nan_to_num(_class_f1(answers, truth)[:, 1])


def _log_score(answers: Sweep, truth: Truth) -> Floats:
    least = np.finfo(np.float64).eps
    return _mean(np.log(answers.true_shares.clip(least, 1 - least)), truth)


def _brier_score(answers: Sweep, truth: Truth) -> Floats:
    """Halved for two classes, where it is then the usual score of one probability."""
    losses = answers.squares - 2 * answers.true_shares + 1  # from the shares to the truth, squared
    return -_mean(losses, truth) / (2 if truth.classes == 2 else 1)


_SCORES: dict[str, Callable[[Sweep, Truth], Floats]] = {
    "accuracy": _accuracy,
    "balanced_accuracy": _balanced_accuracy,
    "f1": _f1,
    "f1_macro": _f1_macro,
    "f1_weighted": _f1_weighted,
    "neg_log_loss": _log_score,
    "neg_brier_score": _brier_score,
}
_SHORT_NAMES = {
    "log_loss": "neg_log_loss",
    "brier": "neg_brier_score",
    "brier_score": "neg_brier_score",
}
SCORINGS = ("accuracy", "balanced_accuracy", "f1", "f1_macro", "f1_weighted", "log_loss", "brier")
