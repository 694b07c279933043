"""The dense formulas on sparse rows, over just the columns where either row has a value."""

import operator
from dataclasses import dataclass
from typing import Any, NamedTuple

from nearkin.arrays import Array, Floats
from nearkin.kernels.columns import Combine, Terms
from nearkin.kernels.compile import kernel
from nearkin.kernels.formulas import Formula
from nearkin.kernels.lanes import F64, I64, Code, Lanes, Memory, Variable, generated, minimum
from nearkin.kernels.rulers import formula_reach


class SparseRows(NamedTuple):
    """A matrix in compressed rows, each with its columns in order and none twice."""

    starts: Array
    columns: Array
    values: Floats


@kernel
def add_up_rows(matrix: SparseRows, squared: bool, sizes: Floats) -> None:
    """In the order in which the ruler adds."""
    for row in range(len(sizes)):
        size = 0.0
        for value in matrix.values[matrix.starts[row] : matrix.starts[row + 1]]:
            size += value * value if squared else abs(value)
        sizes[row] = size


class _Cursor:
    """A walk along one sparse row."""

    def __init__(self, matrix: Any, row: Lanes) -> None:
        self._matrix, self._place = matrix, Variable(matrix.starts.load(row).to(I64))
        self._stop: Lanes = matrix.starts.load(row + 1).to(I64)

    def has_more(self) -> Lanes:
        return self._place.get() < self._stop

    def column(self) -> Lanes:
        column: Lanes = self._matrix.columns.load(self._place.get())
        return column.to(I64)

    def take(self) -> Lanes:
        value: Lanes = self._matrix.values.load(self._place.get())
        self._place.set(self._place.get() + 1)
        return value

    def take_unless_ahead(self, lag: Lanes) -> Lanes:
        """The next value, or 0 if the cursor's `lag` behind the other is negative."""
        place = self._place.get()
        value: Lanes = self._matrix.values.load(place)
        self._place.set(place + (lag >= 0).to(I64, unsigned=True))
        # LLVM would turn any plainer choice into a branch, which is wrong half of the time.
        one_or_zero = lag.code.constant(F64, 0.5).apply("copysign", lag.to(F64)) + 0.5
        return one_or_zero * value


@dataclass
class SparseColumns:
    """Stands in for `Columns`, under any formula whose terms are 0 where both values are."""

    code: Code
    ruler: Any
    query: Lanes
    row: Lanes
    weights: Memory | None
    striped: bool = False
    weigh: Combine = operator.mul

    @property
    def count(self) -> Lanes:
        width: Lanes = self.ruler.width
        return width.to(F64)

    def totals(self, terms: Terms, combine: Combine = operator.add, size: int = 1) -> list[Lanes]:
        code, zero = self.code, self.code.constant(F64, 0)
        totals = [Variable(zero) for _ in range(size)]
        own, other = _Cursor(self.ruler.queries, self.query), _Cursor(self.ruler.rows, self.row)

        def add(column: Lanes, a: Lanes, b: Lanes) -> None:
            for total, term in zip(totals, terms(a, b), strict=True):
                weighted = self.weigh(term, self.weights.load(column)) if self.weights else term
                total.set(combine(total.get(), weighted))

        with code.repeat(lambda: own.has_more() & other.has_more()):
            one, another = own.column(), other.column()
            a, b = own.take_unless_ahead(another - one), other.take_unless_ahead(one - another)
            add(minimum(one, another), a, b)
        with code.repeat(own.has_more):
            add(own.column(), own.take(), zero)
        with code.repeat(other.has_more):
            add(other.column(), zero, other.take())
        return [total.get() for total in totals]

    def total(self, term: Combine, combine: Combine = operator.add) -> Lanes:
        return self.totals(lambda a, b: [term(a, b)], combine)[0]


@generated(float)
def _sparse_distance(code: Code, ruler: Any, query: Lanes, row: Lanes) -> Lanes:
    columns = SparseColumns(code, ruler, query, row, ruler.formula.weights)
    distance: Lanes = ruler.formula.distance(columns)
    return distance


class SparseRuler(NamedTuple):
    formula: Formula
    queries: SparseRows
    rows: SparseRows
    width: int

    def measure(self, query: int, row: int) -> float:
        distance: float = _sparse_distance(self, query, row)
        return distance

    def reach(self, radius: float) -> float:
        bound: float = formula_reach(self.formula, radius, self.width)
        return bound
