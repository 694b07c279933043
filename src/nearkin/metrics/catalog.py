"""From a metric's name and parameters to the metric."""

import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.kernels import formulas
from nearkin.metrics.base import Metric
from nearkin.metrics.callables import UserMetric
from nearkin.metrics.checks import check_squares
from nearkin.metrics.points import Objects, Parts, Points, Strings, is_sparse
from nearkin.metrics.precomputed import Precomputed
from nearkin.metrics.sparse import SparseMetric
from nearkin.metrics.spreads import covariances, variances
from nearkin.metrics.strings import Levenshtein
from nearkin.metrics.vectors import (
    Angular,
    FormulaMetric,
    Haversine,
    Mahalanobis,
    Minkowski,
    RisingWithEuclid,
    minkowski_formula,
)

MINKOWSKI_POWERS = {
    **dict.fromkeys(("euclidean", "l2"), 2),
    **dict.fromkeys(("manhattan", "cityblock", "l1"), 1),
    **dict.fromkeys(("chebyshev", "infinity"), math.inf),
}
MINKOWSKI_NAMES = ("minkowski", "p", *MINKOWSKI_POWERS)
# Each with whether it keeps the triangle inequality.
_PLAIN_FORMULAS = {
    "braycurtis": (formulas.BrayCurtis, False),
    "canberra": (formulas.Canberra, True),
    "dice": (formulas.Dice, False),
    "jaccard": (formulas.Jaccard, True),
    "nan_euclidean": (formulas.NanEuclidean, False),
    "rogerstanimoto": (formulas.RogersTanimoto, True),
    "russellrao": (formulas.RussellRao, True),
    "sokalmichener": (formulas.RogersTanimoto, True),
    "sokalsneath": (formulas.SokalSneath, True),
    "yule": (formulas.Yule, False),
}


def _by_formula(
    name: str,
    rows: Array,
    formula: formulas.Formula,
    kept: Mapping[str, Any] | None = None,
    *,
    triangle: bool = False,
    dense: type[FormulaMetric] = FormulaMetric,
) -> Metric:
    kind = SparseMetric if is_sparse(rows) else dense
    metric = kind(name, rows, formula, kept, triangle=triangle)
    if isinstance(formula, formulas.Hamming | formulas.Jaccard):
        metric.usual_ties = Levenshtein.usual_ties  # these count too, and so have few values
    return metric


