"""The same search by every algorithm, side by side."""

import time
from dataclasses import dataclass

import numpy as np

from nearkin import progress
from nearkin.arrays import Floats, Ints
from nearkin.metrics import Metric, Points, count
from nearkin.search.index import Places
from nearkin.search.neighbors import Neighbors
from nearkin.search.planner import ALGORITHMS, check_algorithm
from nearkin.search.searcher import Searcher


@dataclass(frozen=True)
class Trial:
    """What one value of `algorithm` took to answer all the queries."""

    algorithm: str
    build_seconds: float
    query_seconds: float
    distances: int  # computed in full for the queries: not the build's, nor 8-bit estimates


@dataclass(frozen=True)
class Comparison:
    trials: tuple[Trial, ...]  # in the order of ALGORITHMS, `auto` first
    refusals: dict[str, str]  # for each algorithm that cannot be exact under the metric, why
    agree: bool  # all trials found the same rows at the same distances, to the last bit
    choice: str  # the algorithm that `auto` picks
    reason: str


@dataclass(frozen=True)
class _Outcome:
    trial: Trial
    distances: Floats
    rows: Ints
    choice: str
    reason: str


def compare(
    points: Points,
    metric: Metric,
    queries: Points,
    k: int,
    *,
    exclude: Ints | None = None,
    n_jobs: int | None = None,
) -> Comparison:
    """Find the k nearest of `points` to each query by every algorithm that the metric allows.

    Each runs twice and the second run is timed, so that compiling is not. `exclude` gives each
    query one row to leave out.
    """
    outcomes, refusals = [], {}
    with progress.task("Comparing", len(ALGORITHMS)) as advance:
        for algorithm in ALGORITHMS:
            try:
                check_algorithm(algorithm, metric)
            except ValueError as refusal:
                refusals[algorithm] = str(refusal)
            else:
                for _ in range(2):
                    outcome = _run(Searcher(points, metric, algorithm), queries, k, exclude, n_jobs)
                outcomes.append(outcome)
            advance(1)
    auto = outcomes[0]
    agree = all(
        np.array_equal(other.rows, auto.rows) and np.array_equal(other.distances, auto.distances)
        for other in outcomes
    )
    trials = tuple(outcome.trial for outcome in outcomes)
    return Comparison(trials, refusals, agree, auto.choice, auto.reason)


def _run(
    searcher: Searcher, queries: Points, k: int, exclude: Ints | None, n_jobs: int | None
) -> _Outcome:
    # `visit` refuses a k that is out of range; until then it must not size anything.
    shape = count(queries), max(1, min(k, len(searcher)))
    distances, rows = np.empty(shape), np.empty(shape, np.int64)

    def keep(places: Places, found: Neighbors) -> None:
        distances[places], rows[places] = found.distances.reshape(-1, k), found.rows.reshape(-1, k)

    began = time.perf_counter()
    plan = searcher.plan(*shape, n_jobs)
    built = time.perf_counter()
    computed = searcher.visit(queries, k, keep, ties=False, exclude=exclude, n_jobs=n_jobs)
    trial = Trial(searcher.algorithm, built - began, time.perf_counter() - built, computed)
    return _Outcome(trial, distances, rows, plan.index.algorithm, plan.reason)
