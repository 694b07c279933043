"""The scans for sparse rows and for sparse graphs of precomputed distances."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nearkin.arrays import Array, Floats, aligned, frozen
from nearkin.kernels import formulas
from nearkin.kernels.collector import Collector
from nearkin.kernels.lookups import GraphRuler, scan_graph
from nearkin.kernels.postings import (
    BOUNDED,
    EXACT,
    STRIDE,
    Postings,
    PostingScan,
    add_keys,
    count_columns,
    invert,
    scan_postings,
)
from nearkin.kernels.sparse import SparseRows
from nearkin.metrics import Metric
from nearkin.metrics.sparse import SparseMetric, as_rows, row_sizes
from nearkin.search.index import Index, Scan, collecting_cost

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_COMMON = 0.18  # the share of the rows above which a column is stored in full


class PartlyInvertedScan(Index):
    """For a few queries: only the columns that they have are inverted, anew for each batch."""

    algorithm = "brute"
    efficient_batch = 32
    metric: SparseMetric

    @staticmethod
    def suits(metric: Metric) -> bool:
        return (
            isinstance(metric, SparseMetric)
            and isinstance(metric.formula, EXACT + BOUNDED)
            and metric.formula.weights is None
        )

    def __init__(self, points: csr_array, metric: SparseMetric) -> None:
        super().__init__(points, metric)
        self._squared = not isinstance(metric.formula, formulas.Manhattan)
        # Hashed features may have far more columns than values; only those in use get a list.
        is_wide = metric.columns > 64 * len(points.data) + 1024
        self._in_use = np.unique(np.append(points.indices, metric.columns)) if is_wide else None
        self._rows, sizes = self._listed(points)
        self._sizes = np.append(sizes, np.full(-self.size % STRIDE, np.nan))
        lists = metric.columns if self._in_use is None else len(self._in_use)
        self._lengths = np.zeros(lists, np.int64)
        count_columns(self._rows.columns, self._lengths)
        self._pair_cost = metric.cost(points)

    def collect(self, queries: csr_array, collector: Collector) -> int:
        exact, heap = isinstance(self.metric.formula, EXACT), np.empty(collector.k + 1)
        return scan_postings(self._scan(queries), exact, self._squared, heap, collector)

    def add_distances(self, queries: csr_array, weight: float, totals: Floats) -> None:
        """Under an `EXACT` formula, add each weighted distance to (queries, rows and padding)."""
        add_keys(self._scan(queries), weight, totals)

    def query_cost(self, k: int) -> float:
        bounding = self._postings_per_query + self.size
        return bounding + k * self._pair_cost + collecting_cost(k, self.size)

    @cached_property
    def _postings_per_query(self) -> float:
        return float(np.square(np.minimum(self._lengths, _COMMON * self.size)).sum()) / self.size

    def _scan(self, queries: csr_array) -> PostingScan:
        own, sizes = self._listed(queries)
        return PostingScan(
            self.metric.ruler(queries, self.points),
            self._postings_for(own.columns),
            own,
            sizes,
            overlaps=aligned(self._sizes.shape, np.float64, zeroed=True),
            keys=aligned(self._sizes.shape, np.float64),
        )

    def _postings_for(self, columns: Array) -> Postings:
        lengths = np.zeros_like(self._lengths)
        lengths[columns] = self._lengths[columns]
        return self._inverted(lengths)

    def _inverted(self, lengths: Array) -> Postings:
        """With the lists whose `lengths` are not 0."""
        starts = np.zeros(len(lengths) + 1, np.int64)
        np.where(lengths > _COMMON * self.size, len(self._sizes), lengths).cumsum(out=starts[1:])
        rows, values = np.empty(starts[-1], np.uint32), np.zeros(starts[-1])
        postings = Postings(starts, rows, values, self._sizes)
        invert(self._rows, postings, starts.copy())
        return postings

    def _listed(self, matrix: csr_array) -> tuple[SparseRows, Floats]:
        """The rows as the lists hold them, and their sizes."""
        rows = as_rows(matrix)
        if self._in_use is not None:  # the last list is empty, for columns that no row has
            places = np.searchsorted(self._in_use, rows.columns)
            places[self._in_use[places] != rows.columns] = len(self._in_use) - 1
            rows = rows._replace(columns=frozen(places))
        if isinstance(self.metric.formula, formulas.Jaccard):
            rows = rows._replace(values=frozen((rows.values != 0).astype(np.float64)))
        return rows, row_sizes(rows, squared=self._squared)


class InvertedScan(PartlyInvertedScan):
    """All columns are inverted once."""

    def __init__(self, points: csr_array, metric: SparseMetric) -> None:
        super().__init__(points, metric)
        self._postings = self._inverted(self._lengths)

    def _postings_for(self, columns: Array) -> Postings:
        return self._postings


class GraphScan(Scan):
    """Precomputed distances, of which a sparse graph of queries holds only a few."""

    def collect(self, queries: csr_array, collector: Collector) -> int:
        ruler = self.metric.ruler(queries, self.points)
        if not isinstance(ruler, GraphRuler):
            return super().collect(queries, collector)
        scan_graph(ruler, collector)
        return len(queries.data)

    def query_cost(self, k: int) -> float:
        return collecting_cost(k, k)
