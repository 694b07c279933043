"""A ruler measures from a query to a training row, both given by number.

It is a named tuple that holds the data and whatever scratch space it needs. Indexes know
nothing else about a metric, so one walk serves vectors, strings and the user's own objects.
Every distance that reaches a caller has the bits that `measure` gives.
"""

import math
from typing import Any, NamedTuple, Protocol

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.columns import against, row_reader
from nearkin.kernels.compile import inline, kernel, operation
from nearkin.kernels.formulas import SMALLEST_SAFE_KEY, Formula
from nearkin.kernels.lanes import F64, Code, Lanes, Memory, generated


class Ruler(Protocol):
    def measure(self, query: int, row: int) -> float: ...


class EmbeddedRuler(Ruler, Protocol):
    """The ruler of a metric that has an embedding, which the kd-tree and the screen need."""

    def reach(self, radius: float) -> float:
        """How far apart two rows within `radius` can lie in the embedding."""

    def prefetch(self, row: int) -> None:
        """Start to read a row that will soon be measured."""


@operation
def measure(ruler: Ruler, query: int, row: int) -> float:
    return ruler.measure(query, row)


@operation
def reach(ruler: EmbeddedRuler, radius: float) -> float:
    return ruler.reach(radius)


@operation
def prefetch(ruler: EmbeddedRuler, row: int) -> None:
    ruler.prefetch(row)


@kernel
def measure_pairs(ruler: Ruler, queries: Ints, rows: Ints, distances: Floats) -> None:
    for pair in range(len(distances)):
        distances[pair] = measure(ruler, queries[pair], rows[pair])


@generated(float)
def _formula_distance(code: Code, ruler: Any, query: Lanes, row: Lanes) -> Lanes:
    formula: Formula = ruler.formula
    columns = against(ruler.queries, query, row_reader(ruler.rows, row), formula.weights)
    return formula.distance(columns)


@generated(float)
def formula_reach(code: Code, formula: Formula, radius: Lanes, columns: Lanes) -> Lanes:
    return formula.reach(radius, columns.to(F64))


@generated(None)
def _prefetch_row(code: Code, rows: Memory, row: Lanes) -> None:
    rows.prefetch_row(row)


class FormulaRuler(NamedTuple):
    formula: Formula
    queries: Floats
    rows: Array

    def measure(self, query: int, row: int) -> float:
        distance: float = _formula_distance(self, query, row)
        return distance

    def reach(self, radius: float) -> float:
        bound: float = formula_reach(self.formula, radius, self.rows.shape[1])
        return bound

    def prefetch(self, row: int) -> None:
        _prefetch_row(self.rows, row)


@generated(float)
def _weighted_gaps(code: Code, ruler: Any, query: Lanes, row: Lanes, line: Lanes) -> Lanes:
    """One line of the matrix times the difference of the two rows."""
    columns = against(ruler.queries, query, row_reader(ruler.rows, row), None)
    own, weight = columns.read_query, row_reader(ruler.inverse_covariance, line)
    other = columns.read_row
    columns.read_query, columns.read_row = (lambda *place: own(*place) - other(*place)), weight
    return columns.total(lambda gap, weight: gap * weight)


class MahalanobisRuler(NamedTuple):
    inverse_covariance: Floats
    queries: Floats
    rows: Array

    def measure(self, query: int, row: int) -> float:
        total = 0.0
        for column in range(self.rows.shape[1]):
            gap = self.queries[query, column] - self.rows[row, column]
            total += gap * _weighted_gaps(self, query, row, column)
        # Terms that overflow with opposite signs leave NaN.
        return math.inf if math.isnan(total) else math.sqrt(max(total, 0.0))

    def reach(self, radius: float) -> float:
        return radius

    def prefetch(self, row: int) -> None:
        _prefetch_row(self.rows, row)


class HaversineRuler(NamedTuple):
    """The angle between two (latitude, longitude) points, all in radians."""

    queries: Floats
    rows: Array

    def measure(self, query: int, row: int) -> float:
        latitude, other_latitude = self.queries[query, 0], self.rows[row, 0] * 1.0
        north = math.sin((latitude - other_latitude) / 2)
        east = math.sin((self.queries[query, 1] - self.rows[row, 1]) / 2)
        haversine = north * north + math.cos(latitude) * math.cos(other_latitude) * east * east
        return 2 * math.asin(math.sqrt(min(max(haversine, 0.0), 1.0)))

    def reach(self, radius: float) -> float:
        return 2 * math.sin(min(radius, math.pi) / 2)

    def prefetch(self, row: int) -> None:
        _prefetch_row(self.rows, row)


@inline
def _raise(value: float, power: float) -> float:
    if power == 1:
        return value
    if power == 2:
        return value * value
    return math.sqrt(value) if power == 0.5 else math.pow(value, power)


class PoweredRuler(NamedTuple):
    """weight * distance ** power."""

    inner: Any
    weight: float
    power: float

    def measure(self, query: int, row: int) -> float:
        return self.weight * _raise(measure(self.inner, query, row), self.power)

    def reach(self, radius: float) -> float:
        # A small distance may have underflowed to 0 when it was raised.
        raised = (radius + SMALLEST_SAFE_KEY) / self.weight + SMALLEST_SAFE_KEY
        return reach(self.inner, _raise(raised, 1 / self.power))

    def prefetch(self, row: int) -> None:
        prefetch(self.inner, row)


class SummedRuler(NamedTuple):
    """The sum of two distances. It is at least the first, whose embedding it therefore shares."""

    first: Any
    second: Any

    def measure(self, query: int, row: int) -> float:
        return measure(self.first, query, row) + measure(self.second, query, row)

    def reach(self, radius: float) -> float:
        return reach(self.first, radius)

    def prefetch(self, row: int) -> None:
        prefetch(self.first, row)
