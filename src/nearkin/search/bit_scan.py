"""The scan for metrics that see a row as a set."""

import numpy as np

from nearkin.arrays import Array, frozen
from nearkin.kernels import formulas
from nearkin.kernels.bits import PANEL, Sets, SetScan, pack, scan_sets
from nearkin.kernels.collector import Collector
from nearkin.metrics import Metric, Points
from nearkin.metrics.vectors import FormulaMetric
from nearkin.search.index import Scan, collecting_cost


class BitScan(Scan):
    """Rows packed as bits. Hamming also sees the values, so it can use these only on 0s and 1s."""

    metric: FormulaMetric

    @staticmethod
    def suits(points: Points, metric: Metric) -> bool:
        if not isinstance(metric, FormulaMetric) or metric.formula.weights is not None:
            return False
        if isinstance(metric.formula, formulas.Hamming):
            sample = np.asarray(points)[:PANEL]
            return bool(((sample == 0) | (sample == 1)).all())
        return isinstance(metric.formula, formulas.Jaccard)

    def __init__(self, points: Array, metric: FormulaMetric) -> None:
        super().__init__(points, metric)
        self._sets = self._as_sets(points)

    def collect(self, queries: Array, collector: Collector) -> int:  # type: ignore[override]
        own = self._sets and self._as_sets(queries)
        if not (own and self._sets):
            return super().collect(queries, collector)
        columns = float(self.metric.columns)
        scan_sets(
            SetScan(self.metric.formula, columns, own, self._sets, np.empty(PANEL)), collector
        )
        return self.size * len(queries)

    def query_cost(self, k: int) -> float:
        if not self._sets:
            return super().query_cost(k)
        pair_cost: float = 0.7 + self.metric.columns / 250
        return self.size * pair_cost + collecting_cost(k, self.size)

    def _as_sets(self, vectors: Array) -> Sets | None:
        panels, words = -(-len(vectors) // PANEL), -(-vectors.shape[1] // 64)
        sets = Sets(
            np.zeros((panels, words, PANEL), np.int64), np.zeros(panels * PANEL), len(vectors)
        )
        is_binary = pack(frozen(vectors), sets)
        return sets if is_binary or isinstance(self.metric.formula, formulas.Jaccard) else None
