"""How much of a distance each of the user's own columns accounts for.

A distance that is a sum over columns splits into its terms: for Euclid, those of the squared
distance. The terms of a category's codes, or of a number and its blank mark, go to the one column
that they came from. A tree's part goes to the column whose cut parts the two rows. A learned
projection and Mahalanobis's distance mix the columns, so there each gets a share in proportion to
what its difference would add on its own. Behind a network, or under a user's function, there is no
split.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.features import ColumnWeights, Features, Projection, Table
from nearkin.features.fitted import dense_part
from nearkin.features.inputs import read_originals
from nearkin.features.table import Originals
from nearkin.metrics import Joined, Metric, Parts, make_metric, take
from nearkin.metrics.points import is_sparse
from nearkin.present.originals import dense_columns


def column_shares(
    features: Features, queries: Originals, rows: Originals, pairs: tuple[Ints, Ints], places: Ints
) -> Floats | None:
    """(pairs, places), for pairs of a query and a row. Shares add up to 1; for a copy, to 0."""
    if len(places) < 2 or features.schema.form == "objects":
        return None
    tables = [read_originals(features.schema, side) for side in (queries, rows)]
    own, other = _paired(features, tables, pairs)
    if features.schema.form == "sparse":
        return _sparse_shares(features.metric, own, other, places)
    totals = np.zeros((features.schema.width, len(pairs[0])))
    parts = zip(_parts(features.metric, own, other), features.sources, strict=True)
    forest = features.encoder.forest
    for number, ((metric, ours, theirs, whole), sources) in enumerate(parts, 1):
        terms: Floats | None
        if forest and number == len(features.sources):
            sources = features.encoder.dense_sources(features.schema)
            terms = forest.partings(ours, theirs)
        elif not len(sources):
            sources = np.unique(features.encoder.dense_sources(features.schema))
            terms = _terms_before_maps(features, tables, pairs, metric.power or 2)
        else:
            terms = whole[:, None] if len(sources) == 1 else _terms(metric, ours, theirs)
        if terms is None:
            return None
        firsts = np.flatnonzero(np.diff(sources, prepend=-1))
        runs = np.add.reduceat(terms, firsts, axis=1) if len(firsts) < len(sources) else terms
        for source, shares in zip(sources[firsts], _as_shares(runs).T, strict=True):
            totals[source] += shares * whole
    return _as_shares(totals[places].T)


def _paired(features: Features, tables: list[Table], pairs: tuple[Ints, Ints]) -> list[Any]:
    """The points of the pairs' two sides. Each row is transformed once."""
    return list(map(take, map(features.transform, tables), pairs, strict=True))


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
        return np.square(gaps) * np.diag(metric.params["VI"]).astype(np.float64)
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


def _terms_before_maps(
    features: Features, tables: list[Table], pairs: tuple[Ints, Ints], power: float
) -> Floats | None:
    """For each input column of the dense part, how far its difference alone moves a point."""
    encoder = features.encoder
    sources = encoder.dense_sources(features.schema)
    matrix = np.eye(len(sources))
    for mapping in encoder.maps:
        if not isinstance(mapping, ColumnWeights | Projection):
            return None
        matrix = mapping(matrix)
    unmapped = replace(features, encoder=replace(encoder, maps=(), forest=None))
    own, other = (dense_part(unmapped.encoder, side) for side in _paired(unmapped, tables, pairs))
    gaps = np.subtract(own, other, dtype=np.float64)
    moves = (gaps[:, sources == one] @ matrix[sources == one] for one in np.unique(sources))
    return np.column_stack([(np.abs(move) ** power).sum(axis=1) for move in moves])


def _directions(vectors: Array, centred: bool) -> Floats:
    shifted = vectors - (vectors.mean(axis=1, keepdims=True, dtype=np.float64) if centred else 0.0)
    return shifted / np.linalg.norm(shifted, axis=1, keepdims=True)


def _as_shares(terms: Floats) -> Floats:
    totals = terms.sum(axis=1, keepdims=True)
    shares: Floats = np.divide(terms, totals, out=np.zeros(terms.shape), where=totals > 0)
    return shares
