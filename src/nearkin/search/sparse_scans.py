"""The scans for sparse rows and for sparse graphs of precomputed distances."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from nearkin.arrays import Floats, Ints, aligned, frozen
from nearkin.kernels import formulas
from nearkin.kernels.collector import Collector
from nearkin.kernels.lookups import GraphRuler, scan_graph
from nearkin.kernels.postings import STRIDE, Postings, Probes, invert, scan_postings
from nearkin.metrics import Metric
from nearkin.metrics.sparse import SparseMetric, row_totals
from nearkin.search.index import Index, Scan, collecting_cost

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_OVERLAPPING = formulas.Cosine, formulas.Euclidean, formulas.SquaredEuclidean, formulas.Manhattan
_COMMON = 0.25  # the share of the rows above which a column is stored in full


class InvertedScan(Index):
    """An inverted index. Cosine is Euclid on rows of length 1."""

    algorithm = "brute"
    efficient_batch = 32
    metric: SparseMetric

    @staticmethod
    def suits(metric: Metric) -> bool:
        return (
            isinstance(metric, SparseMetric)
            and type(metric.formula) in _OVERLAPPING
            and metric.formula.weights is None
        )

    def __init__(self, points: csr_array, metric: SparseMetric) -> None:
        super().__init__(points, metric)
        self._squared = not isinstance(metric.formula, formulas.Manhattan)
        self._cosine = isinstance(metric.formula, formulas.Cosine)
        self._has_negatives = points.data.min(initial=0) < 0
        # Hashed features may have far more columns than values; only those in use get a list.
        is_wide = metric.columns > 64 * len(points.data) + 1024
        self._in_use = np.unique(np.append(points.indices, metric.columns)) if is_wide else None
        self._postings = self._inverted(points)
        lengths = np.minimum(np.diff(self._postings.starts), _COMMON * self.size)
        self._postings_per_query = float(np.square(lengths).sum()) / self.size
        self._pair_cost = metric.cost(points)

    def collect(self, queries: csr_array, collector: Collector) -> int:
        scratch = (
            aligned(self._postings.sizes.shape, np.float64),
            np.empty_like(collector.heaps[:1]),
        )
        probes = Probes(self._lists_of(queries), *self._scaled(queries), *scratch)
        # Without signs to cancel, no overlap means a right angle, and such ties can be massive.
        at_right_angles = self._cosine and not (self._has_negatives or (queries.data < 0).any())
        ruler, unshared = self.metric.ruler(queries, self.points), 1.0 if at_right_angles else -1.0
        return scan_postings(ruler, self._postings, probes, self._squared, unshared, collector)

    def query_cost(self, k: int) -> float:
        bounding = self._postings_per_query + self.size
        return bounding + k * self._pair_cost + collecting_cost(k, self.size)

    def _inverted(self, points: csr_array) -> Postings:
        lists, (values, sizes) = self._lists_of(points), self._scaled(points)
        sizes = np.append(sizes, np.full(-self.size % STRIDE, np.nan))
        needed = self.metric.columns if self._in_use is None else len(self._in_use)
        lengths = np.bincount(lists, minlength=needed)
        lengths[lengths > _COMMON * self.size] = len(sizes)
        starts = np.append(0, np.cumsum(lengths))
        postings = Postings(starts, np.empty(starts[-1], np.uint32), np.zeros(starts[-1]), sizes)
        invert(frozen(points.indptr), lists, values, postings, starts.copy())
        return postings

    def _lists_of(self, matrix: csr_array) -> Ints:
        """For each value, the list of its column; an empty one if no training row has that."""
        columns: Ints = matrix.indices.astype(np.int64)
        if self._in_use is None:
            return columns
        places = np.searchsorted(self._in_use, columns)
        return np.where(self._in_use[places] == columns, places, len(self._in_use) - 1)

    def _scaled(self, matrix: csr_array) -> tuple[Floats, Floats]:
        """The values, and each row's size less what rounding could add to a bound.

        A sum of n terms errs by at most n * 2**-53 of their magnitudes. The sizes, the overlap and
        the ruler's own sum together have magnitudes of at most four times the two sizes.
        """
        values = matrix.data
        sizes = row_totals(matrix, np.square(values) if self._squared else np.abs(values))
        if self._cosine:
            values = values / np.repeat(np.sqrt(sizes), np.diff(matrix.indptr))
            sizes.fill(1)
        return frozen(values), sizes * (1 - (self.metric.columns + 8) * 2.0**-50)


class GraphScan(Scan):
    """Precomputed distances, of which a sparse graph of queries holds only a few."""

    def collect(self, queries: csr_array, collector: Collector) -> int:
        ruler = self.metric.ruler(queries, self.points)
        if not isinstance(ruler, GraphRuler):
            return super().collect(queries, collector)
        scan_graph(ruler, self.size, collector)
        return len(queries.data)

    def query_cost(self, k: int) -> float:
        return collecting_cost(k, k)
