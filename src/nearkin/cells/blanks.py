"""Cells that say nothing, and cells that say two things."""

import polars as pl

_BLANK_WORDS = [
    *("", "?", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "\\n"),
    *("na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "(null)", "none", "nil"),
    *("missing", "unknown", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"),
]


class AmbiguousCell(ValueError):
    """A cell has two readings, and nothing in its column chooses between them."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row
        """Where the cell is in its column, from 0."""


def blank(cells: pl.Series) -> pl.Series:
    """Which cells of a number or date column hold no value: null, empty, ?, NA, NaN, None..."""
    if cells.dtype.is_float():
        return cells.is_nan().fill_null(True)
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells.is_null()
    words = pl.lit(cells).cast(pl.String).str.strip_chars().str.to_lowercase()
    return pl.select(words.is_in(_BLANK_WORDS).fill_null(True)).to_series()