def _minkowski(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    p = MINKOWSKI_POWERS.get(name, params.pop("p", p))
    if not isinstance(p, numbers.Real) or not float(p) > 0:
        raise ValueError(f"p must be a number above 0, not {p!r}")
    p, weights = float(p), _per_column(params, "w", rows)
    kept = None if weights is None else {"w": weights}
    if p < 1 and math.log2(rows.shape[1] if weights is None else weights.sum()) > 1000 * p:
        raise ValueError(f"p = {p:g} is so small that distances overflow; use a larger p")
    if not is_sparse(rows):
        return Minkowski(name, rows, p, weights, kept)
    metric = SparseMetric(name, rows, minkowski_formula(p, weights), kept, triangle=p >= 1)
    metric.p, metric.power = p, None if p == math.inf else p
    return metric


def _squared(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    return _by_formula(name, rows, formulas.SquaredEuclidean(), dense=RisingWithEuclid)


def _angular(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    return SparseMetric(name, rows, formulas.Cosine()) if is_sparse(rows) else Angular(name, rows)


def _standardised(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    spreads = _per_column(params, "V", rows)
    if spreads is None:
        spreads = variances(rows)
        spreads[spreads == 0] = 1
    if spreads.min() < 1e-300:
        raise ValueError("metric 'seuclidean' needs a variance V above 0 for each column")
    return Minkowski(name, rows, 2, 1 / spreads, {"V": spreads})


def _mahalanobis(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    inverse, covariance = params.pop("VI", None), params.pop("V", None)
    if inverse is None and covariance is None:
        covariance = covariances(rows)
    matrix = np.atleast_2d(np.array(covariance if inverse is None else inverse, np.float64))
    if matrix.shape != (rows.shape[1],) * 2 or not np.isfinite(matrix).all():
        raise ValueError(f"metric 'mahalanobis' needs a finite {rows.shape[1]}-square V or VI")
    if inverse is None:
        # Inverting the correlations keeps columns in very different units from looking singular.
        spread = np.sqrt(np.where(np.diag(matrix) > 0, np.diag(matrix), 1))
        units = np.outer(spread, spread)
        matrix = np.linalg.pinv(matrix / units, rcond=1e-13, hermitian=True) / units
    return Mahalanobis(rows, matrix)


def _radial_basis(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    gamma = params.pop("gamma", None)
    if gamma is None:
        gamma = 1 / (float(variances(rows, ddof=0).sum()) or 1)
    if not isinstance(gamma, numbers.Real) or not 0 < float(gamma) < math.inf:
        raise ValueError(f"metric 'rbf' needs a gamma above 0, not {gamma!r}")
    formula = formulas.RadialBasis(None, float(gamma))
    return RisingWithEuclid(name, rows, formula, {"gamma": float(gamma)}, triangle=True)


def _hamming(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    weights = _per_column(params, "w", rows)
    formula = formulas.Hamming(weights, float(rows.shape[1] if weights is None else weights.sum()))
    kept = None if weights is None else {"w": weights}
    return _by_formula(name, rows, formula, kept, triangle=True)


def _plain(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    formula, triangle = _PLAIN_FORMULAS[name]
    return _by_formula(name, rows, formula(), triangle=triangle)


_ON_VECTORS: dict[str, Callable[[str, Array, float, dict[str, Any]], Metric]] = {
    **dict.fromkeys(MINKOWSKI_NAMES, _minkowski),
    **dict.fromkeys(_PLAIN_FORMULAS, _plain),
    **dict.fromkeys(("cosine", "correlation"), _angular),
    "hamming": _hamming,
    "haversine": lambda name, rows, *_: Haversine(name, rows),
    "mahalanobis": _mahalanobis,
    "precomputed": lambda name, rows, *_: Precomputed(rows),
    "rbf": _radial_basis,
    "seuclidean": _standardised,
    "sqeuclidean": _squared,
}
# Under these a column of two zeros still counts, or the spread of every column is needed.
_DENSE_ONLY = ("correlation", "haversine", "mahalanobis", "nan_euclidean", "rbf", "seuclidean")
# These square values with nothing to fall back on, as Minkowski's formula has.
_SQUARING = ("mahalanobis", "nan_euclidean", "rbf", "seuclidean", "sqeuclidean")
EDIT_METRICS = ("levenshtein", "normalized_levenshtein")
METRIC_NAMES = tuple(sorted((*_ON_VECTORS, *EDIT_METRICS, "pyfunc")))


def make_metric(
    metric: str | Callable[..., float],
    points: Points,
    p: float = 2,
    params: Mapping[str, Any] | None = None,
) -> Metric:
    """The metric of that name for these training points, which supply any parameter not given."""
    unused = dict(params or {})
    if callable(metric) or metric == "pyfunc":
        return UserMetric(metric, points, unused)
    if not isinstance(metric, str) or metric not in METRIC_NAMES:
        raise ValueError(f"unknown metric {metric!r}; choose from {', '.join(METRIC_NAMES)}")
    if metric in EDIT_METRICS:
        made: Metric = Levenshtein(metric)
    else:
        made = _ON_VECTORS[metric](metric, _as_numbers(metric, points), p, unused)
    if unused:
        raise ValueError(f"metric {metric!r} takes no parameter {next(iter(unused))!r}")
    return made


def _as_numbers(name: str, points: Points) -> Array:
    if isinstance(points, Strings | Objects | Parts):
        raise ValueError(
            f"metric {name!r} needs rows of numbers; for strings use 'levenshtein', and for other "
            "objects a function"
        )
    if is_sparse(points) and name in _DENSE_ONLY:
        raise ValueError(f"metric {name!r} is not valid for sparse input; use X.toarray()")
    if name in _SQUARING:
        check_squares(points if isinstance(points, np.ndarray) else points.data, name)
    return points


def _per_column(params: dict[str, Any], name: str, rows: Array) -> Floats | None:
    given = params.pop(name, None)
    if given is None:
        return None
    values = np.array(given, np.float64)
    if values.shape != rows.shape[1:]:
        raise ValueError(f"{name} needs one number for each of the {rows.shape[1]} features")
    if not (np.isfinite(values).all() and values.min() >= 0 and values.any()):
        raise ValueError(f"{name} must be finite, not negative, and not all 0")
    return values
