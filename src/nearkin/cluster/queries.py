"""Many queries: a Dask collection or a Parquet folder, answered lazily and in order.

A Dask array or bag gets a Dask array back. A Dask frame or series gets one with its own index, and
Parquet gets one that is indexed by row number.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import dask.array as da
import numpy as np

from nearkin.arrays import Array, Bools, Floats, Ints
from nearkin.cluster import is_parquet
from nearkin.cluster.partitions import Chunk, Partitions, Training, count_rows, naming
from nearkin.cluster.sharded import ShardedModel
from nearkin.cluster.tasks import Task, compute, constant, sent, task
from nearkin.features import Features
from nearkin.metrics import Points
from nearkin.model import Answers, Model
from nearkin.model.results import labels_of
from nearkin.voting import check_k


def predict(model: Model, X: Any) -> Any:
    """A label for each row; with several outputs, a column for each."""
    rows = Partitions.of(X)
    parts = [task(labels_of, answers) for answers in _answers(model, rows.pieces, False)]
    columns = None if len(model.outputs) == 1 else range(len(model.outputs))
    return _collection(X, rows, parts, labels_of(_no_answers(model, False)), columns)


def predict_proba(model: Model, X: Any) -> list[Any]:
    """For each output, a column of shares for each class."""
    rows = Partitions.of(X)
    answers = _answers(model, rows.pieces, True)
    return [
        _collection(
            X,
            rows,
            [task(_shares, part, output=output) for part in answers],
            np.empty((0, len(voters.classes))),
            voters.classes,
        )
        for output, voters in enumerate(model.outputs)
    ]


def kneighbors(model: Model, X: Any, k: int | None = None) -> tuple[Any, Any]:
    """The distances and the numbers of each query's k nearest rows."""
    rows, k = Partitions.of(X), model.vote_settings.n_neighbors if k is None else k
    check_k(k, int(model.outputs[0].sizes.sum()))
    if isinstance(model, ShardedModel):
        found = [model.finding(points, k) for points in _points(model, rows.pieces)]
    else:
        found = _each(_own_neighbors, sent(model), rows.pieces, k=k)
    distances, numbers = (
        _collection(X, rows, [pair[side] for pair in found], np.empty((0, k), dtype), range(k))
        for side, dtype in enumerate((np.float64, np.int64))
    )
    return distances, numbers


def score(
    model: Model, X: Any, y: Any, sample_weight: Any, judge: Callable[[Array, Any], Bools]
) -> float:
    """The share of the rows that are right. `judge(predicted, y)` says which those are."""
    chunks = Training.of(X, y, sample_weight).chunks
    answers = _answers(model, [task(_rows_of, chunk) for chunk in chunks], False)
    pairs = zip(chunks, answers, strict=True)
    right, total = np.sum(compute([task(_marks, *pair, judge=judge) for pair in pairs])[0], axis=0)
    return float(right / total)


def _answers(model: Model, pieces: Sequence[Task], shares: bool) -> list[Task]:
    if isinstance(model, ShardedModel):
        return [model.answering(points, shares) for points in _points(model, pieces)]
    return _each(_own_answers, sent(model), pieces, shares=shares)


def _points(model: ShardedModel, pieces: Sequence[Task]) -> list[Task]:
    return _each(_encoded, constant(model.features), pieces)


def _each(work: Any, fitted: Task, pieces: Sequence[Task], **values: object) -> list[Task]:
    named = (f"partition {number} (from 0)" for number in range(len(pieces)))
    return [task(work, fitted, p, place=n, **values) for p, n in zip(pieces, named, strict=True)]


def _encoded(features: Features, X: Any, place: str) -> Points | None:
    if not count_rows(X):
        return None
    with naming(place):
        points = features.transform(X, 1)
        features.metric.check(points)
    return points


def _own_answers(model: Model, X: Any, place: str, shares: bool) -> list[Answers]:
    with naming(place):
        return model.answers(X, shares, 1) if count_rows(X) else _no_answers(model, shares)


def _own_neighbors(model: Model, X: Any, place: str, k: int) -> tuple[Floats, Ints]:
    if not count_rows(X):
        return np.empty((0, k)), np.empty((0, k), np.int64)
    with naming(place):
        return model.kneighbors(X, k, 1)


def _no_answers(model: Model, shares: bool) -> list[Answers]:
    return [Answers.empty(0, voters.classes, shares) for voters in model.outputs]


def _shares(answers: list[Answers], output: int) -> Floats:
    return answers[output].shares


def _rows_of(chunk: Chunk) -> Any:
    return chunk.X


def _marks(
    chunk: Chunk, answers: list[Answers], judge: Callable[[Array, Any], Bools]
) -> tuple[float, float]:
    right = judge(labels_of(answers), chunk.y)
    weights = np.ones(len(right)) if chunk.weights is None else np.asarray(chunk.weights, float)
    return float(weights @ right), float(weights.sum())


def _collection(X: Any, rows: Partitions, parts: list[Task], like: Array, columns: Any) -> Any:
    """The arrays of the partitions as one collection. `like` is such an array with no rows."""
    if is_parquet(X) or hasattr(type(X), "divisions"):
        from nearkin.cluster import frames

        if is_parquet(X):
            return frames.numbered(rows, parts, like, columns)
        return frames.beside(X, rows, parts, like, columns)
    sizes: Sequence[float] = rows.sizes or [np.nan for _ in parts]
    pairs = zip(parts, sizes, strict=True)
    return da.concatenate([da.from_delayed(p, (n, *like.shape[1:]), meta=like) for p, n in pairs])
