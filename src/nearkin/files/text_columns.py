"""The columns that stay text: as typed, less their outer spaces."""

from typing import cast

import polars as pl

from nearkin.files.formulas import unguard_formulas
from nearkin.files.limits import MAX_CELL_BYTES
from nearkin.files.table import Table

_SAMPLE_ROWS, _FEW_SPELLINGS, _LONG_COLUMN = 1000, 100, 50_000


def tidy_text(batch: Table, names: list[str]) -> dict[str, pl.Series]:
    """Those of the columns that may change, stripped and with null for an empty cell."""
    if batch.frame.height > _LONG_COLUMN and names:
        names = _maybe_untidy(batch.frame[names])
    if not names:
        return {}
    stripped = batch.frame[names].select(pl.all().str.strip_chars())
    text = pl.all()
    lengths = stripped.select(text.str.len_bytes())
    is_guarded = stripped.select(text.str.starts_with("'").any()).row(0)
    columns = {}
    for column, sizes, guarded in zip(stripped, lengths, is_guarded, strict=True):
        _check_cell_lengths(sizes, batch.rows)
        column = unguard_formulas(column) if guarded and batch.delimiter else column
        columns[column.name] = column.replace("", None) if sizes.min() == 0 else column
    return columns


def _maybe_untidy(frame: pl.DataFrame) -> list[str]:
    """A long column of a few categories is quicker to check by its spellings than to strip."""
    counts = frame.head(_SAMPLE_ROWS).select(pl.all().n_unique())
    few = [count.name for count in counts if count.item() <= _FEW_SPELLINGS]
    spellings = pl.selectors.by_name(few).as_expr().unique()
    is_odd = spellings.str.contains(r"^[\s']|\s$|^$") | (spellings.str.len_bytes() > MAX_CELL_BYTES)
    tidy = {found.name for found in frame.select(is_odd.any()) if not found.item()}
    return [name for name in frame.columns if name not in tidy]


def exact_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        return column
    if column.dtype.is_float():
        # pandas stores whole-number labels as floats once one is missing.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def _check_cell_lengths(sizes: pl.Series, rows: pl.Series) -> None:
    if cast(int, sizes.max() or 0) > MAX_CELL_BYTES:
        raise ValueError(
            f"row {rows[sizes.arg_max() or 0]}, column {sizes.name!r}: the cell is over the limit "
            f"of {MAX_CELL_BYTES:,} bytes"
        )
