"""The ball tree and the cover tree, which need nothing of a metric but the triangle inequality.

A metric that is a function of a plain norm in other coordinates gets its tree in those. That
serves cosine, correlation and sqeuclidean, which break the inequality, and it keeps the large
rounding errors of haversine and mahalanobis out of the bounds.
"""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from nearkin.arrays import Array, Ints
from nearkin.kernels.balls import VISIT, DirectJudge, EmbeddedJudge, Judge, find_homes, search_balls
from nearkin.kernels.collector import Collector
from nearkin.kernels.columns import PANEL_ROWS
from nearkin.kernels.formulas import SMALLEST_SAFE_KEY
from nearkin.kernels.rulers import FormulaRuler
from nearkin.kernels.sieves import ColumnSieve, OpenSieve, Sieve
from nearkin.kernels.splits import MOST_CHILDREN
from nearkin.metrics import Joined, Metric, Points, count, take
from nearkin.metrics.embedding import Embedding
from nearkin.metrics.vectors import FormulaMetric
from nearkin.search.ball_builder import BallBuilder
from nearkin.search.index import Index, collecting_cost
from nearkin.search.lists import gather, least_capacity
from nearkin.threads import run_spans

# In nanoseconds: a scan of as many rows as stay in the cache whatever the order of the queries,
# and a distance that costs much more than a step through the tree.
_SHORT_SCAN, _DEAR_DISTANCE = 100_000, 200
# Rows of up to this many columns are sifted, which takes about this share of the ruler's time.
_WIDEST_SIFTED, _SIFTING_SHARE = 32, 0.3
_PROBES, _PROBE_DEPTH = 4, 8


class NestedBalls(Index):
    """What the two trees share, which is all but the way that a ball is divided."""

    # The most rows in a leaf when distances are dear, when ordinary, and when rows are sifted.
    _leaf_sizes: ClassVar[tuple[int, int, int]]

    def __init__(self, points: Points, metric: Metric, n_jobs: int | None = None) -> None:
        super().__init__(points, metric)
        self._embedding, self._guide = _stand_in(metric), metric
        if self._embedding:
            points, errors = self._embedding.place(points, n_jobs)
            self._guide = FormulaMetric(metric.name, points, self._embedding.norm)
        self._pair_cost = self._guide.cost(points)
        self._is_large = self.size * self._pair_cost > _SHORT_SCAN and not metric.calls_python
        sifts = isinstance(self._guide, FormulaMetric) and self._guide.columns <= _WIDEST_SIFTED
        dear, ordinary, sifted = self._leaf_sizes
        leaf_rows = sifted if sifts else dear if self._pair_cost > _DEAR_DISTANCE else ordinary
        self._leaf_rows = min(leaf_rows, max(8, 2 * self.size // 3))

        builder = BallBuilder(points, self._guide, self._leaf_rows, n_jobs)
        self._grow(builder)
        self.tree, self._placed = builder.finish()
        self.depth, self.computed_to_build = builder.depth, builder.computed
        self._columns = _by_column(self._placed) if sifts else None
        extent = self.tree.balls["radius"][0]
        self._error = errors.max() if self._embedding else _rounding(metric, extent)
        self._rows_met = self._probe() if self._is_large else self.size

    @classmethod
    def refusal(cls, metric: Metric) -> str | None:
        """Why this tree cannot be exact under a metric, or None if it can."""
        if metric.triangle or _stand_in(metric):
            return None
        return "it does not keep the triangle inequality, by which this tree rules rows out"

    @abstractmethod
    def _grow(self, builder: BallBuilder) -> None: ...

    def collect(self, queries: Points, collector: Collector) -> int:
        judge: Judge = DirectJudge(self._error)
        if self._embedding:
            exact = self.metric.ruler(queries, self.points)
            queries, errors = self._embedding.place(queries)
            judge = EmbeddedJudge(exact, errors + self._error)
        stack = np.empty(self.depth * MOST_CHILDREN + 1, VISIT)
        ruler = self._guide.ruler(queries, self._placed)
        sieve: Sieve = OpenSieve()
        if self._columns is not None and isinstance(ruler, FormulaRuler):
            sieve = ColumnSieve(ruler.formula, ruler.queries, self._columns)
        return search_balls(self.tree, ruler, sieve, judge, stack, collector)

    def query_cost(self, k: int) -> float:
        rows = min(self.size, self._rows_met + 8 * k)
        per_row = self._pair_cost * (1 if self._columns is None else _SIFTING_SHARE)
        return (rows + 8 * self.depth) * (per_row + 2) + collecting_cost(k, rows)

    def order(self, queries: Points, n_jobs: int | None) -> Ints | None:
        if not self._is_large or self._pair_cost > _DEAR_DISTANCE:
            return None
        homes = np.empty(count(queries), np.int64)

        def work(span: slice) -> None:
            some = take(queries, span)
            placed = self._embedding.place(some)[0] if self._embedding else some
            ruler = self._guide.ruler(placed, self._placed)
            find_homes(self.tree.balls, ruler, 4 * self._leaf_rows, homes[span])

        run_spans(work, len(homes), math.ceil(3 * math.log2(self.size) * self._pair_cost), n_jobs)
        return homes.argsort()

    def _probe(self) -> int:
        """How many rows a query meets, judging by a few of the rows themselves."""
        probes = take(self.points, np.arange(_PROBES) * self.size // _PROBES)
        k, computed = min(_PROBE_DEPTH, self.size), []

        def fill(collector: Collector) -> None:
            computed.append(self.collect(probes, collector))

        gather(fill, _PROBES, k, least_capacity(k), ties=False)
        return computed[0] // _PROBES


class BallTree(NestedBalls):
    """Each ball is cut in two across its longest reach, and each half gets a central row."""

    algorithm = "ball_tree"
    _leaf_sizes = 16, 48, 160

    def _grow(self, builder: BallBuilder) -> None:
        builder.halve()


class CoverTree(NestedBalls):
    """A compressed cover tree (Beygelzimer, Kakade and Langford, 2006), built in a batch.

    For a ball of radius r, with b the base:

    - nesting: its centre is also the centre of its first child;
    - separation: the centres of its children are at least r / b apart;
    - covering: each row is in the child with the nearest centre, and within r / b of it.

    Where rows are all about equally far apart, covering takes a child for each row and quadratic
    time. So a ball stops at `MOST_CHILDREN`, and its children may then be wider than r / b. Should
    the build still outrun its allowance, the leaves that remain are halved as in a ball tree.
    """

    algorithm = "cover_tree"
    _leaf_sizes = 32, 192, 192

    def _grow(self, builder: BallBuilder) -> None:
        builder.cover()
        builder.halve()


def _stand_in(metric: Metric) -> Embedding | None:
    """The embedding to build in, or None to build with the metric itself."""
    boxes = metric.box_embedding()
    return None if boxes is None or boxes.is_the_metric else metric.embedding()


def _by_column(vectors: Points) -> Array:
    assert isinstance(vectors, np.ndarray)
    columns = np.zeros((vectors.shape[1], len(vectors) + PANEL_ROWS), vectors.dtype)
    columns[:, : len(vectors)] = vectors.T
    return columns


def _rounding(metric: Metric, extent: float) -> float:
    """The error of distances near 0, which no relative allowance covers."""
    if metric.trees_on_request:
        # The user's function may find an angle by arccos, which is this far out.
        return 1e-7 * min(1.0, float(extent))
    underflow: float = SMALLEST_SAFE_KEY ** (1 / (metric.p if isinstance(metric, Joined) else 1))
    return underflow
