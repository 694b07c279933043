"""From rows, labels and partly given settings to a fitted model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nearkin import progress
from nearkin.arrays import Floats, Ints
from nearkin.features import Features, read_training
from nearkin.features.fitted import dense_part
from nearkin.metrics import Points
from nearkin.model import Model, SearchSettings
from nearkin.model.tuning import TUNED, Tuning
from nearkin.selection import candidates
from nearkin.selection.learning import LEARNERS
from nearkin.selection.scores import Truth, score, scoring_name
from nearkin.selection.settings import TuningSettings
from nearkin.selection.trials import Trials
from nearkin.selection.validation import plan_validation
from nearkin.voting import Sweep, read_voters


@dataclass(frozen=True, eq=False)
class Tuned:
    model: Model
    params: list[dict[str, Any]]  # of each candidate
    split_scores: Floats  # (candidates, splits)
    merits: Floats  # what the candidates are ranked by
    best: int


def tune(
    X: Any,
    y: Any,
    settings: TuningSettings | None = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
    always_score: bool = False,
) -> Tuned:
    """X may be a Table. A lone candidate is scored only if `always_score`."""
    settings = settings or TuningSettings()
    random = settings.generator()
    table = read_training(X, settings.reading(), n_jobs)
    outputs = read_voters(y, sample_weight, len(table))
    search = SearchSettings(settings.algorithm, settings.leaf_size)
    spaces = candidates.spaces(settings, table, len(outputs))
    validation = plan_validation(settings.cv, table, outputs[0], groups, random).sampled(
        5000, random
    )
    available = validation.fewest_rows(outputs[0])
    votes = candidates.votes(settings, available)
    usable = [n for n, vote in enumerate(votes) if vote.n_neighbors <= available]
    trials = Trials(outputs, validation, [votes[n] for n in usable], search, n_jobs)
    scoring = scoring_name(settings.scoring or "accuracy")
    criterion = scoring if settings.scoring or settings.has_grid else "neg_brier_score"
    scores = np.full((2, len(spaces), len(votes), len(validation.spans)), np.nan)
    scored = bool(usable) and (always_score or len(spaces) * len(votes) > 1)

    def fit(space: candidates.Space) -> tuple[Features, Points]:
        return Features.fit(table, settings.features(space.metric, space.scale), n_jobs)

    def learn(name: str, features: Features, points: Points, rows: Ints) -> tuple[Features, Points]:
        vectors = dense_part(features.encoder, points)[rows].astype(float)
        return features.with_mapping(LEARNERS[name](vectors, outputs[0].labels[rows]), points)

    with progress.task("Tuning", len(spaces)) as advance:
        for number, space in enumerate(spaces if scored else ()):
            plain = fit(space)
            if space.learn:
                sweeps = trials.learned(lambda rows: learn(space.learn, *plain, rows))  # type: ignore[arg-type]  # noqa: B023
            else:
                sweeps = trials.fixed(*plain)
            for place, span in enumerate(validation.spans):
                rows, voters = validation.test[span], outputs[0]
                weights = voters.weights[rows] if len(voters.weights) else np.ones(len(rows))
                truth = Truth(voters.labels[rows], weights, len(voters.classes))
                answers = Sweep(*(part[:, span] for part in sweeps[0]))
                for kind, name in enumerate((scoring, criterion)):
                    scores[kind, number, usable, place] = score(name, answers, truth)
            advance(1)
    split_scores, merits = scores.reshape(2, -1, len(validation.spans))
    merits = merits.mean(axis=1)
    best = int(np.nan_to_num(merits, nan=-np.inf).argmax())
    params = [
        {"n_neighbors": vote.n_neighbors, "weights": vote.weights, **space._asdict()}
        for space in spaces
        for vote in votes
    ]
    space, vote = spaces[best // len(votes)], votes[best % len(votes)]
    features, points = fit(space)
    if space.learn:
        features, points = learn(space.learn, features, points, np.arange(len(table)))
    model = Model.from_parts(features, points, outputs, vote, search)
    if scored:
        columns: Any = {name: [_printable(one[name]) for one in params] for name in TUNED}
        means = split_scores.mean(axis=1)
        record = Tuning(columns, means, best, scoring, criterion, validation.name)
        model = replace(model, tuning=record)
    return Tuned(model, params, split_scores, merits, best)


def _printable(value: object) -> int | str:
    if isinstance(value, int | np.integer):
        return int(value)
    if callable(value):
        return getattr(value, "__name__", "function")
    return value if isinstance(value, str) else "none" if value is None else "divisors"
