"""Metrics on dense vectors."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from nearkin.arrays import Array, Floats, frozen
from nearkin.kernels import formulas
from nearkin.kernels.columns import SEQUENTIAL
from nearkin.kernels.rulers import FormulaRuler, HaversineRuler, MahalanobisRuler, Ruler
from nearkin.metrics.base import Metric
from nearkin.metrics.checks import check_lengths, check_values
from nearkin.metrics.embedding import (
    Direction,
    Embedding,
    Stretch,
    Whitening,
    middle,
    onto_sphere,
    sample_rows,
)

_EUCLID = formulas.Euclidean()


class VectorMetric(Metric):
    """A metric on rows of `columns` numbers."""

    allows_nan = False

    def __init__(self, name: str, rows: Array, params: Mapping[str, Any] | None = None) -> None:
        self.name, self.params = name, params or {}
        self.columns: int = rows.shape[1]

    def check(self, points: Array) -> None:
        if not isinstance(points, np.ndarray):
            raise ValueError(f"metric {self.name!r} was fitted on dense rows of numbers")
        if points.shape[1:] != (self.columns,):
            raise ValueError(f"expected rows of {self.columns} features, got shape {points.shape}")
        check_values(points, allow_nan=self.allows_nan)

    def cost(self, rows: Array) -> float:
        return 3 + 0.5 * min(self.columns, 16) + 0.13 * self.columns


class FormulaMetric(VectorMetric):
    """A metric that one of the kernels' formulas computes."""

    def __init__(
        self,
        name: str,
        rows: Array,
        formula: formulas.Formula,
        params: Mapping[str, Any] | None = None,
        *,
        triangle: bool = False,
    ) -> None:
        super().__init__(name, rows, params)
        self.formula, self.triangle = formula, triangle
        self.allows_nan = isinstance(formula, formulas.NanEuclidean)
        # Wider rows fill the vector lanes by themselves, and a panel would add in another order.
        self.runs_in_panels = self.columns <= SEQUENTIAL and not isinstance(
            formula, formulas.RadialBasis
        )

    def ruler(self, queries: Array, rows: Array) -> Ruler:
        return FormulaRuler(self.formula, _as_queries(queries), frozen(rows))

    def column_terms(self, queries: Array, rows: Array) -> Floats | None:
        if not isinstance(self.formula, formulas.Canberra | formulas.Hamming):
            return None
        return self._terms_by_ruler(queries, rows)

    def _terms_by_ruler(self, queries: Array, rows: Array) -> Floats:
        """The distance in each column alone, by the same formula."""
        alone = FormulaMetric(self.name, rows[:, :1], self.formula._replace(weights=None))
        terms = alone.between(queries.reshape(-1, 1), rows.reshape(-1, 1)).reshape(rows.shape)
        weights = 1.0 if self.formula.weights is None else self.formula.weights
        weighted: Floats = terms ** (self.power or 1) * weights
        return weighted


