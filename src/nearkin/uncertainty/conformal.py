"""Split conformal prediction: sets of labels that hold the true one as often as asked.

Each class gets a score for how badly it fits a row. Of n held-out rows, take the
ceil((n + 1) * coverage)-th smallest score of the true class. A new row of the same population is
as likely to rank anywhere among them, so its true class does as well with that probability or more.

The score is 1 minus the class's share. A vote of few rows has few different shares and gives most
classes 0, and since tied classes must enter a set together, sets would leap from one label to all.
So equal shares are ordered by how near each class comes. Scores that still tie are all let in.
"""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.arrays import Array, Bools, Floats, Ints
from nearkin.features import Table
from nearkin.model import Answers, Calibration, Model
from nearkin.search import TIE_TOLERANCE, Neighbors, Places
from nearkin.uncertainty.impartial import are_training_rows
from nearkin.voting import Reach
from nearkin.voting.labels import check_same_kind, encode_outputs

_LOOK_PAST_K = 40  # rows, in search of the classes that got no vote
_NUDGE = 1e-6  # the most that nearness adds to a score: far above rounding, far below a vote
_ROUNDING = 1e-13


def hold_out(rows: int, share: float = 0.2, seed: int | None = 0) -> tuple[Ints, Ints]:
    """Row numbers to fit on and row numbers to calibrate on, drawn at random, each in order."""
    held = round(rows * share) if 0 < share < 1 else 0
    if not 0 < held < rows:
        raise ValueError(
            f"Holding out a share of {share} of {rows} rows leaves none to fit or to calibrate on. "
            "Give a share between 0 and 1, such as 0.2."
        )
    order = np.random.default_rng(seed).permutation(rows)
    return np.sort(order[held:]), np.sort(order[:held])


def calibrate(model: Model, X: Any, y: Any, n_jobs: int | None = None) -> Model:
    """The model, ready to give sets. The rows must have had no part in fitting or tuning it."""
    if len(model.outputs) > 1:
        raise ValueError("Sets of labels need one column of labels. Fit a model for each column.")
    if X is None:
        raise ValueError("Calibration needs rows that the model has not seen; X is None.")
    table = model.features.read(X, n_jobs=n_jobs)
    labels = _class_numbers(y, model.classes, len(table))
    if (labels < 0).all():
        raise ValueError("None of the labels in y is a class of the model.")
    (answers,) = model.answers(table, True, n_jobs)
    if are_training_rows(model, answers.nearest):
        raise ValueError(
            f"{np.mean(answers.nearest == 0):.0%} of these rows are copies of training rows, so "
            "the sets would cover less than they promise. Calibrate on rows that took no part in "
            "fitting or tuning."
        )
    scores = _scores(model, table, answers, n_jobs)[np.arange(len(labels)), labels]
    return replace(model, calibration=Calibration(np.where(labels < 0, np.inf, scores), labels))


def _class_numbers(y: Any, classes: Array, rows: int) -> Ints:
    """Each label's place in `classes`, or -1."""
    (named, codes), *more = encode_outputs(y)
    if more or len(codes) != rows:
        raise ValueError(f"y must hold one label for each of the {rows} rows of X.")
    check_same_kind(named, classes)
    places = np.searchsorted(classes[:-1], named)
    return np.where(classes[places] == named, places, -1)[codes]


def thresholds(model: Model, coverage: float, per_class: bool) -> Floats:
    """For each class, the worst score with which it enters a set."""
    if not 0 < coverage < 1:
        raise ValueError(f"coverage must be between 0 and 1, such as 0.9; not {coverage!r}.")
    if model.calibration is None:
        raise ValueError(
            "Sets of labels need a calibrated model. Call calibrate(X, y) with rows that took no "
            "part in fitting or tuning, or train with --calibrate. Do so again after any change "
            "to the model's rows or vote."
        )
    scores, labels = model.calibration.scores, model.calibration.labels
    classes = range(len(model.classes))
    groups = [scores[labels == label] for label in classes] if per_class else [scores]
    bars = np.array([_threshold(group, coverage) for group in groups])
    if np.isinf(bars).any():
        open_ended = model.classes[np.isinf(bars)].tolist() if per_class else []
        warnings.warn(_too_few(coverage, open_ended), stacklevel=4)
    return np.broadcast_to(bars, len(classes))


def label_sets(
    model: Model, table: Table | None, answers: Answers, bars: Floats, n_jobs: int | None
) -> Bools:
    """(queries, classes). A set always holds the prediction, which can only add to the coverage."""
    members = _scores(model, table, answers, n_jobs) <= bars + _ROUNDING
    members[np.arange(len(members)), np.searchsorted(model.classes, answers.labels)] = True
    return members


def _threshold(scores: Floats, coverage: float) -> float:
    rank = math.ceil((len(scores) + 1) * coverage * (1 - TIE_TOLERANCE))
    return math.inf if rank > len(scores) else float(np.partition(scores, rank - 1)[rank - 1])


def _too_few(coverage: float, classes: list[Any]) -> str:
    needed = math.ceil(coverage / (1 - coverage) * (1 - TIE_TOLERANCE))
    start = f"A coverage of {coverage:g} needs at least {needed} calibration rows"
    if not classes:
        return f"{start} of known classes, and few of others. Every set holds every class."
    return f"{start} of each class. These have fewer, so they are in every set: {classes[:8]}."


def _scores(model: Model, table: Table | None, answers: Answers, n_jobs: int | None) -> Floats:
    """(queries, classes)."""
    scores = np.maximum(1 - answers.shares, 0)
    queries = None if table is None else model.features.transform(table, n_jobs)
    depth = model.vote_settings.n_neighbors
    if not model.rows.is_graph:
        depth = min(depth + _LOOK_PAST_K, len(model.rows.searcher) - (table is None))

    def nudge(places: Places, found: Neighbors) -> None:
        labels = model.outputs[0].labels[found.rows].reshape(-1, depth)
        remoteness = _remoteness(found.distances.reshape(-1, depth), labels, scores.shape[1])
        scores[places] += _NUDGE * remoteness

    model.rows.visit(queries, Reach(int(depth), False, False), nudge, n_jobs)
    return scores


def _remoteness(distances: Floats, labels: Ints, classes: int) -> Floats:
    """d / (d + e), for d the distance to a class and e to any other; 1 for a class not in sight."""
    own = np.full((len(labels), classes), np.inf)
    np.minimum.at(own, (np.arange(len(labels))[:, None], labels), distances)
    runner_up = np.where(labels == labels[:, :1], distances[:, -1:], distances).min(axis=1)
    other = np.where(own == distances[:, :1], runner_up[:, None], distances[:, :1])
    with np.errstate(invalid="ignore"):
        return np.where(np.isinf(own), 1, np.nan_to_num(own / (own + other), nan=0.5))
