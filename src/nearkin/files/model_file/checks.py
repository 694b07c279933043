"""Kernels trust the shapes and indexes that they are given, so a file's are checked first."""

from typing import Any

import numpy as np

from nearkin.arrays import Array
from nearkin.features import Role, Schema
from nearkin.features.encoder import Encoder
from nearkin.features.inputs import read_originals
from nearkin.features.scaling import Affine, Ranks
from nearkin.features.sparse_scaling import SparseFactors
from nearkin.metrics import Points, take
from nearkin.model import Model


def check_originals(schema: Schema, originals: Any) -> None:
    rows = originals.shape[0]
    _require(rows > 0, "it has no rows")
    _require(type(schema.width) is int, "its width is not a whole number")
    _require(schema.names is None or len(schema.names) == schema.width, "it lacks column names")
    texts = [*(schema.names or ()), *(column.reason for column in schema.listed)]
    _require(all(isinstance(text, str) for text in texts), "a name is not text")
    _require(all(isinstance(column.role, Role) for column in schema.listed), "a role is unknown")
    if schema.form == "frame":
        names = [column.name for column in schema.listed]
        _require(originals.columns == names and len(names) == schema.width, "columns are missing")
    elif schema.form == "strings":
        _require(originals.shape == (rows,) and originals.dtype == object, "strings are missing")
    else:
        _require(
            schema.form == ("array" if isinstance(originals, np.ndarray) else "sparse"),
            "its rows are not of the form that it states",
        )
        _check_matrix(originals, rows, schema.width)


def check_encoder(encoder: Encoder, schema: Schema) -> None:
    """What NumPy would quietly broadcast. Other misfits fail when the first row is encoded."""
    if encoder.numbers:
        summary, scaling = encoder.numbers.summary, encoder.numbers.scaling
        each: list[Array] = [summary.present, summary.low, summary.high]
        each += [summary.mean, summary.deviation, summary.whole]
        each += [scaling.centre, scaling.factor] if isinstance(scaling, Affine) else []
        each += [scaling.knots[:, 0]] if isinstance(scaling, Ranks) else []
        fits = {array.shape for array in each} == {(len(schema.quantities),)}
        _require(fits, "its scaling does not fit its columns")
    if isinstance(encoder.sparse, SparseFactors):
        _require(
            encoder.sparse.factor.shape == (schema.width,), "its scaling does not fit its columns"
        )
    for category in encoder.dense.categories if encoder.dense else ():
        levels = schema.listed[schema.categories[category.slot]].levels
        _require(len(category.rows) == len(levels) + 1, "a coding does not fit its levels")


def check_points(points: Any, encoder: Encoder, schema: Schema, originals: Any) -> None:
    first: Any = encoder(read_originals(schema, originals[:1]))
    _require(type(points) is type(first), "its points are of the wrong kind")
    _check_matrix(points, originals.shape[0], first.shape[1])


def check_ensemble(model: Model, points: Points) -> None:
    if model.ensemble is not None:
        shares = model.ensemble.shares(take(points, slice(0, 1)))
        _require(shares.shape == (1, len(model.classes)), "its network does not fit its classes")


def _check_matrix(matrix: Any, rows: int, width: int) -> None:
    fits = matrix.shape == (rows, width) and width > 0 and matrix.dtype in (np.float32, np.float64)
    _require(fits, "its rows have the wrong shape or type")


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
