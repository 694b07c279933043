"""A model whose training rows stay on the workers, in shards."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NoReturn

import numpy as np

from nearkin import progress
from nearkin.arrays import Array, Floats, Ints
from nearkin.cluster.excerpt import Fetched, excerpt_for
from nearkin.cluster.shards import Found, Shard, Shards
from nearkin.cluster.tasks import Task, constant, task
from nearkin.errors import RowError
from nearkin.metrics import Points, concatenate, count, take
from nearkin.model import Answers, Model
from nearkin.model.diagonal import diagonal_by
from nearkin.model.results import labels_of
from nearkin.model.spacing import Spacing, nearest_gaps, spacing_sample
from nearkin.search import Searcher
from nearkin.threads import spans
from nearkin.voting import Reach, Vote, check_k, reach

#: The neighbours that one shard sends back at a time, at about 40 bytes each.
_ENTRIES_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class ShardedModel(Model):
    """Its features hold no rows, and its outputs hold the classes and their sizes but no labels.

    The workers' threads do the searching, so `n_jobs` serves only to encode the queries.
    """

    rows: Shards  # type: ignore[assignment]

    is_sharded: ClassVar[bool] = True

    def __len__(self) -> int:
        return self.rows.total

    @property
    def voting_rows(self) -> int:
        return int(self.outputs[0].sizes.sum())

    @cached_property
    def diagonal(self) -> float:
        def picked(pick: Callable[[Points], Points]) -> Points:
            return pick(concatenate(self.rows.gathered(_picked, pick=pick)))

        return diagonal_by(picked, self.features.metric)

    @cached_property
    def spacing(self) -> Spacing:
        if self.voting_rows < 2:
            return Spacing(0.0, 0.0)
        like = Searcher(Fetched.drawn(self, np.zeros(1, np.int64)).points, self.features.metric)
        sample = Fetched.drawn(self, spacing_sample(like, self.voting_rows))
        found = self.rows.search(sample.points, Reach(1, True, True), own=sample.numbers)
        return Spacing.of_gaps(*nearest_gaps(found.neighbors))

    def answering(self, queries: Task, shares: bool) -> Task:
        """`answers` for some points, later."""
        found = self.rows.searching(queries, self._usual_reach)
        return task(_answers, self._sent_votes, found, shares=shares)

    def finding(self, queries: Task, k: int) -> Task:
        """`kneighbors` for some points, later."""
        return task(_nearest, self.rows.searching(queries, Reach(k, False, False)), k=k)

    def kneighbors(
        self, X: Any, k: int | None = None, n_jobs: int | None = None
    ) -> tuple[Floats, Ints]:
        k = self.vote_settings.n_neighbors if k is None else k
        check_k(k, self.voting_rows)
        queries, depth = self._queries(X, n_jobs)[0], Reach(int(k), False, False)
        batches = self._in_batches(queries, depth, lambda found: _nearest(found, depth.k))
        distances, rows = map(np.concatenate, zip(*batches, strict=True))
        return distances, rows

    def excerpt(self, queries: Points, output: int) -> tuple[Model, Ints]:
        return excerpt_for(self, queries, output)

    def extended(self, *rows: Any, **more: Any) -> NoReturn:
        raise ValueError("Rows cannot be added to a sharded model. Fit on all the rows.")

    @cached_property
    def _usual_reach(self) -> Reach:
        return reach([self.vote_settings], self.voting_rows)

    @cached_property
    def _sent_votes(self) -> Task:
        return constant(self.votes)

    def _queries(self, X: Any, n_jobs: int | None) -> tuple[Points, int]:
        if X is None:
            raise ValueError("A sharded model has no leave-one-out. Give X, the rows to classify.")
        queries = self.features.transform(X, n_jobs)
        self.features.metric.check(queries)
        return queries, count(queries)

    def _labels(self, queries: Points | None, total: int, n_jobs: int | None) -> Array:
        return labels_of(self._answers(queries, total, False, n_jobs))

    def _answers(
        self, queries: Points | None, total: int, shares: bool, n_jobs: int | None
    ) -> list[Answers]:
        batches = self._in_batches(
            queries, self._usual_reach, lambda found: _answers(self.votes, found, shares)
        )
        return [
            Answers(*map(np.concatenate, zip(*output, strict=True)))
            for output in zip(*batches, strict=True)
        ]

    def _in_batches(self, queries: Points, depth: Reach, read: Callable[[Found], Any]) -> list[Any]:
        """A batch meets every shard before the next begins, so that few lists wait to be merged."""
        total, results = count(queries), list[Any]()
        with progress.task("Searching", total) as advance:
            for span in spans(total, _ENTRIES_AT_ONCE // depth.k):
                with _counting_from(span.start):
                    results.append(read(self.rows.search(take(queries, span), depth)))
                advance(span.stop - span.start)
        return results


def _answers(votes: Sequence[Vote], found: Found | None, shares: bool) -> list[Answers]:
    total = found.neighbors.queries if found else 0
    outputs = [Answers.empty(total, vote.voters.classes, shares) for vote in votes]
    if found:
        for number, (vote, answers) in enumerate(zip(votes, outputs, strict=True)):
            among = vote.among(found.voters(vote.voters, number))
            tally = among.tally(found.by_place(), shares=shares, weights=False)
            answers.fill(slice(None), vote.voters.classes, tally, found.neighbors)
    return outputs


def _nearest(found: Found | None, k: int) -> tuple[Floats, Ints]:
    if found is None:
        return np.empty((0, k)), np.empty((0, k), np.int64)
    return found.neighbors.distances.reshape(-1, k), found.neighbors.rows.reshape(-1, k)


def _picked(shard: Shard, pick: Callable[[Points], Points]) -> Points:
    return pick(shard.model.rows.searcher.points)


@contextmanager
def _counting_from(first: int) -> Iterator[None]:
    try:
        yield
    except RowError as error:
        raise RowError.of(first + error.row, error.problem) from None
