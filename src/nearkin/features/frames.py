"""Brings pandas frames and arrays of mixed cells into Polars, with no need of PyArrow."""

from collections import Counter
from collections.abc import Collection, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from nearkin.arrays import Array
from nearkin.features.levels import BLANK
from nearkin.features.schema import default_names, listing

_BLANK_TYPES = ("NoneType", "NAType", "NaTType")


def as_polars(X: Any, places: Sequence[int], names: Sequence[str]) -> pl.DataFrame:
    """These columns of X under these names. They may share memory with X."""
    columns = {}
    for place, name in zip(places, names, strict=True):
        try:
            columns[name] = _column(X, place)
        except TypeError as error:
            raise TypeError(f"Column {name!r}: {error}") from error
    return pl.DataFrame(columns)


def stack_frames(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One under the other. A column that is not always numbers, or of one type, becomes text."""
    dtypes: dict[str, set[pl.DataType]] = {}
    for frame in frames:
        for name, dtype in frame.schema.items():
            dtypes.setdefault(name, set()).add(dtype)
    mixed = {
        name
        for name, kinds in dtypes.items()
        if len(kinds - {pl.Null}) > 1 and not all(kind.is_numeric() for kind in kinds - {pl.Null})
    }
    alike = [f.with_columns(as_text(f[n]) for n in mixed & set(f.columns)) for f in frames]
    return pl.concat(alike, how="diagonal_relaxed", rechunk=True)


def usable_names(names: Sequence[str] | None, width: int) -> Sequence[str]:
    if repeated := [name for name, times in Counter(names or ()).items() if times > 1]:
        raise ValueError(f"X has {listing(repeated)} more than once. Give each its own name.")
    return names or default_names(width)


def ordered_places(X: Any) -> set[int]:
    """The columns that pandas marks as ordered categories."""
    dtypes = getattr(X, "dtypes", ())
    return {place for place, dtype in enumerate(dtypes) if getattr(dtype, "ordered", False)}


def as_text(cells: pl.Series) -> pl.Series:
    """The cells as strings, with 1.0 as 1."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells if cells.dtype == pl.String else cells.cast(pl.String)


def spellings_of(distinct: pl.Series) -> list[str]:
    """Some distinct cells as the levels that they spell."""
    return [BLANK if text is None else text.strip() for text in as_text(distinct).to_list()]


def unshared(frame: pl.DataFrame) -> pl.DataFrame:
    """A copy of the columns that may have borrowed a NumPy array's memory, as Polars does."""
    borrowed = (c for c in frame if c.dtype.is_numeric() or c.dtype.is_temporal())
    # A column made longer has to move.
    return frame.with_columns(c.clone().extend(c.head(1)).head(frame.height) for c in borrowed)


def _column(X: Any, place: int) -> pl.Series:
    if isinstance(X, pl.DataFrame):
        cells = X.to_series(place)
        return _from_cells(cells.to_list()) if cells.dtype == pl.Object else cells
    return _from_array(X[:, place]) if isinstance(X, np.ndarray) else _from_pandas(X.iloc[:, place])


def _from_array(cells: Array) -> pl.Series:
    if cells.dtype.kind in "iub" or cells.dtype == np.float32:
        return pl.Series(cells)
    if cells.dtype.kind == "f":
        return pl.Series(np.asarray(cells, np.float64))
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
        spellings = spellings_of(_from_cells(dtype.categories.tolist()))
        levels = pl.Series([*spellings, None], dtype=pl.Enum(list(dict.fromkeys(spellings))))
        codes = cells.array.codes
    else:
        codes, distinct = cells.array.factorize()
        levels = _from_cells([*distinct.tolist(), None])
    return levels.gather(codes)  # the code of a blank is -1


def _from_cells(cells: list[Any]) -> pl.Series:
    """Numbers, dates or flags if all cells are of that kind; otherwise text."""
    types = set(map(type, cells))
    if types <= {str, type(None)}:
        return pl.Series(cells, dtype=pl.String)
    for kind in types:
        if issubclass(kind, Collection | complex) and not issubclass(kind, str | bytes):
            raise TypeError(
                "each cell of the argument must be a string, a date or a number, not "
                f"{kind.__name__!r}. Drop the column, or use a callable metric."
            )
    cells = [None if type(c).__name__ in _BLANK_TYPES or c != c else c for c in cells]
    types = set(map(type, cells)) - {type(None)}
    if all(issubclass(kind, bool | np.bool_) for kind in types):
        return pl.Series([None if c is None else bool(c) for c in cells], dtype=pl.Boolean)
    if all(issubclass(kind, Integral) for kind in types):
        return pl.Series([None if c is None else int(c) for c in cells], strict=False)
    if all(issubclass(kind, Real | Decimal) for kind in types):
        return pl.Series(np.array(cells, dtype=np.float64))
    return pl.Series([_spelled(cell) for cell in cells], dtype=pl.String)


def _spelled(cell: object) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return None if cell is None else str(cell)
