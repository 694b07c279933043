"""The kd-tree, and the scan by panels, which is a kd-tree of one leaf."""

import math
from collections.abc import Callable

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels import kd_build, kd_search
from nearkin.kernels.collector import Collector
from nearkin.kernels.columns import PANEL_ROWS, SEQUENTIAL
from nearkin.kernels.compile import bind
from nearkin.kernels.kd_build import CHILD, FEWEST_ROWS, START, STOP, KdNodes
from nearkin.metrics import Metric, Points, count, take
from nearkin.metrics.embedding import Embedding, scattered
from nearkin.metrics.vectors import FormulaMetric
from nearkin.search.copies import sort_into_groups
from nearkin.search.index import MOST_COPIED_BYTES, Index, collecting_cost
from nearkin.search.lists import Lists, least_capacity
from nearkin.search.workload import Workload
from nearkin.threads import run_all, run_spans, thread_count

# Twice, for the top of the tree and a subtree, each of which is at most twice UNEVEN_DEPTH deep.
_STACK = 4 * kd_build.UNEVEN_DEPTH + 2
_ROWS_WORTH_A_THREAD = 4_000
_TRIAL_QUERIES = 32


class KdTree(Index):
    algorithm = "kd_tree"

    def __init__(
        self,
        points: Points,
        metric: Metric,
        n_jobs: int | None = None,
        workload: Workload | None = None,
    ) -> None:
        super().__init__(points, metric)
        self._embedding = self._embedding_of(metric)
        coordinates, errors = self._embedding.place(points, n_jobs)
        self._row_error = float(errors.max()) if self._embedding.lift else 0.0
        self._columns = coordinates.shape[1]
        self._is_large = coordinates.nbytes > MOST_COPIED_BYTES
        self._dimension = workload.dimension if workload else self._columns
        self._visits: float | None = None
        self._keys_are_exact = self._embedding.is_the_metric and self._columns <= SEQUENTIAL
        self._tree = _build(coordinates, self._gains(), self._leaf_rows(), n_jobs)

    def collect(self, queries: Points, collector: Collector) -> int:
        return self.bind(queries, collector)()

    def bind(self, queries: Points, collector: Collector) -> Callable[[], int]:
        coordinates, errors = np.empty((count(queries), self._columns)), np.empty(count(queries))
        search = bind(
            kd_search.search,
            self.metric.ruler(queries, self.points),
            self._tree,
            kd_search.KdQueries(
                self._embedding.norm, coordinates, errors, self._row_error, self._keys_are_exact
            ),
            np.empty(_STACK, np.uint32),
            np.empty(PANEL_ROWS + _STACK),
            collector,
        )
        place = self._embedding.placer(queries, coordinates, errors)

        def run() -> int:
            place()
            return search()

        return run

    def order(self, queries: Points, n_jobs: int | None) -> Ints | None:
        # Groups of about a leaf, but no more than can be counted within the cache.
        levels = min((self.size // self._leaf_rows()).bit_length(), 14)
        if levels < 5:
            return None
        shift, homes = self.size.bit_length() - levels - 1, np.empty(count(queries), np.int32)

        def work(rows: slice) -> None:
            coordinates, _ = self._embedding.place(take(queries, rows))
            kd_search.find_homes(self._tree, coordinates, levels, homes[rows])
            homes[rows] >>= shift

        run_spans(work, len(homes), 2 * levels, n_jobs)
        return sort_into_groups(homes, (self.size >> shift) + 1)[1]

    def query_cost(self, k: int) -> float:
        visits = self._visits or _likely_visits(self.size, self._columns, self._dimension, k)
        return _walking_cost(visits, self._columns, k, self._tree.values.nbytes)

    def try_out(self, queries: Points, k: int) -> float:
        """The rows that a typical one of these queries meets. `query_cost` then goes by it."""
        few = take(queries, scattered(count(queries), _TRIAL_QUERIES))
        lists = Lists(count(few), k, least_capacity(k), ties=False)
        _, _, visits = lists.gather(self.bind(few, lists.collector))
        self._visits = visits / max(1, count(few))
        return self._visits

    def _embedding_of(self, metric: Metric) -> Embedding:
        embedding = metric.box_embedding()
        assert embedding is not None
        return embedding

    def _leaf_rows(self) -> int:
        """A large table gets larger leaves, since its nodes would otherwise weigh on memory."""
        return PANEL_ROWS * min(3, (self._columns + 1) // 2 + self._is_large)

    def _gains(self) -> Floats:
        """How much a unit of each column counts, so that splits follow the metric."""
        weights = self._embedding.norm.weights
        return (
            np.ones(self._columns) if weights is None else weights ** (1 / (self.metric.power or 1))
        )


class PanelScan(KdTree):
    """Vector lanes across rows, for formulas that are too narrow to fill them across columns."""

    algorithm = "brute"

    def query_cost(self, k: int) -> float:
        return _sweeping_cost(self.size, self._columns, k) * _slowness(self._tree.values.nbytes)

    def _embedding_of(self, metric: Metric) -> Embedding:
        assert isinstance(metric, FormulaMetric)
        return Embedding(metric.formula, is_the_metric=True)

    def _leaf_rows(self) -> int:
        return self.size


def tree_cost(workload: Workload, visits: float | None) -> float:
    """Nanoseconds to build a tree and answer queries that each meet `visits` rows, if known."""
    rows, columns, k = workload.rows, workload.columns, workload.k
    building = 200_000 + rows * (4 * math.log2(1 + rows / PANEL_ROWS) + 6 * columns)
    visits = visits or _likely_visits(rows, columns, workload.dimension, k)
    return building + workload.queries * _walking_cost(visits, columns, k, workload.size)


def panel_cost(vectors: Array, queries: int, k: int) -> float:
    rows, columns = vectors.shape
    sweeping = _sweeping_cost(rows, columns, k) * _slowness(vectors.nbytes)
    return 80_000 + 1.5 * vectors.size + queries * sweeping


def _slowness(size: int) -> int:
    """Leaves that have no copy of their rows must gather them at each visit."""
    return 1 if size <= MOST_COPIED_BYTES else 3


def _likely_visits(rows: int, columns: int, dimension: float, k: int) -> float:
    """The rows visited grow exponentially with the dimensions that they fill.

    Boxes follow the columns and not the rows, so many columns cost even where they are not filled.
    """
    dimension = min(columns, max(1.2 * dimension, columns / 2.5), 40)
    return float(min(rows, (24 + 1.5 * k) * 1.85**dimension))


def _walking_cost(visits: float, columns: int, k: int, size: int) -> float:
    return 200 + visits * (1 + 0.22 * columns) * _slowness(size) + collecting_cost(k, 2 * k)


def _sweeping_cost(rows: int, columns: int, k: int) -> float:
    return 50 + rows * (0.15 + 0.1 * columns) + collecting_cost(k, rows)


def _build(coordinates: Array, gains: Floats, leaf_rows: int, n_jobs: int | None) -> KdNodes:
    """Split the top of the tree here, then grow each subtree on a thread, in nodes of its own."""
    (rows, columns), copies = coordinates.shape, coordinates.nbytes <= MOST_COPIED_BYTES
    # Subtrees leave most of their room unused, and pages never touched cost nothing.
    room = 4 * (rows // FEWEST_ROWS) + 3 if leaf_rows < rows else 1
    tree = KdNodes(
        np.empty((room, 4), np.uint32),
        np.empty((room, 2)),
        np.empty((room, 2, columns), coordinates.dtype),
        np.arange(rows, dtype=np.uint32),
        np.zeros(rows * columns + PANEL_ROWS if copies else 0, coordinates.dtype),
    )
    tree.links[0] = 0, rows, 0, 0

    def split(root: int, free: int, largest: int) -> int:
        sample, stack = np.empty(kd_build.LARGEST_SAMPLE + 1), np.empty((_STACK, 2), np.int64)
        return kd_build.split(coordinates, gains, tree, root, free, largest, sample, stack)

    def grow(job: tuple[int, int]) -> None:
        root, free = job
        kd_build.fill(coordinates, tree, free, split(root, free, leaf_rows))

    share = rows // (2 * thread_count(n_jobs)) if rows > 2 * _ROWS_WORTH_A_THREAD else rows
    top = split(0, 1, max(share, leaf_rows))
    roots = np.flatnonzero(tree.links[:top, CHILD] == 0)
    sizes = (tree.links[roots, STOP] - tree.links[roots, START]).astype(np.int64)
    frees = top + np.cumsum(2 * (sizes // FEWEST_ROWS)) - 2 * (sizes // FEWEST_ROWS)
    largest_first = np.argsort(-sizes)
    jobs = zip(roots[largest_first].tolist(), frees[largest_first].tolist(), strict=True)
    run_all(grow, list(jobs), n_jobs)
    kd_build.fill(coordinates, tree, 0, top)
    return tree if copies else tree._replace(values=coordinates)
