"""Ways to run a formula over columns: for one pair, for a panel of rows, or against a box.

A formula asks for totals of terms and never learns which of these it runs on, so each distance
is written once. The order of additions depends on the number of columns alone. Up to
`SEQUENTIAL` columns it is left to right, and then a pair and a panel agree to the last bit.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from nearkin.kernels.lanes import F64, I64, Code, Lanes, Memory, Variable, maximum, minimum

SEQUENTIAL = 16
PANEL_ROWS = 32
_STRIPES = (16, 4)

type Terms = Callable[[Lanes, Lanes], Sequence[Lanes]]
type Combine = Callable[[Lanes, Lanes], Lanes]
type Reader = Callable[[Lanes, int], Lanes]


@dataclass
class Columns:
    """Two rows side by side. A reader takes a column and how many columns to read from it."""

    code: Code
    read_query: Reader
    read_row: Reader
    weights: Memory | None
    start: Lanes
    stop: Lanes
    rows: int = 1
    striped: bool = True
    weigh: Combine = operator.mul  # a term and its weight

    @property
    def count(self) -> Lanes:
        return (self.stop - self.start).to(F64)

    def totals(self, terms: Terms, combine: Combine = operator.add, size: int = 1) -> list[Lanes]:
        """Each of the `size` weighted terms, combined over all columns from 0."""
        code = self.code
        totals = [Variable(code.constant(F64, 0, self.rows)) for _ in range(size)]
        rest = Variable(self.start)
        if self.striped:
            with code.when(self.stop > SEQUENTIAL):
                for width in _STRIPES:
                    stripes = [Variable(code.constant(F64, 0, width)) for _ in totals]
                    with code.loop(rest.get(), self.stop & -width, width) as column:
                        self._add(stripes, terms, combine, column, width)
                    rest.set(self.stop & -width)
                    for total, stripe in zip(totals, stripes, strict=True):
                        total.set(combine(total.get(), stripe.get().reduce(combine)))
        with code.loop(rest.get(), self.stop) as column:
            self._add(totals, terms, combine, column, 1)
        return [total.get() for total in totals]

    def total(self, term: Combine, combine: Combine = operator.add) -> Lanes:
        return self.totals(lambda a, b: [term(a, b)], combine)[0]

    def _add(
        self, totals: list[Variable], terms: Terms, combine: Combine, column: Lanes, width: int
    ) -> None:
        a, b = self.code.alike(self.read_query(column, width), self.read_row(column, width))
        for total, term in zip(totals, terms(a, b), strict=True):
            weighted = self.weigh(term, self.weights.load(column, width)) if self.weights else term
            total.set(combine(total.get(), weighted))


def row_reader(matrix: Memory, row: Lanes) -> Reader:
    first = row * matrix.shape[-1]
    return lambda column, width: matrix.load(first + column, width).to(F64)


def against(queries: Memory, query: Lanes, read_row: Reader, weights: Memory | None) -> Columns:
    """All columns of one query, beside those of another row."""
    code = queries.code
    first, last = code.constant(I64, 0), queries.shape[1]
    return Columns(code, row_reader(queries, query), read_row, weights, first, last)


def against_panel(
    queries: Memory, query: Lanes, read_column: Callable[[Lanes], Lanes], weights: Memory | None
) -> Columns:
    """All columns of one query, beside those of `PANEL_ROWS` rows, one row in each lane."""
    pair = against(queries, query, lambda column, _: read_column(column).to(F64), weights)
    return replace(pair, rows=PANEL_ROWS, striped=False)


def nearest_in_box(queries: Memory, query: Lanes, boxes: Memory, box: Lanes) -> Reader:
    """The point of a box that is nearest to a query. `boxes` is (count, 2, columns)."""
    own = row_reader(queries, query)
    low, high = row_reader(boxes, 2 * box), row_reader(boxes, 2 * box + 1)
    return lambda *place: minimum(maximum(own(*place), low(*place)), high(*place))
