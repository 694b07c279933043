"""Brings pandas frames and arrays of mixed cells into Polars, with no need of PyArrow."""

import datetime
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from nearkin.arrays import Array
from nearkin.features.schema import default_names, listing

_BLANK_TYPES = ("NoneType", "NAType", "NaTType")


def as_polars(X: Any, places: Sequence[int], names: Sequence[str]) -> pl.DataFrame:
    """These columns of X under these names, sharing no memory that X can change."""
    if isinstance(X, pl.DataFrame):
        columns = [_unshared(X.to_series(place)) for place in places]
    elif isinstance(X, np.ndarray):
        columns = [_from_array(X[:, place]) for place in places]
    else:
        columns = [_from_pandas(X.iloc[:, place]) for place in places]
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def stack_frames(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One under the other. A column that is not always numbers, or of one type, becomes text."""
    dtypes: dict[str, set[pl.DataType]] = {}
    for frame in frames:
        for name, dtype in frame.schema.items():
            dtypes.setdefault(name, set()).add(dtype)
    as_text = {
        name
        for name, kinds in dtypes.items()
        if len(kinds - {pl.Null}) > 1 and not all(kind.is_numeric() for kind in kinds - {pl.Null})
    }
    alike = [f.with_columns(spellings_of(f[n]) for n in as_text & set(f.columns)) for f in frames]
    return pl.concat(alike, how="diagonal_relaxed", rechunk=True)


def usable_names(names: Sequence[str] | None, width: int) -> Sequence[str]:
    if repeated := [name for name, times in Counter(names or ()).items() if times > 1]:
        raise ValueError(f"X has {listing(repeated)} more than once. Give each its own name.")
    return names or default_names(width)


def ordered_places(X: Any) -> set[int]:
    """The columns that pandas marks as ordered categories."""
    dtypes = getattr(X, "dtypes", ())
    return {place for place, dtype in enumerate(dtypes) if getattr(dtype, "ordered", False)}


def spellings_of(cells: pl.Series) -> pl.Series:
    """Cells as text without outer spaces. A blank is empty, and 1.0 is 1."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0").fill_null("")
    return cells.cast(pl.String).str.strip_chars().fill_null("")


def _unshared(cells: pl.Series) -> pl.Series:
    """Polars borrows the memory of the NumPy array that a column was made from."""
    if cells.dtype == pl.Object:
        return _from_cells(cells.to_list())
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        return (
            pl.concat([cells.head(1), cells.slice(1)], rechunk=True)
            if len(cells) > 1
            else (pl.Series(cells.to_list(), dtype=cells.dtype))
        )
    return cells


def _from_array(cells: Array) -> pl.Series:
    if cells.dtype.kind in "fiub":
        return pl.Series(cells.astype(np.float64 if cells.dtype == np.float16 else cells.dtype))
    if cells.dtype.kind in "mM":
        return pl.Series(cells.astype(f"{cells.dtype.kind}8[us]"))
    return _from_cells(cells.tolist())


def _from_pandas(cells: Any) -> pl.Series:
    dtype = cells.dtype
    if dtype.kind == "M":
        return _from_array(cells.to_numpy("datetime64[us]"))
    if isinstance(dtype, np.dtype):
        return _from_array(cells.to_numpy())
    if dtype.name == "category":
        codes, levels = cells.cat.codes.to_numpy(), _from_cells(dtype.categories.tolist())
        levels = spellings_of(levels)
        levels = levels.cast(pl.Enum(levels.unique(maintain_order=True)))
    else:
        codes, distinct = cells.factorize()
        levels = _from_cells(distinct.tolist())
    return levels.extend_constant(None, 1).gather(codes)  # the code of a blank is -1


def _from_cells(cells: list[Any]) -> pl.Series:
    """Numbers, dates or flags if all cells are of that kind; otherwise text."""
    types = set(map(type, cells))
    if types <= {str, type(None)}:
        return pl.Series(cells, dtype=pl.String)
    for kind in types:
        known = (str, bytes, Real, Decimal, np.bool_, datetime.date, datetime.time, np.datetime64)
        if not issubclass(kind, known) and kind.__name__ not in _BLANK_TYPES:
            raise TypeError(
                f"Each cell of the argument must be a string, a date or a number, not "
                f"{kind.__name__!r}. Other objects need a callable metric."
            )
    cells = [None if type(c).__name__ in _BLANK_TYPES or c != c else c for c in cells]
    types = set(map(type, cells)) - {type(None)}
    if all(issubclass(kind, bool | np.bool_) for kind in types):
        return pl.Series([None if c is None else bool(c) for c in cells], dtype=pl.Boolean)
    if all(issubclass(kind, Integral) for kind in types):
        return pl.Series([None if c is None else int(c) for c in cells], strict=False)
    if all(issubclass(kind, Real | Decimal) for kind in types):
        return pl.Series(np.array(cells, dtype=np.float64))
    return pl.Series([_as_text(cell) for cell in cells], dtype=pl.String)


def _as_text(cell: object) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return None if cell is None else str(cell)