class Minkowski(FormulaMetric):
    """(sum of weight * |a - b| ** p) ** (1 / p), which covers Manhattan, Euclid and Chebyshev."""

    def __init__(
        self,
        name: str,
        rows: Array,
        p: float,
        weights: Floats | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(name, rows, minkowski_formula(p, weights), params, triangle=p >= 1)
        self.p, self.power = p, None if p == math.inf else p
        self._embedding = self._nearest_plain_norm(rows, self.formula.weights)

    def cost(self, rows: Array) -> float:
        uses_pow = type(self.formula) is formulas.Minkowski
        return 20.0 * (self.columns + 1) if uses_pow else super().cost(rows)

    def embedding(self) -> Embedding:
        return self._embedding

    def box_embedding(self) -> Embedding:
        return Embedding(self.formula, is_the_metric=True)

    def column_terms(self, queries: Array, rows: Array) -> Floats | None:
        return self._terms_by_ruler(queries, rows) if self.power else None

    def _nearest_plain_norm(self, rows: Array, weights: Floats | None) -> Embedding:
        """By Hoelder's inequality, |v|_p >= columns ** min(0, 1/p - 1/q) * |v|_q."""
        q = 1 if self.p < 2 else 2 if self.p <= 8 else math.inf
        norm = minkowski_formula(q, None)
        shrink = self.columns ** min(0, 1 / self.p - 1 / q)
        if weights is None and shrink == 1:
            return Embedding(norm)
        factors = np.ones(self.columns) if weights is None else weights ** (1 / (self.power or 1))
        return Embedding(norm, Stretch(middle(rows), shrink * factors))


class RisingWithEuclid(FormulaMetric):
    """A function of the Euclidean distance that grows with it."""

    def embedding(self) -> Embedding:
        return Embedding(_EUCLID)

    def column_terms(self, queries: Array, rows: Array) -> Floats:
        squares: Floats = np.square(queries - rows.astype(np.float64))
        return squares


class Angular(FormulaMetric):
    """Cosine, or correlation, which is cosine after each row's mean is taken out."""

    def __init__(self, name: str, rows: Array) -> None:
        self._centred = name == "correlation"
        super().__init__(name, rows, formulas.Correlation() if self._centred else formulas.Cosine())
        self._sample = sample_rows(rows, 31)

    def check(self, points: Array) -> None:
        super().check(points)
        check_lengths(points, self.name, centred=self._centred)

    def cost(self, rows: Array) -> float:
        return 8 + super().cost(rows) * (2 if self._centred else 1.3)

    def embedding(self) -> Embedding:
        return self._embedding

    @functools.cached_property
    def _embedding(self) -> Embedding:
        directions, _ = Direction(np.zeros(self.columns), self._centred)(self._sample)
        return Embedding(_EUCLID, Direction(middle(directions), self._centred))


class Mahalanobis(VectorMetric):
    """sqrt(gap @ VI @ gap)."""

    triangle = True

    def __init__(self, rows: Array, inverse_covariance: Floats) -> None:
        super().__init__("mahalanobis", rows, {"VI": inverse_covariance})
        self._form = np.array((inverse_covariance + inverse_covariance.T) / 2, order="C")
        spread = np.sqrt(np.abs(np.diag(self._form)))
        divisors = np.where(spread > 0, spread, 1)
        values, axes = np.linalg.eigh(self._form / divisors / divisors[:, None])
        if values[0] < -1e-9 * self.columns:
            raise ValueError("metric 'mahalanobis' needs a positive semi-definite VI")
        root = axes * np.sqrt(np.maximum(values, 0))
        self._whitening = Whitening(Stretch(middle(rows), spread), root, max(0, -values[0]))

    def ruler(self, queries: Array, rows: Array) -> Ruler:
        return MahalanobisRuler(self._form, _as_queries(queries), frozen(rows))

    def cost(self, rows: Array) -> float:
        return self.columns * super().cost(rows)

    def embedding(self) -> Embedding:
        return Embedding(_EUCLID, self._whitening)


class Haversine(VectorMetric):
    """The angle on a sphere between rows of (latitude, longitude), in radians."""

    triangle = True

    def check(self, points: Array) -> None:
        super().check(points)
        if self.columns != 2:
            raise ValueError("metric 'haversine' needs 2 columns: latitude and longitude")
        if np.abs(points[:, 0]).max(initial=0) > math.pi / 2 + 1e-6:
            raise ValueError(
                "metric 'haversine' needs (latitude, longitude) in radians, but a latitude is "
                "beyond pi/2; convert degrees with numpy.radians"
            )

    def ruler(self, queries: Array, rows: Array) -> Ruler:
        return HaversineRuler(_as_queries(queries), frozen(rows))

    def cost(self, rows: Array) -> float:
        return 70.0

    def embedding(self) -> Embedding:
        return Embedding(_EUCLID, onto_sphere)


def minkowski_formula(p: float, weights: Floats | None) -> formulas.Formula:
    if weights is not None and p == math.inf:
        weights = (weights > 0).astype(np.float64)
    named = {1: formulas.Manhattan, 2: formulas.Euclidean, math.inf: formulas.Chebyshev}
    if p in named:
        return named[p](weights)
    if p == int(p) and p < 2**31:
        return formulas.WholeMinkowski(weights, int(p))
    return formulas.Minkowski(weights, float(p))


def _as_queries(queries: Array) -> Floats:
    """Queries are few at a time, so one compiled form serves both precisions."""
    return frozen(queries.astype(np.float64, copy=False))
