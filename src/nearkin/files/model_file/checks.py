"""Kernels trust the shapes and indexes that they are given, so a file's are checked first."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from nearkin.arrays import Array
from nearkin.features import ColumnWeights, Network, Projection, Role, Schema
from nearkin.features.encoder import Encoder
from nearkin.features.inputs import read_originals
from nearkin.features.maps import Map
from nearkin.features.scaling import Affine, Ranks
from nearkin.features.sparse_scaling import SparseFactors
from nearkin.files.model_file.declared import check_types, field_types
from nearkin.metrics import Parts, Points, Strings
from nearkin.model import Model
from nearkin.model.ensemble import Perceptron, network_input
from nearkin.model.tuning import TUNED

# What the commands read of a model's history.
_HISTORY = {
    **dict.fromkeys(("source", "label", "date_format", "learned"), str),
    **dict.fromkeys(("columns", "notes", "chosen"), list[str]),
    "condensed": dict[str, int | str],
}


def check_others(others: Mapping[str, Any]) -> None:
    """The fields of the Model that are stored as they are."""
    check_types("Model", others, field_types(Model) | {"ensemble": Perceptron | None})
    check_types("history", others.get("history", {}), _HISTORY)


def check_originals(schema: Schema, originals: Any) -> None:
    rows = originals.shape[0]
    _require(rows > 0, "it has no rows")
    _require(schema.names is None or len(schema.names) == schema.width, "it lacks column names")
    _require(schema.form == "frame" or not schema.listed, "it lists columns that it lacks")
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
    if schema.form in ("frame", "strings"):
        wanted = bool(schema.quantities), len(schema.places(Role.TEXT))
        _require((bool(encoder.numbers), len(encoder.texts)) == wanted, "a column has no coding")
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
    categories = encoder.dense.categories if encoder.dense else ()
    slots = sorted([*encoder.uncoded, *(category.slot for category in categories)])
    _require(slots == list(range(len(schema.categories))), "its codings do not fit its columns")
    for category in categories:
        levels = schema.listed[schema.categories[category.slot]].levels
        _require(len(category.rows) == len(levels) + 1, "a coding does not fit its levels")
    for text in filter(None, encoder.texts):
        _require(text.rarity.shape == (len(text.words),), "its words do not fit their weights")
    width = len(encoder.dense_sources(schema)) if encoder.maps else 0
    for mapping in encoder.maps:
        width = _width_after(mapping, width)


def check_points(points: Points, encoder: Encoder, schema: Schema, originals: Any) -> None:
    """They must be laid out as the first row is when it is encoded afresh."""
    _check_like(points, encoder(read_originals(schema, originals[:1])), originals.shape[0])
    if encoder.forest:
        leaves: Any = cast(Parts, points).blocks[-1]
        fits = leaves.min() >= 0 and leaves.max() < len(encoder.forest.cuts)
        _require(fits, "its leaves do not fit its trees")


def _check_like(points: Any, first: Any, rows: int) -> None:
    _require(type(points) is type(first), "its points are of the wrong kind")
    if isinstance(first, Parts):
        _require(len(points.blocks) == len(first.blocks), "its points lack a part")
        for block, like in zip(points.blocks, first.blocks, strict=True):
            _check_like(block, like, rows)
    elif isinstance(first, Strings):
        _require(len(points) == rows, "strings are missing")
    else:
        _check_matrix(points, rows, first.shape[1])


def check_ensemble(model: Model, points: Points) -> None:
    if isinstance(model.ensemble, Perceptron):
        width = _width_after(model.ensemble.network, network_input(points).shape[1])
        _require(width == len(model.classes), "its network does not fit its classes")


def check_results(model: Model) -> None:
    """Those of tuning and of calibration."""
    if (tuning := model.tuning) is not None:
        lengths = {name: (len(column),) for name, column in tuning.candidates.items()}
        fits = lengths == dict.fromkeys(TUNED, tuning.scores.shape)
        _require(fits and 0 <= tuning.best < len(tuning.scores), "its candidates lack scores")
    if model.calibration is not None:
        known = np.isin(model.calibration.labels, np.arange(-1, len(model.classes)))
        _require(known.size > 0 and bool(known.all()), "its calibration does not fit its classes")


def _width_after(mapping: Map, width: int) -> int:
    """The columns that a learned map makes of so many."""
    match mapping:
        case ColumnWeights(factors):
            _check_learned(factors, (width,))
        case Projection(matrix):
            _check_learned(matrix, (width, matrix.shape[-1]))
            width = matrix.shape[-1]
        case Network(weights, biases):
            _require(len(weights) == len(biases) > 0, "its network lacks a layer")
            for matrix, bias in zip(weights, biases, strict=True):
                width = _width_after(Projection(matrix), width)
                _check_learned(bias, (width,))
    return width


def _check_learned(array: Array, shape: tuple[int, ...]) -> None:
    fits = array.shape == shape and array.size > 0 and bool(np.isfinite(array).all())
    _require(fits, "a learned map does not fit its columns")


def _check_matrix(matrix: Any, rows: int, width: int) -> None:
    fits = matrix.shape == (rows, width) and width > 0 and matrix.dtype in (np.float32, np.float64)
    _require(fits, "its rows have the wrong shape or type")


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
