"""What each choice is worth: a round's test rows again, with one setting changed at a time.

These scores pick nothing, so they flatter nothing. They are of the neighbours' vote alone.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.arrays import Ints
from nearkin.metrics import EDIT_METRICS
from nearkin.model import Model
from nearkin.search import Neighbors, Places
from nearkin.selection.evaluation.rounds import Round
from nearkin.voting import VoteSettings, reach

_KS = (1, 3, 5, 7, 9, 15, 25, 50)
_WEIGHTINGS = ("uniform", "distance", "inverse_square", "rank", "dudani", "triangular", "gaussian")
_METRICS = ("euclidean", "manhattan", "chebyshev", "cosine")

#: The name of a setting, one of its values, and how many test rows were right with it.
Trial = tuple[str, int | str, int]


def try_choices(round_: Round, rows: Ints, n_jobs: int | None) -> Iterator[Trial]:
    """`rows` are those of the round's test rows to try them on."""
    model, own = round_.model, round_.model.vote_settings
    available = len(model.rows.searcher) - round_.leaves_one_out
    ks = sorted({*(k for k in _KS if k <= max(1, available // 2)), int(own.n_neighbors)})
    weightings = dict.fromkeys([*_WEIGHTINGS, *([] if callable(own.weights) else [own.weights])])
    changes: list[tuple[str, Any]] = [("n_neighbors", k) for k in ks]
    changes += [("weights", name) for name in weightings]
    votes = [replace(own, **{setting: value}) for setting, value in changes]
    # A weighting may give a far row no vote at all, which is for the caller's own settings to risk.
    with suppress(ValueError):
        right = _count_right(model, votes, round_, rows, n_jobs)
        yield from ((*change, count) for change, count in zip(changes, right, strict=True))
    for metric in _metrics(model):
        with suppress(ValueError):  # as cosine does for a row of zeros
            other = _under(metric, round_, n_jobs)
            yield "metric", metric, _count_right(other, [own], round_, rows, n_jobs)[0]


def _metrics(model: Model) -> Sequence[str]:
    features = model.features
    own = features.settings.metric
    if features.metric.name in EDIT_METRICS:
        return EDIT_METRICS
    if not features.schema.quantities or callable(own) or own == "precomputed":
        return ()
    return list(
        dict.fromkeys([*_METRICS, *([] if features.settings.metric_is_open else [str(own)])])
    )


def _under(metric: str, round_: Round, n_jobs: int | None) -> Model:
    """With the model's scaling and vote, but with nothing learned for another metric."""
    model, fitted = round_.model, round_.model.features
    if metric == fitted.settings.metric and not (fitted.encoder.maps or fitted.encoder.forest):
        return model
    params = fitted.settings.metric_params if metric == fitted.settings.metric else None
    encoding = fitted.settings.encoding.replace("autoencoder", "onehot")
    settings = replace(fitted.settings, metric=metric, metric_params=params, encoding=encoding)
    train = round_.train
    return Model.fit(
        train.table, train.y, settings, model.vote_settings, None, train.weights, n_jobs=n_jobs
    )


def _count_right(
    model: Model, settings: Sequence[VoteSettings], round_: Round, rows: Ints, n_jobs: int | None
) -> list[int]:
    """One search serves all the votes."""
    votes = [model.with_vote(one).votes[0] for one in settings]
    winners = np.empty((len(votes), len(rows)), np.int64)
    is_own = round_.leaves_one_out

    def count(places: Places, neighbors: Neighbors) -> None:
        left_out = model.outputs[0].left_out(rows[places]) if is_own else None
        for vote, found in zip(votes, winners, strict=True):
            found[places] = vote.winners(neighbors, places, left_out)

    depth = reach(settings, len(model.rows.searcher) - is_own)
    if is_own:
        model.rows.visit_own(rows, depth, count, n_jobs)
    else:
        queries = model.features.transform(round_.test.table.take(rows), n_jobs)
        model.rows.visit(queries, depth, count, n_jobs)
    right: list[int] = (model.classes[winners] == round_.test.y[rows]).sum(axis=1).tolist()
    return right
