"""All that can be learned from one set of rows. Later distances build on earlier ones."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from nearkin.arrays import Array, Floats, Ints
from nearkin.features import ColumnWeights, Features, Forest, Projection
from nearkin.metrics import Points
from nearkin.selection.learning.axes import discriminant_axes, principal_axes
from nearkin.selection.learning.nca import neighborhood_components
from nearkin.selection.learning.trees import grow_forest

LEARNERS = ("weights", "lda", "nca", "forest", "nca+forest")

#: What the trees weigh, in distances between two rows drawn at random.
_TREES_WEIGH = {"forest": 8.0, "nca+forest": 1.0}
_MOST_CELLS = 5_000_000
_MOST_ROWS = 20_000
_MOST_AXES = 48
_SIGNS = 16  # the columns that stand in for a category that is kept as codes
_FAINTEST = 1e-3

_thread_pools = cache(ThreadpoolController)
_ONE_AT_A_TIME = threading.Lock()  # the limit is the process's, and must be undone in order


class Learner:
    """Learns from `rows` alone, and applies what it has learned to all of the points."""

    def __init__(
        self,
        vectors: Array,
        codes: Sequence[Array],
        labels: Ints,
        rows: Ints,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        """`codes` are the categories that have too many levels to be among the vectors."""
        self._seed, self._n_jobs = seed, n_jobs
        most = min(_MOST_ROWS, max(1000, _MOST_CELLS // (vectors.shape[1] + _SIGNS * len(codes))))
        rows = self._random().permutation(rows)[:most]
        self._vectors, self._labels = vectors[rows].astype(np.float64), labels[rows]
        self._codes = [column[rows] for column in codes]
        if np.isnan(self._vectors).any():
            raise ValueError("No distance can be learned under a metric that keeps NaN.")

    def apply(self, name: str, features: Features, points: Points) -> tuple[Features, Points]:
        """`features` and `points` are those that the rows were taken from."""
        # On matrices this small, more threads only wait for each other.
        with _ONE_AT_A_TIME, _thread_pools().limit(limits=1, user_api="blas"):
            mapping = self._mapping(name)
        if self._codes:
            weights = np.maximum(self._factors[1], _FAINTEST) ** (features.metric.power or 2)
            encoder = replace(features.encoder, code_weights=tuple(weights.tolist()))
            features = replace(features, encoder=encoder)
        forest = None
        if name in _TREES_WEIGH:
            weight = _TREES_WEIGH[name] * self._typical_distance(mapping, features)
            forest = replace(self._forest, weight=weight)
        return features.with_mapping(mapping, points, self._n_jobs, forest)

    def _mapping(self, name: str) -> ColumnWeights | Projection:
        if name in ("weights", "forest"):
            return ColumnWeights(self._weights)
        if name == "lda":
            return Projection(self._keeping_spread(discriminant_axes(self._vectors, self._labels)))
        return Projection(self._components)

    @cached_property
    def _factors(self) -> tuple[Floats, Floats]:
        """For each dense column, and for each category of codes.

        A level stands in as random signs, which put two levels about as far apart as one-hot does.
        """
        random, dense, categories = self._random(), self._vectors.shape[1], len(self._codes)
        signs = [random.choice([-1, 1], (one.max() + 1, _SIGNS))[one] for one in self._codes]
        vectors = np.hstack([self._vectors, *(one / np.sqrt(_SIGNS) for one in signs)])
        groups = np.r_[:dense, dense + np.arange(categories).repeat(_SIGNS)]
        start = np.ones(len(groups))
        learned = neighborhood_components(vectors, self._labels, start, random, groups)
        factors = _with_spread(vectors, learned, vectors.var(axis=0).sum())
        return factors[:dense], factors[dense::_SIGNS]

    @property
    def _weights(self) -> Floats:
        return self._factors[0]

    @cached_property
    def _components(self) -> Floats:
        axes = self._weights[:, None] * principal_axes(self._vectors * self._weights, _MOST_AXES)
        start = np.eye(axes.shape[1])
        turn = neighborhood_components(self._vectors @ axes, self._labels, start, self._random())
        return self._keeping_spread(axes @ turn)

    @cached_property
    def _forest(self) -> Forest:
        return grow_forest(self._vectors, self._labels, self._random(), self._n_jobs)

    def _keeping_spread(self, linear: Floats) -> Floats:
        """A projection weighs as much beside codes and texts as the weighted columns do."""
        columns = self._vectors * self._weights if self._codes else self._vectors
        return _with_spread(self._vectors, linear, columns.var(axis=0).sum())

    def _typical_distance(self, mapping: ColumnWeights | Projection, features: Features) -> float:
        """Between rows drawn at random, at the power at which the metric's parts add up."""
        steps = np.diff(mapping(self._vectors[:500]), axis=0)
        total = (np.abs(steps) ** (features.metric.power or 2)).sum()
        return float(total / len(steps)) if total else 1.0

    def _random(self) -> np.random.Generator:
        """A fresh one, so that no result depends on which others were asked for."""
        return np.random.default_rng(self._seed)


def _with_spread(vectors: Floats, linear: Floats, wanted: float) -> Floats:
    """A map, scaled to give this total variance. A void map becomes a plain one."""
    mapped = vectors * linear if linear.ndim == 1 else vectors @ linear
    if not (spread := mapped.var(axis=0).sum()) > 0:
        return np.ones_like(linear)
    return np.ascontiguousarray(linear * np.sqrt(wanted / spread))
