"""Tells what kind of thing X is, and whether its shape will do, without importing its library."""

from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from nearkin.arrays import Array, is_from

_NUMERIC_KINDS = "fiub"
_NUMBER_TYPES = (Real, Decimal, np.bool_, type(None))


def is_numeric_array(X: object) -> bool:
    return isinstance(X, np.ndarray) and X.dtype.kind in _NUMERIC_KINDS


def column_names(X: Any) -> tuple[str, ...] | None:
    """As in scikit-learn, a frame has names only if all of them are strings."""
    if not is_frame(X):
        return None
    names = list(X.columns)
    return tuple(map(str, names)) if all(isinstance(name, str) for name in names) else None


def is_frame(X: object) -> bool:
    return is_from("pandas", "DataFrame", X) or is_from("polars", "DataFrame", X)


def is_sparse_matrix(X: object) -> bool:
    return any(is_from("scipy.sparse", name, X) for name in ("sparray", "spmatrix"))


def holds_vectors(X: Any) -> bool:
    try:
        cells = unboxed(X)
    except ValueError:
        return False
    return is_numeric_array(cells) and cells.ndim == 2


def unboxed(X: Any) -> Any:
    """X as an array, of numbers if it holds nothing else. Only a mixed frame stays a frame."""
    if is_from("polars", "DataFrame", X):
        return X.to_numpy() if all(t.is_float() or t.is_integer() for t in X.dtypes) else X
    if is_frame(X):
        dtypes = set(X.dtypes.tolist())
        if not all(isinstance(t, np.dtype) and t.kind in _NUMERIC_KINDS for t in dtypes):
            return X
        # Left to itself, pandas would make objects of flags beside numbers.
        return X.to_numpy(np.result_type(bool, *dtypes))
    if is_from("dask.dataframe", "DataFrame", X):  # as an array, it would lose its column names
        raise ValueError("This takes rows in memory, not a Dask frame. Call its compute() first.")
    if isinstance(X, np.ma.MaskedArray):
        return np.ma.filled(X.astype(np.float64), np.nan)
    cells = _as_array(X)
    return cells.astype(np.float64) if cells.dtype == object and _all_numbers(cells) else cells


def _all_numbers(cells: Array) -> bool:
    """The first cell spares a pass over a list of strings."""
    parts = cells.flat[:1], cells
    return all(issubclass(kind, _NUMBER_TYPES) for part in parts for kind in _cell_types(part))


def _as_array(X: Any) -> Array:
    """Strings stay objects: NumPy would pad each to the longest, and turn NaN into a word."""
    if is_from("polars", "Series", X):
        return np.asarray(X.to_numpy())
    if not isinstance(X, Sequence) or isinstance(X, str) or not len(X):
        return np.asarray(X)
    if isinstance(X[0], str):
        return np.fromiter(X, object, len(X))
    has_text = isinstance(X[0], list | tuple) and any(isinstance(cell, str) for cell in X[0])
    try:
        cells = np.asarray(X, object if has_text else None)
        if cells.ndim == 1 and isinstance(cells[0], list | tuple):
            raise ValueError("uneven rows")
    except ValueError as error:
        raise ValueError("The rows of X differ in length. Give each the same columns.") from error
    return np.asarray(X, object) if cells.dtype.kind == "U" else cells


def _cell_types(cells: Array) -> set[type]:
    return set(map(type, cells.flat))


def as_strings(cells: Any) -> Array | None:
    """A copy of a 1-D array of strings, with blanks as empty strings; None for anything else."""
    if not isinstance(cells, np.ndarray) or cells.ndim != 1 or cells.dtype.kind not in "OUT":
        return None
    strings = cells.astype(object)
    if _cell_types(strings) == {str}:
        return strings
    is_text = np.array([isinstance(cell, str) for cell in strings], bool)
    if not is_text.any() or not set(map(str, strings[~is_text])) <= {"None", "nan", "<NA>"}:
        return None
    return np.where(is_text, strings, "")


def checked(cells: Any) -> Any:
    """The wording is scikit-learn's, which its users search for and its checks expect."""
    if len(cells.shape) != 2:
        hint = " Records go in a data frame, and other objects need a callable metric."
        raise ValueError(
            f"Expected 2D array, got {len(cells.shape)}D array instead. Reshape your data with "
            "reshape(-1, 1) if it has a single feature, or reshape(1, -1) if it is a single row."
            + (hint if cells.dtype == object else "")
        )
    if 0 in cells.shape:
        check_size(cells.shape)
    if hasattr(type(cells), "dtype") and cells.dtype.kind == "c":
        raise ValueError("Complex data not supported. Give the two parts a column each.")
    return cells


def check_size(shape: tuple[int, ...]) -> None:
    for size, what in zip(shape, ("sample", "feature"), strict=True):
        if not size:
            raise ValueError(
                f"Found array with 0 {what}(s) (shape={shape}) while a minimum of 1 is required."
                + (" X has no rows." if what == "sample" else "")
            )
