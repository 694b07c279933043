"""Originals and points of every kind as records of plain arrays, which can stay mapped."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.arrays import Array, Ints
from nearkin.metrics import Parts, Strings
from nearkin.threads import check_polars_threads

if TYPE_CHECKING:
    import polars as pl
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class SparseRows:
    values: Array
    columns: Ints
    starts: Ints
    width: int

    def opened(self) -> csr_array:
        from scipy.sparse import csr_array

        if self.values.dtype != np.float64:
            raise ValueError("a sparse matrix has arrays of the wrong type")
        if (self.starts[:-1] > self.starts[1:]).any():
            raise ValueError("a sparse matrix has rows that overlap")
        shape = len(self.starts) - 1, self.width
        matrix = csr_array((self.values, self.columns, self.starts), shape=shape)
        matrix.check_format(full_check=True)
        if not matrix.has_canonical_format:
            raise ValueError("a sparse matrix has columns out of order")
        return matrix


@dataclass(frozen=True, eq=False)
class Letters:
    letters: Array
    starts: Ints

    def opened(self) -> Strings:
        letters, starts = self.letters, self.starts
        if not (
            letters.dtype == np.uint32
            and starts.dtype == np.int64
            and letters.ndim == starts.ndim == 1
            and (starts[0], starts[-1]) == (0, len(letters))
            and (starts[:-1] <= starts[1:]).all()
            and letters.max(initial=0) <= sys.maxunicode
        ):
            raise ValueError("its strings are broken")
        return Strings(letters, starts)


@dataclass(frozen=True, eq=False)
class FrameColumn:
    """Numbers, flags and dates are stored as they are; anything else as places in `distinct`."""

    name: str
    values: Array
    blanks: Array
    distinct: list[Any] | None = None

    @classmethod
    def of(cls, cells: pl.Series) -> FrameColumn:
        import polars as pl

        dtype, blanks = cells.dtype, cells.is_null().arg_true().to_numpy()
        if dtype in (pl.Int128, pl.UInt128):
            cells = cells.cast(pl.String)
        elif (
            dtype.is_integer()
            or dtype.is_float()
            or dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Duration)
        ):
            filled = cells.to_physical().fill_null(strategy="zero").cast(dtype)
            return cls(cells.name, filled.to_numpy(), blanks)
        if dtype.is_nested() or dtype == pl.Null:
            return cls(cells.name, np.arange(len(cells)), blanks, cells.to_list())
        cells = cells.cast(pl.String) if dtype in (pl.Categorical, pl.Enum) else cells
        distinct = cells.unique(maintain_order=True)
        places = np.arange(len(distinct), dtype=np.min_scalar_type(len(distinct)))
        if len(distinct) < len(cells):
            places = cells.replace_strict(distinct, pl.Series(places)).to_numpy()
        return cls(cells.name, places, blanks, distinct.to_list())

    def opened(self) -> pl.Series:
        import polars as pl

        if self.values.ndim != 1 or self.values.dtype.kind not in "biufmM":
            raise ValueError(f"the column {self.name!r} is not a column")
        if self.distinct is not None:
            return pl.Series(self.name, self.distinct, strict=False).gather(self.values)
        cells = pl.Series(self.name, self.values)
        if not len(self.blanks):
            return cells
        present = np.ones(len(cells), bool)
        present[self.blanks] = False
        return pl.select(pl.when(pl.Series(present)).then(cells)).to_series()


@dataclass(frozen=True, eq=False)
class Frame:
    columns: tuple[FrameColumn, ...]

    def opened(self) -> pl.DataFrame:
        import polars as pl

        return pl.DataFrame({column.name: column.opened() for column in self.columns})


type Block = Array | SparseRows | Letters


def as_record(rows: Any) -> Any:
    if isinstance(rows, np.ndarray):
        return rows
    if isinstance(rows, Parts):
        return tuple(map(as_record, rows.blocks))
    if isinstance(rows, Strings):
        return Letters(rows.letters, rows.starts)
    if hasattr(rows, "indptr"):
        return SparseRows(rows.data, rows.indices, rows.indptr, rows.shape[1])
    check_polars_threads()
    return Frame(tuple(map(FrameColumn.of, rows)))


def opened(record: Block | tuple[Block, ...] | Frame) -> Any:
    if isinstance(record, tuple):
        return Parts(tuple(map(opened, record)))
    return record if isinstance(record, np.ndarray) else record.opened()
