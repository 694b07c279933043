"""The scan for tables whose distance is mostly codes, leaves or prose, which no embedding sees."""

import numpy as np

from nearkin.arrays import Array, Floats, aligned, frozen
from nearkin.kernels import formulas
from nearkin.kernels.collector import Collector
from nearkin.kernels.columns import PANEL_ROWS
from nearkin.kernels.joined_scan import MOST_UNITS, JoinedPanels, JoinedQueries, scan_joined
from nearkin.metrics import Joined, Metric, Parts, Points, take
from nearkin.metrics.embedding import scattered
from nearkin.metrics.sparse import SparseMetric
from nearkin.metrics.vectors import FormulaMetric, Minkowski
from nearkin.search.index import Index, collecting_cost
from nearkin.search.sparse_scans import InvertedScan
from nearkin.threads import spans

_PROBES, _FEWEST_PROBED, _PROBED_SHARE = 8, 128, 100
_MOST_PROSE_PAIRS = 1 << 18  # whose distances are held at once
# In nanoseconds for each row: a column of codes, a dense column, and a text.
_CODE_COST, _VECTOR_COST, _PROSE_COST = 0.02, 0.1, 5.0


class JoinedScan(Index):
    """Codes and dense columns in panels, and an inverted index for each column of prose."""

    algorithm = "brute"
    efficient_batch = 32

    @staticmethod
    def suits(points: Points, metric: Metric) -> bool:
        """Whether this beats an index of the first part, which rules rows out by that alone."""
        if not (isinstance(points, Parts) and isinstance(metric, Joined)):
            return False
        if not (_places(metric, formulas.Hamming) or _places(metric, formulas.Cosine)):
            return False
        if metric.embedding() is None:
            return True
        return _share_left_by_first(points, metric) * metric.cost(points) > _row_cost(metric)

    def __init__(self, points: Parts, metric: Joined) -> None:
        super().__init__(points, metric)
        self._coded, self._pair_cost = _places(metric, formulas.Hamming), metric.cost(points)
        self._prose = {
            place: InvertedScan(points.blocks[place], metric.metrics[place])  # type: ignore[arg-type]
            for place in _places(metric, formulas.Cosine)
        }
        self._weights, self._row_cost, first = metric.weights, _row_cost(metric), _dense(metric)
        self._has_vectors = first is not None
        mismatches = np.concatenate([[], *(_mismatches(metric, place) for place in self._coded)])
        unit = (mismatches.sum() or 1) / MOST_UNITS
        codes, vectors = self._split(points)
        self._panels = JoinedPanels(
            self.size,
            metric.p,
            _in_panels(codes),
            (mismatches / unit).astype(np.int16),
            float(unit),
            first.formula if first else formulas.Manhattan(),
            _in_panels(vectors),
            1 + int(PANEL_ROWS * vectors.shape[1] * _VECTOR_COST / self._pair_cost),
        )

    def collect(self, queries: Parts, collector: Collector) -> int:  # type: ignore[override]
        ruler, (codes, vectors) = self.metric.ruler(queries, self.points), self._split(queries)
        measured, at_once = 0, _MOST_PROSE_PAIRS // self.size if self._prose else len(queries)
        for span in spans(len(queries), at_once):
            own = codes[span], vectors[span], span.start, self._prose_terms(queries, span)
            measured += scan_joined(ruler, self._panels, JoinedQueries(*own), collector)
        return measured

    def query_cost(self, k: int) -> float:
        # A row is measured for each that is collected, at several times the cost.
        return self.size * self._row_cost + 3 * collecting_cost(k, self.size)

    def _split(self, points: Parts) -> tuple[Array, Floats]:
        """Codes that wrap around to the same 16 bits only weaken the bound."""
        none = np.empty((len(points), 0), np.int16)
        codes = [np.asarray(points.blocks[place]).astype(np.int32) for place in self._coded]
        vectors = np.asarray(points.blocks[0] if self._has_vectors else none, np.float64)
        return np.hstack([none, *codes], dtype=np.int16), frozen(vectors)

    def _prose_terms(self, queries: Parts, span: slice) -> Floats:
        rows = span.stop - span.start if self._prose else 0
        terms = np.zeros((rows, len(self._panels.codes) * PANEL_ROWS))
        for place, index in self._prose.items():
            index.add_distances(take(queries.blocks[place], span), self._weights[place], terms)
        return terms


def _places(metric: Joined, formula: type[formulas.Formula]) -> list[int]:
    """The parts that are codes under Hamming's formula, or sparse rows under cosine."""
    kind = FormulaMetric if formula is formulas.Hamming else SparseMetric
    return [
        place
        for place, (part, power) in enumerate(zip(metric.metrics, metric.powers, strict=True))
        if isinstance(part, kind) and type(part.formula) is formula and power == 1
    ]


def _dense(metric: Joined) -> Minkowski | None:
    """The first part, if its formula's key is just what it adds."""
    first = metric.metrics[0]
    adds_its_key = metric.weights[0] == 1 and metric.powers[0] == first.power
    return first if isinstance(first, Minkowski) and adds_its_key else None


def _mismatches(metric: Joined, place: int) -> Floats:
    """What each column of a part adds where it differs."""
    part = metric.metrics[place]
    assert isinstance(part, FormulaMetric)
    weights: Floats = part.params.get("w", np.ones(part.columns))
    return metric.weights[place] / float(weights.sum()) * weights


def _row_cost(metric: Joined) -> float:
    codes = sum(len(_mismatches(metric, place)) for place in _places(metric, formulas.Hamming))
    dense, texts = _dense(metric), len(_places(metric, formulas.Cosine))
    columns = dense.columns if dense else 0
    return 0.2 + _CODE_COST * codes + _VECTOR_COST * columns + _PROSE_COST * texts


def _share_left_by_first(points: Parts, metric: Joined) -> float:
    """Of a sample, the rows whose first part alone is nearer to a probe than its nearest row."""
    sample = scattered(len(points), _PROBES + max(_FEWEST_PROBED, len(points) // _PROBED_SHARE))
    probes, rows = sample[:_PROBES], sample[_PROBES:]
    pairs = probes.repeat(len(rows)), np.tile(rows, len(probes))
    radii = metric.between(points, points, pairs).reshape(len(probes), -1)
    first = metric.metrics[0].between(points.blocks[0], points.blocks[0], pairs)
    terms = metric.weights[0] * first.reshape(radii.shape) ** metric.powers[0]
    left = terms < radii.min(axis=1, keepdims=True, initial=np.inf) ** metric.p
    return float(left.sum() - len(probes)) / max(1, left.size)  # less the nearest rows themselves


def _in_panels(matrix: Array) -> Array:
    rows, columns = matrix.shape
    panels = aligned((-(-rows // PANEL_ROWS), columns, PANEL_ROWS), matrix.dtype.type, zeroed=True)
    numbers = np.arange(rows)
    panels[numbers // PANEL_ROWS, :, numbers % PANEL_ROWS] = matrix
    return panels
