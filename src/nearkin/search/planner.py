"""Which index to use: the one that answers soonest, counting the time to build it.

The planner expects as many queries as it has seen so far. So a first small request gets a scan,
and an index is built once the scans have cost about as much as it would. The costs are rough
models in nanoseconds; a wrong guess loses time and never changes an answer.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from nearkin.metrics import Metric, Points, count
from nearkin.metrics.vectors import FormulaMetric
from nearkin.search import kd_tree, product_scan, screen
from nearkin.search.ball_trees import BallTree, CoverTree
from nearkin.search.index import Index, Scan
from nearkin.search.scans import best_scan
from nearkin.search.workload import Workload

ALGORITHMS = ("auto", "brute", "kd_tree", "ball_tree", "cover_tree")
_BALLS = {tree.algorithm: tree for tree in (BallTree, CoverTree)}
# A job this short is not worth the seconds that an index takes to compile on its first use.
_TRIFLE = 1_500_000
_WORTH_A_TRIAL = 10_000_000
_FEW_DIMENSIONS = 12
# So many single rows in turn suggest a loop, which will ask for many times more.
_LOOP, _LOOP_AHEAD = 8, 128


@dataclass(frozen=True)
class Plan:
    index: Index
    reason: str


@dataclass(frozen=True)
class _Option:
    cost: float
    build: Callable[[], Index]
    reason: str


def check_algorithm(algorithm: str, metric: Metric) -> None:
    """Refuse an index that could give a wrong answer under this metric."""
    if algorithm not in ALGORITHMS:
        raise ValueError(f"unknown algorithm {algorithm!r}; choose from {', '.join(ALGORITHMS)}")
    reason = _BALLS[algorithm].refusal(metric) if algorithm in _BALLS else None
    if algorithm == "kd_tree" and metric.box_embedding() is None:
        reason = "no box of coordinates bounds it, by which this tree rules rows out"
    if reason:
        name = getattr(metric.name, "__name__", metric.name)
        raise ValueError(
            f"algorithm {algorithm!r} cannot be exact for metric {name!r}: {reason}. "
            "Use 'auto' or 'brute'"
        )


class Planner:
    def __init__(self, points: Points, metric: Metric, algorithm: str) -> None:
        self._points, self._metric, self._algorithm = points, metric, algorithm
        self._rows = count(points)
        self._plan: Plan | None = None
        self._asked = self._next_review = 0
        self._visits: float | None = None  # the rows that a query met in a tree, if one was tried

    def plan(self, queries: int, k: int, n_jobs: int | None, asked: Points | None) -> Plan:
        self._asked += queries
        if self._plan is None or self._asked >= self._next_review:
            in_a_loop = queries == 1 and self._asked >= _LOOP
            expected = max(1, self._asked) * (_LOOP_AHEAD if in_a_loop else 1)
            self._plan = self._choose(expected, min(k, self._rows), n_jobs, asked)
            self._next_review = 2 * expected
        return self._plan

    def _choose(self, queries: int, k: int, n_jobs: int | None, asked: Points | None) -> Plan:
        if self._algorithm not in ("auto", "brute"):
            tree = _BALLS.get(self._algorithm, kd_tree.KdTree)
            return self._plan or Plan(tree(self._points, self._metric, n_jobs), "it was asked for")
        own_scan = best_scan(self._points, self._metric, queries)
        if own_scan is not Scan:
            if self._plan and isinstance(self._plan.index, own_scan):
                return self._plan
            return Plan(own_scan(self._points, self._metric), "this metric has a scan of its own")
        best, *rivals = sorted(self._options(queries, k, n_jobs, asked), key=attrgetter("cost"))
        if self._plan and queries * self._plan.index.query_cost(k) <= 1.1 * best.cost:
            return self._plan
        index = best.build()
        if type(index) is kd_tree.KdTree and asked is not None and best.cost > _WORTH_A_TRIAL:
            # A sample misjudges some data by far, so the tree is tried before it is trusted.
            self._visits = index.try_out(asked, k)
            if rivals[0].cost < queries * index.query_cost(k):
                del index  # before its rival takes up memory
                return Plan(rivals[0].build(), rivals[0].reason)
        return Plan(index, best.reason)

    def _options(
        self, queries: int, k: int, n_jobs: int | None, asked: Points | None
    ) -> Iterator[_Option]:
        points, metric, rows = self._points, self._metric, self._rows
        scan = Scan(points, metric)
        cost = queries * scan.query_cost(k)
        yield _Option(cost, lambda: scan, "no index would pay for itself on these queries")
        if queries * rows * metric.cost(points) < _TRIFLE:
            return

        if isinstance(metric, FormulaMetric) and metric.runs_in_panels:
            cost = kd_tree.panel_cost(np.asarray(points), queries, k)
            reason = "the rows are too few or too narrow for anything but a scan in vector lanes"
            yield _Option(cost, lambda: kd_tree.PanelScan(points, metric, n_jobs), reason)
        embedding = metric.embedding()
        if embedding is None or metric.trees_on_request:
            return
        workload = Workload.of(points, embedding, queries, k, asked)
        spread = f"the rows fill about {workload.dimension:.0f} of {workload.columns} dimensions"
        if self._algorithm == "auto":
            cost = kd_tree.tree_cost(workload, self._visits)
            if workload.blur and workload.dimension < _FEW_DIMENSIONS and self._visits is None:
                # A tree may then beat its estimate by far, so one that is quick to build is tried.
                cost = min(cost, max(4 * kd_tree.tree_cost(workload, 1), 2 * _WORTH_A_TRIAL))
            reason = f"{spread}, so a tree visits few of them"
            yield _Option(cost, lambda: kd_tree.KdTree(points, metric, n_jobs, workload), reason)
        if product_scan.suits(embedding, workload, asked):
            cost = product_scan.scan_cost(workload)
            reason = "the queries lie too far from the rows for 8-bit codes to tell those apart"
            yield _Option(cost, lambda: product_scan.ProductScan(points, metric, n_jobs), reason)
        if screen.suits(workload, has_rival=self._algorithm == "auto"):
            cost, reason = screen.screen_cost(workload), f"{spread}, so 8-bit tiles beat a tree"
            yield _Option(cost, lambda: screen.Screen(points, metric, workload, n_jobs), reason)
