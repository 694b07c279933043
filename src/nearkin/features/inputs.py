"""Turns whatever X is into a Table. Arrays get there without importing Polars or SciPy."""

from __future__ import annotations

import copy
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from nearkin.arrays import Array
from nearkin.features.schema import Schema
from nearkin.features.settings import FeatureSettings
from nearkin.features.table import Table
from nearkin.metrics import Objects, as_sparse, as_vectors

_NUMERIC_KINDS = "fiub"
_NUMBER_TYPES = (Real, Decimal, np.bool_, type(None))
_OTHER_OBJECTS = " Records go in a data frame, and other objects need a callable metric."


def read_training(X: Any, settings: FeatureSettings, n_jobs: int | None = None) -> Table:
    """Decide what each column is, and read it. The table shares no memory that X can change."""
    if isinstance(X, Table):
        return X
    if _is_sparse(X):
        if settings.roles:
            raise ValueError("A sparse matrix holds only numbers, so it takes no roles.")
        matrix = as_sparse(_checked(X), True)
        return Table(Schema("sparse", matrix.shape[1]), matrix, matrix)
    names = column_names(X)
    if callable(settings.metric) and not _holds_vectors(X):
        schema = Schema("objects", X.shape[1] if _is_frame(X) else 1, names)
        return _read_objects(schema, X, True)
    wants_roles = bool(settings.roles) or (settings.detect_ids and names is not None)
    cells = X if _is_frame(X) and wants_roles else _unboxed(X)
    if isinstance(cells, np.ndarray):
        if (strings := _strings(cells)) is not None:
            return Table.of_items(Schema("strings", 1), strings)
        if _checked(cells).dtype.kind in _NUMERIC_KINDS and not wants_roles:
            if callable(settings.metric) and cells.dtype != np.float32:
                vectors = np.array(cells, np.float64, order="C")
            else:
                vectors = as_vectors(cells, True)
            return Table(Schema("array", vectors.shape[1], names), vectors, vectors)
    from nearkin.features.columns import read_training_frame

    return read_training_frame(_checked(cells), names, settings, n_jobs)


def read_queries(
    schema: Schema, X: Any, first_row: int = 0, n_jobs: int | None = None, own: bool = False
) -> Table:
    """Read X by a fitted schema. With `own`, the table shares no memory that X can change."""
    if isinstance(X, Table):
        return X
    if schema.form == "objects":
        return _read_objects(schema, X, own)
    if schema.form == "strings":
        return _read_strings(schema, X)
    cells, names = X, None
    if type(X) is not np.ndarray or X.dtype.kind not in _NUMERIC_KINDS:
        if _is_sparse(X):
            if schema.form == "sparse":
                return _read_matrix(schema, _checked(X), own)
            X = X.toarray()
        names = column_names(X)
        in_order = names is None or schema.names in (None, names)
        cells = X if _is_frame(X) and (schema.form == "frame" or not in_order) else _unboxed(X)
    if schema.form == "frame":
        if isinstance(cells, np.ndarray) and (strings := _strings(cells)) is not None:
            cells = strings[:, None]
    elif isinstance(cells, np.ndarray) and cells.dtype.kind in _NUMERIC_KINDS:
        return _read_matrix(schema, _checked(cells), own)
    from nearkin.features.columns import read_query_frame

    table = read_query_frame(schema, _checked(cells), names, first_row, n_jobs, own)
    return table if schema.form == "frame" else _read_matrix(schema, table.numbers, False)


def read_originals(schema: Schema, originals: Any, n_jobs: int | None = None) -> Table:
    """Read rows that were read by this schema before."""
    if schema.form == "frame":
        from nearkin.features.columns import read_columns

        return read_columns(schema, originals, 0, n_jobs)
    if schema.form in ("strings", "objects"):
        return Table.of_items(schema, originals)
    return Table(schema, originals, originals)


def column_names(X: Any) -> tuple[str, ...] | None:
    """As in scikit-learn, a frame has names only if all of them are strings."""
    if not _is_frame(X):
        return None
    names = list(X.columns)
    return tuple(map(str, names)) if all(isinstance(name, str) for name in names) else None


def _read_matrix(schema: Schema, matrix: Any, own: bool) -> Table:
    schema.check_width(matrix.shape[1])
    if schema.form == "array":
        numbers = as_vectors(matrix, own)
    else:
        from scipy.sparse import csr_array

        numbers = as_sparse(csr_array(matrix), own)
    return Table(schema, numbers, numbers)


def _read_strings(schema: Schema, X: Any) -> Table:
    cells = np.asarray(X, dtype=object)
    strings = _strings(cells[:, 0] if cells.shape[1:] == (1,) else cells)
    if strings is None:
        raise ValueError("The model was trained on strings, so X must be a list of strings.")
    return Table.of_items(schema, strings)


