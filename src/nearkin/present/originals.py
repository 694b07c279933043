"""Rows as their owner gave them, whatever their form, read as named columns."""

from typing import Any

import numpy as np

from nearkin.arrays import Array, Ints
from nearkin.features import Features
from nearkin.features.schema import UNUSED
from nearkin.features.table import Originals
from nearkin.metrics import Objects


def used_columns(features: Features, *rows: Any) -> Ints:
    """The places of the columns that count. Of sparse ones, those that some of `rows` fill."""
    schema = features.schema
    if features.metric.name == "precomputed":
        return np.arange(0)
    if schema.form == "sparse":
        return np.unique(np.concatenate([some.indices for some in rows])).astype(np.int64)
    if schema.form == "frame":
        return np.setdiff1d(np.arange(schema.width), schema.places(*UNUSED))
    return np.arange(schema.width)


def column_names(features: Features, places: Ints) -> list[str]:
    schema = features.schema
    if schema.form == "objects" and schema.width == 1 and not schema.names:
        return ["item"]
    if schema.form in ("frame", "strings"):
        return [schema.columns[place].name for place in places.tolist()]
    return [schema.names[place] if schema.names else f"x{place}" for place in places.tolist()]


def cells_of(features: Features, originals: Originals, places: Ints) -> list[list[object]]:
    """A list for each row, of its cells in these columns."""
    rows: Any = originals
    form = features.schema.form
    if isinstance(originals, Objects):
        from_frame = features.schema.names or features.schema.width > 1
        return [list(item) if from_frame else [item] for item in originals.items]
    if form == "frame":
        return list(map(list, rows[column_names(features, places)].fill_nan(None).iter_rows()))
    matrix = rows[:, None] if form == "strings" else as_typed(dense_columns(rows, places))
    cells: list[list[object]] = matrix.tolist()
    return cells


def dense_columns(matrix: Any, places: Ints) -> Array:
    chosen = matrix[:, places]
    dense: Array = chosen if isinstance(chosen, np.ndarray) else chosen.toarray()
    return dense


def as_typed(numbers: Array) -> Array:
    """A float32 5.1 as the float64 5.1, and not as 5.099999904632568."""
    if numbers.dtype != np.float32:
        return numbers
    distinct, which = np.unique(numbers, return_inverse=True)
    return distinct.astype(str).astype(np.float64)[which].reshape(numbers.shape)
