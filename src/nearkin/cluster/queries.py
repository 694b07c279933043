"""Many queries: a Dask collection or a Parquet folder, answered lazily and in order.

A Dask frame or series gets one back, with its own index. All else gets a Dask array.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from distributed import Future, get_client

from nearkin.arrays import Array, Bools, Floats, Ints
from nearkin.cluster.partitions import (
    Chunk,
    Partitions,
    Training,
    count_rows,
    is_dask_table,
    naming,
)
from nearkin.cluster.resident import sent
from nearkin.cluster.sharded import ShardedModel
from nearkin.cluster.tasks import (
    Task,
    compute,
    constant,
    inline,
    large_graphs_allowed,
    task,
    worker_threads,
)
from nearkin.features import Features
from nearkin.metrics import Points
from nearkin.model import Answers, Model
from nearkin.model.results import labels_of
from nearkin.voting import check_k


def predict(model: Model, X: Any) -> Any:
    """A label for each row; with several outputs, a column for each."""
    return _lazily(model, X, _Votes(shares=False), _labels)[0]


def predict_proba(model: Model, X: Any) -> list[Any]:
    """For each output, a column of shares for each class."""
    classes = [voters.classes for voters in model.outputs]
    return _lazily(model, X, _Votes(shares=True), _shares, classes)


def kneighbors(model: Model, X: Any, k: int | None = None) -> tuple[Any, Any]:
    """The distances and the numbers of each query's k nearest rows."""
    k = model.vote_settings.n_neighbors if k is None else k
    check_k(k, int(model.outputs[0].sizes.sum()))
    distances, numbers = _lazily(model, X, _Nearest(int(k)), list)
    return distances, numbers


def score(
    model: Model, X: Any, y: Any, sample_weight: Any, judge: Callable[[Array, Any], Bools]
) -> float:
    """The share of the rows that are right. `judge(predicted, y)` says which those are."""
    chunks = Training.of(X, y, sample_weight).chunks
    answers = _asked(model, [inline(_rows_of, chunk) for chunk in chunks], _Votes(shares=False))
    pairs = zip(chunks, answers, strict=True)
    right, total = np.sum(compute([task(_marks, *pair, judge=judge) for pair in pairs]), axis=0)
    return float(right / total)


def in_order[Item, Result](
    work: Callable[[Model, Item], Result], model: Model, items: Iterable[Item]
) -> Iterator[Result]:
    """`work(model, item)` on the client's workers, reading only a little ahead of the results."""
    client, ahead, pending = get_client(), 2 * worker_threads(), deque[Future]()
    for item in items:
        with large_graphs_allowed():
            pending.append(client.compute(task(work, sent(model), constant(item))))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


class _Votes(NamedTuple):
    shares: bool

    def now(self, model: Model, X: Any) -> list[Answers]:
        if count_rows(X):
            return model.answers(X, self.shares, 1)
        return [Answers.empty(0, voters.classes, self.shares) for voters in model.outputs]

    def later(self, model: ShardedModel, points: Task) -> Task:
        return model.answering(points, self.shares)


class _Nearest(NamedTuple):
    k: int

    def now(self, model: Model, X: Any) -> tuple[Floats, Ints]:
        if count_rows(X):
            return model.kneighbors(X, self.k, 1)
        return np.empty((0, self.k)), np.empty((0, self.k), np.int64)

    def later(self, model: ShardedModel, points: Task) -> Task:
        return model.finding(points, self.k)


type _Question = _Votes | _Nearest


def _lazily(
    model: Model,
    X: Any,
    question: _Question,
    pick: Callable[[Any], list[Array]],
    names: list[Array] | None = None,
) -> list[Any]:
    """A collection for each array that `pick` takes from a partition's reply."""
    if is_dask_table(X):
        from nearkin.cluster.frames import beside

        return beside(X, model, lambda m, rows, n: pick(_reply(m, rows, n, question)), names)
    rows = Partitions.of(X)
    parts = [task(pick, reply) for reply in _asked(model, rows.pieces, question)]
    blanks = enumerate(pick(question.now(model, [])))
    return [_array([part[number] for part in parts], rows.sizes, like) for number, like in blanks]


def _array(blocks: list[Task], sizes: list[int] | None, like: Array) -> Any:
    pairs = itertools.zip_longest(blocks, sizes or (), fillvalue=np.nan)
    return da.concatenate([da.from_delayed(b, (n, *like.shape[1:]), meta=like) for b, n in pairs])


def _asked(model: Model, pieces: Sequence[Task], question: _Question) -> list[Task]:
    """The reply for each piece."""
    if isinstance(model, ShardedModel):
        features = constant(model.features)
        points = [task(_encoded, features, piece, number=n) for n, piece in enumerate(pieces)]
        return [question.later(model, one) for one in points]
    fitted = sent(model)
    return [task(_reply, fitted, p, number=n, question=question) for n, p in enumerate(pieces)]


def _reply(model: Model, X: Any, number: int, question: _Question) -> Any:
    with _in_partition(number):
        return question.now(model, X)


def _encoded(features: Features, X: Any, number: int) -> Points | None:
    if not count_rows(X):
        return None
    with _in_partition(number):
        points = features.transform(X, 1)
        features.metric.check(points)
    return points


def _in_partition(number: int) -> AbstractContextManager[None]:
    return naming(f"partition {number} (from 0)")


def _labels(answers: list[Answers]) -> list[Array]:
    return [labels_of(answers)]


def _shares(answers: list[Answers]) -> list[Array]:
    return [one.shares for one in answers]


def _rows_of(chunk: Chunk) -> Any:
    return chunk.X


def _marks(
    chunk: Chunk, answers: list[Answers], judge: Callable[[Array, Any], Bools]
) -> tuple[float, float]:
    right = judge(labels_of(answers), chunk.y)
    weights = np.ones(len(right)) if chunk.weights is None else np.asarray(chunk.weights, float)
    return float(weights @ right), float(weights.sum())
