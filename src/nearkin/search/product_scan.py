"""The brute-force index for queries that lie far from all rows, under a Euclidean embedding."""

from typing import cast

import numpy as np

from nearkin.kernels.cells import BLOCK_ROWS, LARGEST_COORDINATE
from nearkin.kernels.collector import Collector
from nearkin.kernels.formulas import Euclidean
from nearkin.kernels.product_scan import ProductQueries, scan_products
from nearkin.kernels.rulers import EmbeddedRuler
from nearkin.metrics import Metric, Points, count
from nearkin.metrics.embedding import Embedding, narrowed, typical_frame
from nearkin.metrics.linear import LinearMap
from nearkin.search.index import Scan, collecting_cost
from nearkin.search.placement import Placement
from nearkin.search.workload import Workload
from nearkin.threads import spans

_MOST_COLUMNS = 100_000  # for the allowance on float64 sums
_FEWEST_QUERIES = 4  # in a batch, to pay for the rest of a strip
_SAMPLE, _PIECE_VALUES = 7, 1 << 18


class ProductScan(Scan):
    efficient_batch = 256

    def __init__(self, points: Points, metric: Metric, n_jobs: int | None = None) -> None:
        super().__init__(points, metric)
        embedding = metric.embedding()
        assert embedding is not None
        self._placement = Placement(embedding, points, n_jobs)
        self._origin, self._scale = typical_frame(self._placement.sample(_SAMPLE))

    def collect(self, queries: Points, collector: Collector) -> int:
        if count(queries) < _FEWEST_QUERIES:
            return super().collect(queries, collector)
        ruler = cast(EmbeddedRuler, self.metric.ruler(queries, self.points))
        batch, measured = self._batch(queries), 0
        for rows in spans(self.size, max(_PIECE_VALUES // self._placement.columns, 4 * BLOCK_ROWS)):
            coordinates, errors = self._placement[rows]
            measured += scan_products(
                ruler, batch, coordinates, errors.max(), rows.start, collector
            )
        return measured

    def query_cost(self, k: int) -> float:
        return _query_cost(self.size, self._placement.columns, k)

    def _batch(self, queries: Points) -> ProductQueries:
        placed, errors = self._placement.embedding.place(queries)
        in_frame, _ = narrowed(placed, self._origin, self._scale)
        squares = np.einsum("ij,ij->i", in_frame, in_frame, dtype=np.float64)
        own, strips = np.sqrt(squares), LinearMap(in_frame.T).strips
        padded = strips.shape[0] * strips.shape[2]
        sizes = np.zeros(padded, np.float32)
        sizes[: len(own)] = own
        with np.errstate(over="ignore"):
            errors = np.minimum(errors * self._scale, LARGEST_COORDINATE**2) + own * 2.0**-23
        return ProductQueries(
            self._origin,
            self._scale,
            strips,
            squares,
            errors,
            sizes,
            limits=np.full(padded, -np.inf, np.float32),
            block=np.empty((BLOCK_ROWS, placed.shape[1]), np.float32),
            block_sizes=np.empty(BLOCK_ROWS),
            products=np.empty((BLOCK_ROWS, padded), np.float32),
        )


def suits(embedding: Embedding, workload: Workload, asked: Points | None) -> bool:
    return (
        isinstance(embedding.norm, Euclidean)
        and workload.blur > 0
        and workload.columns <= _MOST_COLUMNS
        and (asked is None or count(asked) >= _FEWEST_QUERIES)
    )


def scan_cost(workload: Workload) -> float:
    """Nanoseconds to answer the queries. A few cost as much as a whole strip of them."""
    return (workload.queries + 32) * _query_cost(workload.rows, workload.columns, workload.k)


def _query_cost(rows: int, columns: int, k: int) -> float:
    return rows * (0.3 + columns / 40) + collecting_cost(k, rows) * (2 + columns / 100)
