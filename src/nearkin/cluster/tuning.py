"""Choosing the settings of a sharded model.

The metric and the scaling are chosen on a sample of the rows, as one machine would. The best k
depends on how dense the rows are, so k and the weights are then chosen against all shards: sampled
rows are each answered by all the other rows, from one search at the largest k.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from nearkin import selection
from nearkin.cluster.excerpt import Fetched
from nearkin.cluster.fitting import fit_surveyed
from nearkin.cluster.partitions import Training
from nearkin.cluster.sharded import ShardedModel
from nearkin.cluster.survey import Survey
from nearkin.cluster.tasks import compute, constant
from nearkin.model import SearchSettings, Tuning
from nearkin.model.tuning import TUNED
from nearkin.selection import Tuned, TuningSettings, candidates
from nearkin.selection.scores import Truth, score, scoring_name
from nearkin.selection.tuner import printable_setting
from nearkin.voting import Sweep, VoteSettings, reach, sweep

_ASKED_ROWS = 5_000


def tune(
    X: Any,
    y: Any,
    settings: TuningSettings | None = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    always_score: bool = False,
) -> Tuned:
    """As `nearkin.selection.tune`, for a Dask collection or a Parquet folder."""
    settings = settings or TuningSettings()
    return tune_training(Training.of(X, y, sample_weight), settings, n_jobs, always_score)


def tune_training(
    training: Training, settings: TuningSettings, n_jobs: int | None, always_score: bool
) -> Tuned:
    if settings.cv is not None or settings.ensemble or any(settings.given("learn") or ()):
        raise ValueError("A sharded model takes no cv, learn or ensemble. Leave them out.")
    survey = Survey.of(training, settings.reading())
    space = _best_space(survey, replace(settings, learn=None), n_jobs)
    available = int(survey.outputs[0].sizes.sum()) - 1
    votes = candidates.votes(settings, available)
    votes = [vote for vote in votes if vote.n_neighbors <= available] or votes[:1]
    features = settings.features(space["metric"], space["scale"])
    search = SearchSettings(settings.algorithm, settings.leaf_size)
    model = fit_surveyed(survey, features, votes[0], search)
    params = [{"n_neighbors": vote.n_neighbors, "weights": vote.weights, **space} for vote in votes]
    if votes[0].n_neighbors > available or not (always_score or len(votes) > 1):
        return Tuned(model, params, np.full((1, 1), np.nan), np.full(1, np.nan), 0)

    scoring = scoring_name(settings.scoring or "accuracy")
    criterion = scoring if settings.scoring or settings.has_grid else "neg_brier_score"
    answers = _leave_one_out(model, votes, settings.generator())
    scores, merits = (
        np.mean([score(name, *output) for output in answers], axis=0)
        for name in (scoring, criterion)
    )
    best = int(np.nan_to_num(merits, nan=-np.inf).argmax())
    columns: Any = {name: [printable_setting(one[name]) for one in params] for name in TUNED}
    validation = f"leave-one-out on {len(answers[0][1].labels):,} rows"
    record = Tuning(columns, scores, best, scoring, criterion, validation)
    model = replace(model.with_vote(votes[best]), tuning=record)
    return Tuned(model, params, scores[:, None], merits, best)


def _best_space(survey: Survey, settings: TuningSettings, n_jobs: int | None) -> dict[str, Any]:
    metrics, scales = settings.given("metric") or [], settings.given("scale") or []
    if len(metrics) == len(scales) == 1:
        return {"metric": metrics[0], "scale": scales[0], "learn": None}
    sample = survey.sample
    tuned = selection.tune(survey.table, sample.y, settings, sample.weights, n_jobs=n_jobs)
    return {name: tuned.params[tuned.best][name] for name in ("metric", "scale", "learn")}


def _leave_one_out(
    model: ShardedModel, candidates: list[VoteSettings], random: np.random.Generator
) -> list[tuple[Sweep, Truth]]:
    """For each output."""
    total = model.voting_rows
    asked = Fetched.drawn(model, random.choice(total, min(total, _ASKED_ROWS), replace=False))
    search = model.rows.found(constant(asked.points), reach(candidates, total - 1), asked.numbers)
    (found,) = compute(search)
    each = [model.with_vote(settings).votes for settings in candidates]
    results = []
    for output, own in enumerate(asked.outputs):
        voters = found.voters(model.outputs[output], output)
        votes = [one[output].among(voters) for one in each]
        weights = own.weights if len(own.weights) else np.ones(len(own.labels))
        answers = sweep(votes, found.by_place(), own.labels, asked.numbers, own.labels)
        results.append((answers, Truth(own.labels, weights, len(own.classes))))
    return results
