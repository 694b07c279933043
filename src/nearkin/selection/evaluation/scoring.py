"""Playing all rounds, and gathering their answers into an Evaluation."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nearkin.selection.evaluation.choices import try_choices
from nearkin.selection.evaluation.examples import Examples
from nearkin.selection.evaluation.results import Evaluation
from nearkin.selection.evaluation.rounds import Holdout, Round, play_rounds
from nearkin.selection.folds import Folds
from nearkin.selection.settings import TuningSettings

_ROWS_TO_TRY_CHOICES_ON = 2000  # in each round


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
