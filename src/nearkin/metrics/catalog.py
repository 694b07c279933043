"""From a metric's name and parameters to the metric."""

import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.kernels import formulas
from nearkin.metrics.base import Metric
from nearkin.metrics.checks import check_values
from nearkin.metrics.points import Points
from nearkin.metrics.vectors import (
    Angular,
    FormulaMetric,
    Haversine,
    Mahalanobis,
    Minkowski,
    RisingWithEuclid,
)

MINKOWSKI_POWERS = {
    **dict.fromkeys(("euclidean", "l2"), 2),
    **dict.fromkeys(("manhattan", "cityblock", "l1"), 1),
    **dict.fromkeys(("chebyshev", "infinity"), math.inf),
}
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


def _minkowski(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    p = MINKOWSKI_POWERS.get(name, params.pop("p", p))
    if not isinstance(p, numbers.Real) or not float(p) > 0:
        raise ValueError(f"p must be a number above 0, not {p!r}")
    weights = _per_column(params, "w", rows)
    return Minkowski(name, rows, float(p), weights, None if weights is None else {"w": weights})


def _standardised(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    variances = _per_column(params, "V", rows)
    if variances is None:
        check_values(rows)
        variances = (rows - rows[0].astype(np.float64)).var(axis=0, ddof=min(1, len(rows) - 1))
        variances[variances == 0] = 1
    if variances.min() < 1e-300:
        raise ValueError("metric 'seuclidean' needs a variance V above 0 for each column")
    return Minkowski(name, rows, 2, 1 / variances, {"V": variances})


def _mahalanobis(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    inverse, covariance = params.pop("VI", None), params.pop("V", None)
    if inverse is None and covariance is None:
        check_values(rows)
        shifted = rows - rows[0].astype(np.float64)
        covariance = np.cov(shifted, rowvar=False, ddof=min(1, len(rows) - 1))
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
        check_values(rows)
        gamma = 1 / (float(rows.var(axis=0, dtype=np.float64).sum()) or 1)
    if not isinstance(gamma, numbers.Real) or not 0 < float(gamma) < math.inf:
        raise ValueError(f"metric 'rbf' needs a gamma above 0, not {gamma!r}")
    formula = formulas.RadialBasis(None, float(gamma))
    return RisingWithEuclid(name, rows, formula, {"gamma": float(gamma)}, triangle=True)


def _hamming(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    weights = _per_column(params, "w", rows)
    formula = formulas.Hamming(weights, float(rows.shape[1] if weights is None else weights.sum()))
    kept = None if weights is None else {"w": weights}
    return FormulaMetric(name, rows, formula, kept, triangle=True)


def _plain(name: str, rows: Array, p: float, params: dict[str, Any]) -> Metric:
    formula, triangle = _PLAIN_FORMULAS[name]
    return FormulaMetric(name, rows, formula(), triangle=triangle)


_ON_VECTORS: dict[str, Callable[[str, Array, float, dict[str, Any]], Metric]] = {
    **dict.fromkeys(("minkowski", "p", *MINKOWSKI_POWERS), _minkowski),
    **dict.fromkeys(_PLAIN_FORMULAS, _plain),
    **dict.fromkeys(("cosine", "correlation"), lambda name, rows, *_: Angular(name, rows)),
    "hamming": _hamming,
    "haversine": lambda name, rows, *_: Haversine(name, rows),
    "mahalanobis": _mahalanobis,
    "rbf": _radial_basis,
    "seuclidean": _standardised,
    "sqeuclidean": lambda name, rows, *_: RisingWithEuclid(name, rows, formulas.SquaredEuclidean()),
}
METRIC_NAMES = tuple(sorted(_ON_VECTORS))


def make_metric(
    metric: str | Callable[..., float],
    points: Points,
    p: float = 2,
    params: Mapping[str, Any] | None = None,
) -> Metric:
    """The metric of that name for these training points, which supply any parameter not given."""
    if not isinstance(metric, str) or metric not in METRIC_NAMES:
        raise ValueError(f"unknown metric {metric!r}; choose from {', '.join(METRIC_NAMES)}")
    if not isinstance(points, np.ndarray):
        raise ValueError(f"metric {metric!r} needs dense rows of numbers")
    unused = dict(params or {})
    made = _ON_VECTORS[metric](metric, points, p, unused)
    if unused:
        raise ValueError(f"metric {metric!r} takes no parameter {next(iter(unused))!r}")
    return made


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
