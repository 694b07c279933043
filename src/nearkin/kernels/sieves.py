"""Sieves, which rule out some of a run of rows before a ruler measures the others one by one."""

from typing import Any, NamedTuple, Protocol

from nearkin.arrays import Array, Floats
from nearkin.kernels.columns import PANEL_ROWS, against_panel
from nearkin.kernels.compile import operation
from nearkin.kernels.formulas import Formula
from nearkin.kernels.lanes import Code, Lanes, generated


class Sieve(Protocol):
    def sift(self, query: int, first: int, limit: float) -> int:
        """A bit for each of `PANEL_ROWS` rows from `first` on, clear only if it is past `limit`."""


@operation
def sift(sieve: Sieve, query: int, first: int, limit: float) -> int:
    return sieve.sift(query, first, limit)


class OpenSieve(NamedTuple):
    """Lets every row through."""

    bits: int = (1 << PANEL_ROWS) - 1

    def sift(self, query: int, first: int, limit: float) -> int:
        return self.bits


@generated(int)
def _sift_columns(code: Code, sieve: Any, query: Lanes, first: Lanes, limit: Lanes) -> Lanes:
    formula: Formula = sieve.formula

    def read_column(column: Lanes) -> Lanes:
        values: Lanes = sieve.columns.load(column * sieve.columns.shape[1] + first, PANEL_ROWS)
        return values

    keys = formula.key(against_panel(sieve.queries, query, read_column, formula.weights))
    return (~(keys > formula.key_limit(limit))).mask_bits()


class ColumnSieve(NamedTuple):
    """A formula with one row in each vector lane, which on short rows is many times faster."""

    formula: Formula
    queries: Floats
    columns: Array  # (columns, rows + PANEL_ROWS)

    def sift(self, query: int, first: int, limit: float) -> int:
        bits: int = _sift_columns(self, query, first, limit)
        return bits
