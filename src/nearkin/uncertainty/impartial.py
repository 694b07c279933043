"""Answering a model's own rows without its having learned from their labels.

Leave-one-out takes a row out of the vote, but not out of a learned distance or a network, which
may know it by heart. So those are learned again five times, each without a fifth of the labels,
and each such model judges the rows that it was not told about. All other rows still vote.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nearkin import progress
from nearkin.arrays import Floats, Ints
from nearkin.features.inputs import read_originals
from nearkin.model import Answers, Model


class Judge(NamedTuple):
    """A model of all the training rows, and those of them on which its leave-one-out is fair."""

    model: Model
    rows: Ints


def has_learned(model: Model) -> bool:
    """Whether the labels shaped more than the vote."""
    return "learned" in model.history or model.ensemble is not None


def are_training_rows(model: Model, nearest: Floats) -> bool:
    """Whether queries at these distances are copies far more often than training rows are."""
    copies = float(np.mean(nearest == 0))
    allowance = 0.1 + 2 / math.sqrt(min(len(nearest), len(model)))
    return copies > allowance and copies > allowance + model.spacing.copied


def judges(model: Model, n_jobs: int | None = None) -> Iterator[Judge]:
    """Between them they have each training row once."""
    if not has_learned(model) or "condensed" in model.history:  # too few rows are left to learn
        yield Judge(model, np.arange(len(model)))
        return
    from nearkin.selection import Folds  # slow to import, and no prediction needs it

    for _, rows in Folds().pairs(model.outputs[0].labels, None, np.random.default_rng(0)):
        with progress.task("Learning again without the rows to be judged"):
            relearned = _relearned(model, rows, n_jobs)
        yield Judge(relearned, rows)


def answers(model: Model, X: Any, shares: bool, n_jobs: int | None) -> list[Answers]:
    """As `Model.answers`, and fair where `X` is None."""
    if X is not None or not has_learned(model):
        return model.answers(X, shares, n_jobs)
    found = Answers.empty(len(model), model.classes, shares)
    for judge, rows in judges(model, n_jobs):
        for ours, theirs in zip(found, judge.answers(None, shares, n_jobs)[0], strict=True):
            ours[rows] = theirs[rows]
    return [found]


def _relearned(model: Model, hidden: Ints, n_jobs: int | None) -> Model:
    from nearkin.selection import Folds, TuningSettings, tune

    features, (voters,) = model.features, model.outputs
    kept = ("metric", "scale", "p", "metric_params", "encoding")
    settings = TuningSettings(
        **vars(model.vote_settings),
        **{name: getattr(features.settings, name) for name in kept},
        learn=model.history.get("learned"),
        ensemble="mlp" if model.ensemble else None,
        cv=Folds(2),
    )
    # Nothing is learned from a row of weight 0.
    weights = voters.weights.copy() if len(voters.weights) else np.ones(len(model))
    weights[hidden] = 0
    table = read_originals(features.schema, features.originals, n_jobs)
    fitted = tune(table, voters.classes[voters.labels], settings, weights, n_jobs=n_jobs).model
    parts = fitted.features, fitted.rows.points, model.outputs, model.vote_settings
    network: Any = fitted.ensemble
    ensemble = model.ensemble and replace(network, part=model.ensemble.part)
    return Model.from_parts(*parts, model.rows.settings, ensemble)
