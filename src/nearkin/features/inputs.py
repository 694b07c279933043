"""Turns whatever X is into a Table. Arrays get there without importing Polars or SciPy."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from nearkin.features.schema import Schema
from nearkin.features.settings import FeatureSettings
from nearkin.features.table import Table
from nearkin.features.unboxing import (
    as_strings,
    check_size,
    checked,
    column_names,
    holds_vectors,
    is_frame,
    is_numeric_array,
    is_sparse_matrix,
    unboxed,
)
from nearkin.metrics import Objects, as_sparse, as_vectors


def read_training(X: Any, settings: FeatureSettings, n_jobs: int | None = None) -> Table:
    """Decide what each column is, and read it. The table shares no memory that X can change."""
    if isinstance(X, Table):
        return X
    if is_sparse_matrix(X):
        if settings.roles:
            raise ValueError("A sparse matrix holds only numbers, so it takes no roles.")
        matrix = as_sparse(checked(X), True)
        return Table(Schema("sparse", matrix.shape[1]), matrix, matrix)
    names = column_names(X)
    if callable(settings.metric) and not holds_vectors(X):
        schema = Schema("objects", X.shape[1] if is_frame(X) else 1, names)
        return _read_objects(schema, X, True)
    seeks_ids = settings.detect_ids and names is not None and settings.metric != "precomputed"
    wants_roles = bool(settings.roles) or seeks_ids
    cells = X if is_frame(X) and wants_roles else unboxed(X)
    if (strings := as_strings(cells)) is not None:
        return Table.of_items(Schema("strings", 1), strings)
    if is_numeric_array(checked(cells)) and not wants_roles:
        # A callable would compute in float32 on small integers that were stored so.
        widen = callable(settings.metric) and cells.dtype.kind != "f"
        vectors = as_vectors(cells.astype(np.float64) if widen else cells, True)
        return Table(Schema("array", vectors.shape[1], names), vectors, vectors)
    from nearkin.features.columns import read_training_frame

    return read_training_frame(cells, names, settings, n_jobs)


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
    if schema.form != "frame" and type(X) is np.ndarray and is_numeric_array(X):
        return _read_matrix(schema, X, own)
    if is_sparse_matrix(X):
        if schema.form == "sparse":
            return _read_matrix(schema, X, own)
        X = X.toarray()
    names = column_names(X)
    in_order = names is None or schema.names in (None, names)
    cells = X if is_frame(X) and (schema.form == "frame" or not in_order) else unboxed(X)
    if schema.form != "frame" and is_numeric_array(cells):
        return _read_matrix(schema, cells, own)
    if schema.form == "frame" and (strings := as_strings(cells)) is not None:
        cells = strings[:, None]
    from nearkin.features.columns import read_query_frame

    table = read_query_frame(schema, checked(cells), names, first_row, n_jobs, own)
    return table if schema.form == "frame" else _read_matrix(schema, table.numbers, False)


def read_originals(schema: Schema, originals: Any, n_jobs: int | None = None) -> Table:
    """Read rows that were read by this schema before."""
    if schema.form == "frame":
        from nearkin.features.columns import read_columns

        return read_columns(schema, originals, 0, n_jobs)
    if schema.form in ("strings", "objects"):
        return Table.of_items(schema, originals)
    return Table(schema, originals, originals)


def _read_matrix(schema: Schema, matrix: Any, own: bool) -> Table:
    schema.check_width(checked(matrix).shape[1])
    if schema.form == "array":
        numbers = as_vectors(matrix, own)
    else:
        from scipy.sparse import csr_array

        numbers = as_sparse(csr_array(matrix), own)
    return Table(schema, numbers, numbers)


def _read_strings(schema: Schema, X: Any) -> Table:
    cells = np.asarray(X, dtype=object)
    strings = as_strings(cells[:, 0] if cells.shape[1:] == (1,) else cells)
    if strings is None:
        raise ValueError("The model was trained on strings, so X must be a list of strings.")
    return Table.of_items(schema, strings)


def _read_objects(schema: Schema, X: Any, own: bool) -> Table:
    """The items for a callable metric. Each row of a frame is a tuple."""
    if is_frame(X):
        places = list(schema.match(column_names(X), X.shape[1]).values())
        items: list[object] = [tuple(row) for row in np.asarray(X, object)[:, places].tolist()]
    elif isinstance(X, str) or not isinstance(X, Iterable):
        raise ValueError(f"X must be a list of items, not one {type(X).__name__}.")
    else:
        items = list(map(_own_copy, X) if own else X)
    check_size((len(items), 1))
    return Table.of_items(schema, Objects(items))


def _own_copy(item: object) -> object:
    """An item that is equal only to itself is kept, since its copy would be another item."""
    has_value = any("__eq__" in vars(kind) for kind in type(item).__mro__[:-1])
    return copy.deepcopy(item) if has_value else item
