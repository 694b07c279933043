"""`KNeighborsClassifier`: scikit-learn's class of that name, and more."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from operator import attrgetter, is_
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.exceptions import NotFittedError

from nearkin import cluster
from nearkin.arrays import is_from
from nearkin.estimators.base import NeighborsEstimator
from nearkin.features import FeatureSettings
from nearkin.features.settings import Roles, Scale
from nearkin.model import Model, SearchSettings
from nearkin.voting import ClassWeight, Cost, VoteSettings, Weighting

_FEATURE_NAMES = ("metric", "p", "metric_params", "scale", "encoding", "roles")
_VOTE_NAMES = tuple(field.name for field in fields(VoteSettings))
_read_parameters = attrgetter(*_FEATURE_NAMES, *_VOTE_NAMES)


class KNeighborsClassifier(NeighborsEstimator):
    """Classify each row by the vote of its nearest training rows, found exactly.

    `n_neighbors`, `weights`, `ties`, `tie_break`, `class_weight`, `cost` and `n_jobs` may be
    changed on a fitted model, and take effect at once.

    Parameters
    ----------
    n_neighbors : int, default=5
    weights : str or callable, default="uniform"
        `uniform`, `distance`, `inverse_square`, `inverse_shifted`, `complement`, `reverse`,
        `centroid`, `rank`, `dudani`, `triangular`, `epanechnikov`, `biweight`, `triweight`,
        `cosine`, `gaussian`, `optimal`, or a function from a matrix of distances to weights.
    algorithm : {"auto", "brute", "kd_tree", "ball_tree", "cover_tree"}, default="auto"
        Changes the time, never the answer.
    leaf_size : int, default=30
        Has no effect: leaves are sized to the processor's vectors.
    p : float, default=2
        The power of the Minkowski distance.
    metric : str or callable, default="minkowski"
        Any name that scikit-learn takes; `rbf`, `gower`, `levenshtein` or
        `normalized_levenshtein`; or a function of two training items.
    metric_params : dict, default=None
    n_jobs : int, default=None
        Threads. None uses every core that the process may use.
    scale : {"auto", "standard", "minmax", "robust", "quantile"}, None or array, default="auto"
        `auto` leaves a table of numbers alone and standardises any other. An array gives a
        divisor for each column.
    ties : {"share", "all", "first"}, default="share"
        Rows as far as the k-th share its place, all vote in full, or vote by row number.
    tie_break : {"lowest", "shrink", "nearest"}, default="lowest"
        Among classes with equal votes: the first in sorted order, the one that leads once the
        farthest rows are dropped, or the one with the closest row.
    encoding : {"onehot", "effect", "autoencoder"}, default="onehot"
        How categories enter the distance.
    class_weight : dict or "balanced", default=None
        Multiplies each class's votes.
    cost : array or dict of dicts, default=None
        `cost[true][predicted]`. The label is then the one of least expected cost.
    roles : dict, default=None
        Overrides what a column is taken to be, by its name or place.

    Attributes
    ----------
    classes_, effective_metric_, effective_metric_params_, n_features_in_, feature_names_in_,
    n_samples_fit_, outputs_2d_
        As in scikit-learn.
    model_ : nearkin.model.Model

    Examples
    --------
    >>> model = KNeighborsClassifier(n_neighbors=3).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    >>> model.predict([[1.1]])
    array([0])
    """

    # scikit-learn's class takes no weights, so routed ones reach `fit` only on request.
    __metadata_request__fit: ClassVar = {"sample_weight": False}

    # As they were when the model was made. Before any fit, something that no parameter is.
    _fitted_parameters: tuple[object, ...] = (NotImplemented,)

    def __init__(
        self,
        n_neighbors: int | None = 5,
        *,
        weights: Weighting | None = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: str | Callable[..., float] | None = "minkowski",
        metric_params: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        scale: Scale = "auto",
        ties: str = "share",
        tie_break: str = "lowest",
        encoding: str = "onehot",
        class_weight: ClassWeight | Sequence[ClassWeight] = None,
        cost: Cost | Sequence[Cost] = None,
        roles: Roles | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.scale = scale
        self.ties = ties
        self.tie_break = tie_break
        self.encoding = encoding
        self.class_weight = class_weight
        self.cost = cost
        self.roles = roles

    @classmethod
    def from_model(cls, model: Model, n_jobs: int | None = None) -> Self:
        """A fitted estimator with the settings of `model`."""
        features = {name: getattr(model.features.settings, name) for name in _FEATURE_NAMES}
        settings = {**features, **vars(model.vote_settings), **vars(model.rows.settings)}
        return cls(**settings, n_jobs=n_jobs)._adopt(model)

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Remember the rows of `X` and their labels `y`, one column or several.

        `X` is an array, a sparse matrix, a pandas or Polars frame, a list of strings, or a list of
        anything that a callable metric takes. `sample_weight` multiplies each row's vote, and a
        row of weight 0 is no neighbour.

        A Dask collection or a Parquet folder gives a sharded model, whose rows stay on the
        workers. `y` and `sample_weight` may then name columns of `X`.
        """
        return self._adopt(self._first_fit(X, y, sample_weight))

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add rows, which may be of new classes. A scaling is renewed as the rows double.

        `classes` is never needed. It gives classes a column in `predict_proba` before they have
        rows; with several outputs it is a list for each.
        """
        if self.__sklearn_is_fitted__():
            return self._adopt(self.model_.extended(X, y, sample_weight, classes, self.n_jobs))
        return self._adopt(self._first_fit(X, y, sample_weight, classes))

    @property
    def model_(self) -> Model:
        """The fitted model, voting as the parameters now say."""
        if all(map(is_, _read_parameters(self), self._fitted_parameters, strict=False)):
            return self._model
        model = super().model_
        for name, fitted in zip(_FEATURE_NAMES, self._fitted_parameters, strict=False):
            if not _same(getattr(self, name), fitted):
                raise NotFittedError(f"{name} has changed since the fit. Call 'fit' again.")
        return self._adopt(model.with_vote(self._vote_settings()))._model

    def _adopt(self, model: Model) -> Self:
        super()._adopt(model)
        self._fitted_parameters = _read_parameters(self)
        return self

    def _first_fit(
        self, X: Any, y: Any, sample_weight: ArrayLike | None, classes: Any = None
    ) -> Model:
        self._check_fit(y)
        features = FeatureSettings(**{name: getattr(self, name) for name in _FEATURE_NAMES})
        if is_from("sklearn.metrics", "DistanceMetric", self.metric):
            features = replace(features, metric=partial(_measure, self.metric))
        scans = self.algorithm in ("kd_tree", "ball_tree") and issparse(X)  # as scikit-learn does
        search = SearchSettings("brute" if scans else self.algorithm, self.leaf_size)
        vote = self._vote_settings()
        if cluster.is_partitioned(X):
            return cluster.fit(X, y, features, vote, search, sample_weight)
        return Model.fit(X, y, features, vote, search, sample_weight, classes, self.n_jobs)

    def _vote_settings(self) -> VoteSettings:
        weights = "uniform" if self.weights is None else self.weights
        k = VoteSettings.n_neighbors if self.n_neighbors is None else self.n_neighbors
        return VoteSettings(k, weights, self.ties, self.tie_break, self.class_weight, self.cost)


def load(path: str | os.PathLike[str]) -> KNeighborsClassifier:
    """The fitted classifier in a file from `save` or `nearkin train`. Loading runs no code."""
    return KNeighborsClassifier.from_model(cluster.load_model(path))


def _measure(metric: Any, one: Any, other: Any) -> float:
    return float(metric.pairwise([one], [other])[0, 0])


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    return one is other or np.array_equal(one, other)
