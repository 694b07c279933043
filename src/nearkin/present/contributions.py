"""How much of a distance each of the user's own columns accounts for.

A distance that is a sum over columns splits into its terms: for Euclid, those of the squared
distance. The terms of a category's codes, or of a number and its blank mark, go to the one column
that they came from. Behind a linear map, each axis hands its term back to the columns in proportion
to what they moved it by (Aumann and Shapley's rule), so a column that offsets others gets a
negative share. Behind a network, or under a user's function, there is no such split.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.features import ColumnWeights, Features, Projection, Table
from nearkin.features.fitted import dense_part
from nearkin.features.inputs import read_originals
from nearkin.features.table import Originals
from nearkin.metrics import Joined, Metric, Parts, make_metric
from nearkin.metrics.points import is_sparse
from nearkin.present.originals import dense_columns


def column_shares(
    features: Features, queries: Originals, rows: Originals, places: Ints
) -> Floats | None:
    """(pairs, places), for queries[i] and rows[i]. Shares add up to 1, or to 0 at no distance."""
    if len(places) < 2 or features.schema.form == "objects":
        return None
    tables = [read_originals(features.schema, side) for side in (queries, rows)]
    own, other = map(features.transform, tables)
    if features.schema.form == "sparse":
        return _sparse_shares(features.metric, own, other, places)
    totals = np.zeros((len(tables[0]), features.schema.width))
    parts = zip(_parts(features.metric, own, other), features.sources, strict=True)
    for (metric, ours, theirs, whole), sources in parts:
        terms = whole[:, None] if len(sources) == 1 else _terms(metric, ours, theirs)
        if terms is not None and not len(sources):
            terms = _before_maps(features, terms, tables)
            sources = features.encoder.dense_sources(features.schema)
        if terms is None:
            return None
        np.add.at(totals.T, sources, (_as_shares(terms) * whole[:, None]).T)
    return _as_shares(totals[:, places])


def _parts(metric: Metric, own: Any, other: Any) -> list[tuple[Metric, Any, Any, Floats]]:
    """Each part's metric and points, and what it adds to the whole."""
    if not isinstance(metric, Joined):
        return [(metric, own, other, np.ones(own.shape[0]))]
    ours, theirs = (side.blocks if isinstance(side, Parts) else (side,) for side in (own, other))
    parts = zip(metric.metrics, ours, theirs, metric.weights, metric.powers, strict=True)
    return [(one, a, b, weight * one.between(a, b) ** power) for one, a, b, weight, power in parts]


def _terms(metric: Metric, own: Array, other: Array) -> Floats | None:
    """Numbers in proportion to what each column of the points adds."""
    if (terms := metric.column_terms(own, other)) is not None:
        return terms
    gaps: Floats = np.subtract(own, other, dtype=np.float64)
    if metric.name == "mahalanobis":
        form = np.asarray(metric.params["VI"])
        return gaps * (gaps @ (form + form.T))  # type: ignore[no-any-return]
    if metric.name in ("cosine", "correlation"):
        centred = metric.name == "correlation"
        return np.square(_directions(own, centred) - _directions(other, centred))
    if metric.name == "nan_euclidean":
        return np.nan_to_num(np.square(gaps))
    if metric.p == np.inf:
        sizes = np.abs(gaps) * (np.asarray(metric.params.get("w", 1)) > 0)
        return np.where(sizes == sizes.max(axis=1, keepdims=True), sizes, 0)
    return None


def _sparse_shares(metric: Metric, own: Any, other: Any, places: Ints) -> Floats | None:
    """Columns that are 0 throughout add nothing, so the few others can be dense."""
    if callable(metric.name) or metric.name == "pyfunc" or not is_sparse(own):
        return None
    own, other = dense_columns(own, places), dense_columns(other, places)
    params = {
        name: value[places] if np.ndim(value) else value for name, value in metric.params.items()
    }
    terms = _terms(make_metric(metric.name, other, metric.p, params), own, other)
    return None if terms is None else _as_shares(terms)


def _before_maps(features: Features, terms: Floats, tables: list[Table]) -> Floats | None:
    """The terms of the mapped axes, shared out among the columns that went into the maps."""
    unmapped = replace(features, encoder=replace(features.encoder, maps=()))
    own, other = (dense_part(unmapped.encoder, unmapped.transform(table)) for table in tables)
    gaps: Floats = np.subtract(own, other, dtype=np.float64)
    matrix = np.eye(gaps.shape[1])
    for mapping in features.encoder.maps:
        if not isinstance(mapping, ColumnWeights | Projection):
            return None
        matrix = mapping(matrix)
    moved = gaps @ matrix
    per_unit = np.divide(terms, moved, out=np.zeros_like(terms), where=moved != 0)
    return gaps * (per_unit @ matrix.T)


def _directions(vectors: Array, centred: bool) -> Floats:
    shifted = vectors - (vectors.mean(axis=1, keepdims=True, dtype=np.float64) if centred else 0.0)
    return shifted / np.linalg.norm(shifted, axis=1, keepdims=True)  # type: ignore[no-any-return]


def _as_shares(terms: Floats) -> Floats:
    totals = terms.sum(axis=1, keepdims=True)
    shares: Floats = np.divide(terms, totals, out=np.zeros(terms.shape), where=totals > 0)
    return shares
