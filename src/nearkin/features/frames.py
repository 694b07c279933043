"""Brings pandas frames and arrays of mixed cells into Polars, with no need of PyArrow."""

import datetime
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from nearkin.arrays import Array
from nearkin.features.levels import BLANK
from nearkin.features.schema import Role, default_names, listing
from nearkin.threads import check_polars_threads

#: Up to so many rows, a call into Polars or pandas costs more than a loop over the cells.
ROWS_QUICKER_IN_PYTHON = 300
_BLANK_TYPES = ("NoneType", "NAType", "NaTType")


def as_polars(
    X: Any, places: Sequence[int], names: Sequence[str], unused: Collection[str] = ()
) -> pl.DataFrame:
    """These columns of X under these names. They may share memory with X.

    An `unused` column may hold anything: what Polars has no type for is kept as text.
    """
    columns, (given, convert) = {}, _columns(X, places)
    for cells, name in zip(given, names, strict=True):
        try:
            columns[name] = convert(cells)
        except TypeError as error:
            if name not in unused:
                raise TypeError(f"Column {name!r}: {error}") from error
            columns[name] = pl.Series(list(map(_spelled, cells)), dtype=pl.String)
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
    """Polars takes `*` and `^...$` for patterns, so those gain a space, which matching ignores."""
    if repeated := [name for name, times in Counter(names or ()).items() if times > 1]:
        raise ValueError(f"X has {listing(repeated)} more than once. Give each its own name.")
    return [name + " " * _is_pattern(name) for name in names or default_names(width)]


def _is_pattern(name: str) -> bool:
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def ordered_places(X: Any) -> set[int]:
    """The columns that pandas marks as ordered categories."""
    dtypes = getattr(X, "dtypes", ())
    return {place for place, dtype in enumerate(dtypes) if getattr(dtype, "ordered", False)}


def check_readable(cells: pl.Series, role: Role) -> None:
    """Refuse the types that can become neither a number nor text."""
    dtype = cells.dtype
    if dtype.is_nested() or isinstance(dtype, pl.Binary):
        raise ValueError(
            f"Column {cells.name!r} holds {dtype}, which has no distance. Give each of its "
            "parts a column, or give it the role 'ignored'."
        )
    if isinstance(dtype, pl.Duration) and role != Role.DATE:
        raise ValueError(
            f"Column {cells.name!r} holds durations, but its role is '{role}'. Turn them into "
            "numbers, or train with the role 'date' for it."
        )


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
    check_polars_threads()
    borrowed = (c for c in frame if c.dtype.is_numeric() or c.dtype.is_temporal())
    # A column made longer has to move.
    return frame.with_columns(c.clone().extend(c.head(1)).head(frame.height) for c in borrowed)


def _columns(X: Any, places: Sequence[int]) -> tuple[list[Any], Callable[[Any], pl.Series]]:
    """Some columns as their own library has them, and what converts one."""
    if isinstance(X, pl.DataFrame):
        return list(map(X.to_series, places)), _from_polars
    if isinstance(X, np.ndarray):
        return [X[:, place] for place in places], _from_array
    every = [cells for _, cells in X.items()]  # far quicker than `iloc`
    return [every[place] for place in places], _from_pandas


def _from_polars(cells: pl.Series) -> pl.Series:
    return _from_cells(cells.to_list()) if cells.dtype == pl.Object else cells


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
    if isinstance(dtype, np.dtype):
        return _from_array(cells.to_numpy())
    if dtype.kind == "M":
        return _from_array(cells.to_numpy("datetime64[us]"))
    if dtype.kind in "iufb" and hasattr(dtype, "numpy_dtype"):
        values = _from_array(cells.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0)))
        return values.scatter(np.flatnonzero(cells.array.isna()), None) if cells.hasnans else values
    if dtype.name.startswith("period"):
        return _from_pandas(cells.dt.to_timestamp())
    if dtype.name == "category":
        spellings = spellings_of(_from_cells(dtype.categories.tolist()))
        levels = pl.Series([*spellings, None], dtype=pl.Enum(list(dict.fromkeys(spellings))))
        codes: Array = cells.array.codes
    elif len(cells) <= ROWS_QUICKER_IN_PYTHON:
        return _from_cells(cells.to_numpy(object, na_value=None).tolist())
    else:
        codes, distinct = cells.array.factorize()
        levels = _from_cells([*distinct.tolist(), None])
    return levels[codes]  # the code of a blank is -1


def _from_cells(cells: list[Any]) -> pl.Series:
    """Numbers, dates or flags if all cells are of that kind; otherwise text."""
    types = set(map(type, cells))
    if types <= {str, type(None)}:
        return pl.Series(cells, dtype=pl.String)
    for kind in types:
        if issubclass(kind, Collection | complex) and not issubclass(kind, str | bytes):
            raise TypeError(
                "each cell of the argument must be a string, a date or a number, not "
                f"{kind.__name__!r}. Give the column the role 'ignored', or use a callable metric."
            )
    cells = [None if type(c).__name__ in _BLANK_TYPES or c != c else c for c in cells]
    types = set(map(type, cells)) - {type(None)}
    if all(issubclass(kind, bool | np.bool_) for kind in types):
        return pl.Series([None if c is None else bool(c) for c in cells], dtype=pl.Boolean)
    if all(issubclass(kind, Integral) for kind in types):
        return pl.Series([None if c is None else int(c) for c in cells], strict=False)
    if all(issubclass(kind, Real | Decimal) for kind in types):
        return pl.Series(np.array(cells, dtype=np.float64))
    if types == {datetime.time}:
        return pl.Series(cells, dtype=pl.Time)
    return pl.Series([_spelled(cell) for cell in cells], dtype=pl.String)


def _spelled(cell: object) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return None if cell is None else str(cell)
