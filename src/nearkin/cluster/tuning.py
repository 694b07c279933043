"""Choosing the settings of a sharded model.

The metric and the scaling are chosen on a sample of the rows, as one machine would. The best k
depends on how dense the rows are, so k and the weights are then chosen against all shards: sampled
rows are each answered by all the other rows, from one search at the largest k. As on one
machine, a row's copies do not vote for it where the columns are too fine to match by chance.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from nearkin import selection
from nearkin.cluster.excerpt import Fetched
from nearkin.cluster.fitting import fit_surveyed
from nearkin.cluster.partitions import Training
from nearkin.cluster.sharded import ShardedModel
from nearkin.cluster.shards import Found, Shard
from nearkin.cluster.survey import Survey
from nearkin.model import SearchSettings
from nearkin.selection import Tuned, TuningSettings, candidates
from nearkin.selection.candidates import Space
from nearkin.selection.folds import accidental_copies
from nearkin.selection.scoreboard import Scoreboard
from nearkin.selection.validation import Split, Validation
from nearkin.voting import Reach, Sweep, VoteSettings, reach, sweep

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
    search = SearchSettings(settings.algorithm, settings.leaf_size)
    model = fit_surveyed(survey, settings.features(space.metric, space.scale), votes[0], search)
    scored = votes[0].n_neighbors <= available and (always_score or len(votes) > 1)

    size = min(model.voting_rows, _ASKED_ROWS) if scored else 1
    asked = Fetched.drawn(model, settings.generator().choice(model.voting_rows, size, False))
    split = Split(np.arange(0), np.arange(size))
    validation = Validation(f"leave-one-out, for {size:,} rows", [split], leaves_one_out=True)
    board = Scoreboard(settings, asked.outputs, validation, votes)
    board.add(space, _leave_one_out(model, survey, asked, votes) if scored else None)
    return Tuned(replace(model.with_vote(board.best_vote), tuning=board.record()), board)


def _best_space(survey: Survey, settings: TuningSettings, n_jobs: int | None) -> Space:
    metrics, scales = settings.given("metric") or [], settings.given("scale") or []
    if len(metrics) == len(scales) == 1:
        return Space(metrics[0], scales[0], None)
    sample = survey.sample
    tuned = selection.tune(survey.table, sample.y, settings, sample.weights, n_jobs=n_jobs)
    return tuned.scoreboard.leader()


def _leave_one_out(
    model: ShardedModel, survey: Survey, asked: Fetched, tried: list[VoteSettings]
) -> list[Sweep]:
    """For each output."""
    found = _others(model, survey, asked, reach(tried, model.voting_rows - 1))
    each = [model.with_vote(settings).votes for settings in tried]
    sweeps = []
    for output, own in enumerate(asked.outputs):
        voters = found.voters(model.outputs[output], output)
        votes = [one[output].among(voters) for one in each]
        sweeps.append(sweep(votes, found.by_place(), own.labels, asked.numbers, own.labels))
    return sweeps


def _others(model: ShardedModel, survey: Survey, asked: Fetched, depth: Reach) -> Found:
    are_accidents = accidental_copies(survey.table, len(model)) is not None
    # Under a function of the user's, a row need not be at 0 from itself.
    if are_accidents and not model.features.metric.calls_python:
        found = model.rows.search(asked.points, depth, Shard.search_apart)
        rows_before = np.append(0, found.neighbors.counts.cumsum())[found.neighbors.starts]
        if np.diff(rows_before).min() >= depth.k:  # or the table is little but copies of a row
            return found
    return model.rows.search(asked.points, depth, own=asked.numbers)