def _read_objects(schema: Schema, X: Any, own: bool) -> Table:
    """The items for a callable metric. Each row of a frame is a tuple."""
    if _is_frame(X):
        places = list(schema.match(column_names(X), X.shape[1]).values())
        items: list[object] = [tuple(row) for row in np.asarray(X, object)[:, places].tolist()]
    elif isinstance(X, str) or not isinstance(X, Iterable):
        raise ValueError(f"X must be a list of items, not one {type(X).__name__}.")
    else:
        items = list(map(_own_copy, X) if own else X)
    _check_size((len(items), 1))
    return Table.of_items(schema, Objects(items))


def _own_copy(item: object) -> object:
    """An item that is equal only to itself is kept, since its copy would be another item."""
    has_value = any("__eq__" in vars(kind) for kind in type(item).__mro__[:-1])
    return copy.deepcopy(item) if has_value else item


def _is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` without the import: what is not loaded has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _is_frame(X: object) -> bool:
    return _is_instance(X, "pandas", "DataFrame") or _is_instance(X, "polars", "DataFrame")


def _is_sparse(X: object) -> bool:
    return any(_is_instance(X, "scipy.sparse", name) for name in ("sparray", "spmatrix"))


def _holds_vectors(X: Any) -> bool:
    try:
        cells = _unboxed(X)
    except ValueError:
        return False
    return isinstance(cells, np.ndarray) and cells.ndim == 2 and cells.dtype.kind in _NUMERIC_KINDS


def _unboxed(X: Any) -> Any:
    """X as an array, of numbers if it holds nothing else. Only a mixed frame stays a frame."""
    if _is_instance(X, "polars", "DataFrame"):
        return X.to_numpy() if all(t.is_float() or t.is_integer() for t in X.dtypes) else X
    if _is_frame(X):
        plain = all(isinstance(t, np.dtype) and t.kind in _NUMERIC_KINDS for t in X.dtypes)
        cells = X.to_numpy() if plain else X
        return cells.astype(np.float64) if plain and cells.dtype == object else cells
    if isinstance(X, np.ma.MaskedArray):
        return np.ma.filled(X.astype(np.float64), np.nan)
    cells = _as_array(X)
    if cells.dtype == object and all(issubclass(t, _NUMBER_TYPES) for t in _cell_types(cells)):
        return cells.astype(np.float64)
    return cells


def _as_array(X: Any) -> Array:
    # NumPy would pad each string to the longest, and turn the numbers beside it into text.
    is_list = isinstance(X, Sequence) and len(X) > 0
    first = (X[0] if isinstance(X[0], list | tuple) else X[:1]) if is_list else ()
    try:
        cells = np.asarray(X, object if any(isinstance(cell, str) for cell in first) else None)
        if is_list and cells.ndim == 1 and isinstance(cells[0], list | tuple):
            raise ValueError("uneven rows")
    except ValueError as error:
        raise ValueError("The rows of X differ in length. Give each the same columns.") from error
    return cells


def _cell_types(cells: Array) -> set[type]:
    return set(map(type, cells.ravel().tolist()))


def _strings(cells: Array) -> Array | None:
    """A copy of a 1-D array of strings, with blanks as empty strings; None for anything else."""
    if cells.ndim != 1 or cells.dtype.kind not in "OUT":
        return None
    strings = cells.astype(object)
    if _cell_types(strings) == {str}:
        return strings
    is_text = np.array([isinstance(cell, str) for cell in strings], bool)
    if not is_text.any() or not set(map(str, strings[~is_text])) <= {"None", "nan", "<NA>"}:
        return None
    return np.where(is_text, strings, "")


def _checked(cells: Any) -> Any:
    """The wording is scikit-learn's, which its users search for and its checks expect."""
    if len(cells.shape) != 2:
        raise ValueError(
            f"Expected 2D array, got {len(cells.shape)}D array instead. Reshape your data with "
            "reshape(-1, 1) if it has a single feature, or reshape(1, -1) if it is a single row."
            + _OTHER_OBJECTS
            * (cells.dtype == object)
        )
    if 0 in cells.shape:
        _check_size(cells.shape)
    if hasattr(type(cells), "dtype") and cells.dtype.kind == "c":
        raise ValueError("Complex data not supported. Give the two parts a column each.")
    return cells


def _check_size(shape: tuple[int, ...]) -> None:
    for size, what in zip(shape, ("sample", "feature"), strict=True):
        if not size:
            raise ValueError(
                f"Found array with 0 {what}(s) (shape={shape}) while a minimum of 1 is required."
                + " X has no rows." * (what == "sample")
            )
