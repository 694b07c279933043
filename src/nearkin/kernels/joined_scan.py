"""A scan under a joined metric, which bounds the sum of its parts for a panel of rows at once.

The bound counts the codes that differ, in 16-bit lanes, and adds the distances of prose, which come
worked out. Where enough rows pass that, it adds the dense columns too. The ruler measures the rest.
"""

from typing import Any, NamedTuple

from nearkin.arrays import Array, Floats
from nearkin.kernels.collector import Collector, catch_up, offer, radius
from nearkin.kernels.columns import PANEL_ROWS, against_panel
from nearkin.kernels.compile import inline, kernel
from nearkin.kernels.formulas import SMALLEST_SAFE_KEY, Formula
from nearkin.kernels.lanes import F64, I16, Code, Lanes, Variable, generated, lowest_bit, minimum
from nearkin.kernels.rulers import measure

MOST_UNITS = 2**15 - 1
_CACHED_BYTES = 100_000


class JoinedPanels(NamedTuple):
    """The rows, and what each part adds to the distance raised to `power`."""

    rows: int
    power: float
    codes: Array  # (panels, columns, PANEL_ROWS) int16
    units: Array  # (columns,) int16: what a mismatch adds, rounded down; at most MOST_UNITS in all
    unit: float
    formula: Formula  # its key is what the vectors add
    vectors: Floats  # (panels, columns, PANEL_ROWS)
    fewest_for_vectors: int  # fewer rows of a panel are sooner measured one by one


class JoinedQueries(NamedTuple):
    codes: Array
    vectors: Floats
    first: int  # the number of the first of these for the ruler and the collector
    prose: Floats  # (queries, panels * PANEL_ROWS): what it adds; no rows if there is none


@generated(int)
def _sift(code: Code, panels: Any, queries: Any, query: Lanes, panel: Lanes, most: Lanes) -> Lanes:
    """A bit for each row of the panel, clear only if its parts add up to more than `most`."""
    columns, units = panels.codes.shape[1], Variable(code.constant(I16, 0, PANEL_ROWS))
    with code.loop(0, columns) as column:
        codes = panels.codes.load((panel * columns + column) * PANEL_ROWS, PANEL_ROWS)
        same = codes.equals(queries.codes.load(query * columns + column))
        units.set(units.get() + same.choose(0, panels.units.load(column)))
    most_units = minimum(most / panels.unit, MOST_UNITS).to(I16)
    passed = Variable((units.get() <= most_units).mask_bits())

    def read_vectors(column: Lanes) -> Lanes:
        place = (panel * panels.vectors.shape[1] + column) * PANEL_ROWS
        values: Lanes = panels.vectors.load(place, PANEL_ROWS)
        return values

    with code.when(passed.get() > 0):
        total = Variable(units.get().to(F64) * panels.unit)
        with code.when(queries.prose.shape[0] > 0):
            place = query * queries.prose.shape[1] + panel * PANEL_ROWS
            total.set(total.get() + queries.prose.load(place, PANEL_ROWS))
            passed.set(total.get().bits_at_most(most))
        with code.when(passed.get().apply("ctpop") >= panels.fewest_for_vectors):
            vectors = against_panel(queries.vectors, query, read_vectors, panels.formula.weights)
            passed.set((total.get() + panels.formula.key(vectors)).bits_at_most(most))
    return passed.get()


@inline
def _most(panels: JoinedPanels, collector: Collector, query: int) -> float:
    """The bound adds in another order than the ruler, so its last bits may differ."""
    most: float = (radius(collector, query) * (1 + 1e-9)) ** panels.power * (1 + 1e-9)
    return most + SMALLEST_SAFE_KEY


@kernel
def scan_joined(
    ruler: Any, panels: JoinedPanels, queries: JoinedQueries, collector: Collector
) -> int:
    """All queries visit one block of panels while it is in the cache. Returns the rows measured."""
    count, measured = len(panels.codes), 0
    row_bytes = 2 * panels.codes.shape[1] + 8 * panels.vectors.shape[1] + 8
    block = 4 + _CACHED_BYTES // (row_bytes * PANEL_ROWS)
    for start in range(0, count, block):
        for own in range(len(queries.codes)):
            query = queries.first + own
            most = _most(panels, collector, query)
            for panel in range(start, min(start + block, count)):
                passed, before = _sift(panels, queries, own, panel, most), radius(collector, query)
                while passed:
                    row, passed = panel * PANEL_ROWS + lowest_bit(passed), passed & (passed - 1)
                    if row < panels.rows:
                        offer(collector, query, measure(ruler, query, row), row)
                        measured += 1
                        catch_up(collector, query)
                if radius(collector, query) < before:
                    most = _most(panels, collector, query)
    return measured
