"""What every nearkin estimator can do once it is fitted.

The work is all in `Model`. scikit-learn's validation helpers cost more than a small search does,
so none is on the way to a prediction.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError

from nearkin import cluster, uncertainty
from nearkin.arrays import Array, Bools
from nearkin.model import Model
from nearkin.model.results import labels_of
from nearkin.selection.condensing import Condenser, Seed, condense_model
from nearkin.uncertainty import impartial
from nearkin.voting.labels import check_same_kind, encode_outputs
from nearkin.voting.voters import read_row_weights

if TYPE_CHECKING:
    import polars as pl

    from nearkin.estimators.classifier import KNeighborsClassifier
    from nearkin.present import Explanations


class NeighborsEstimator(MultiOutputMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass fits a `Model` and hands it to `_adopt`."""

    metric_params: Mapping[str, Any] | None
    n_jobs: int | None
    _model: Model

    @property
    def model_(self) -> Model:
        """The fitted model."""
        try:
            return self._model
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            ) from None

    def predict(self, X: Any) -> Any:
        """The label of each row of `X`. If `X` is None, each training row's, by the others.

        A Dask collection or a Parquet folder gets a lazy Dask collection back, here and from
        `predict_proba` and `kneighbors`.
        """
        if cluster.is_partitioned(X):
            return cluster.predict(self.model_, X)
        if X is None:
            return labels_of(impartial.answers(self.model_, None, False, self.n_jobs))
        return self.model_.predict(X, self.n_jobs)

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the vote, shape (rows, classes), in the order of `classes_`.

        With several outputs, a list of such arrays. `X` may be None, as for `predict`.
        """
        if cluster.is_partitioned(X):
            shares = cluster.predict_proba(self.model_, X)
        else:
            shares = [one.shares for one in impartial.answers(self.model_, X, True, self.n_jobs)]
        return shares if len(shares) > 1 else shares[0]

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows with every label right. `X=None` gives the leave-one-out accuracy."""
        if cluster.is_partitioned(X):
            return cluster.score(self.model_, X, y, sample_weight, _right)
        right = _right(self.predict(X), y)
        weights = read_row_weights(sample_weight, len(right))
        if len(weights) and not weights.any():
            raise ValueError("Every sample_weight is zero, so there is no row to score.")
        return float(np.average(right, weights=weights if len(weights) else None))

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The nearest training rows of each row of `X`, in order of distance, then row number.

        Returns `(distances, rows)`, each of shape (rows of X, n_neighbors), or the rows alone.
        If `X` is None, each training row gets its neighbours among the others.
        """
        if cluster.is_partitioned(X):
            found = cluster.kneighbors(self.model_, X, n_neighbors)
        else:
            found = self.model_.kneighbors(X, n_neighbors, self.n_jobs)
        return found if return_distance else found[1]

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """`kneighbors` as a sparse matrix, (rows of X, training rows), of ones or of distances."""
        if mode not in ("connectivity", "distance"):
            raise ValueError(f'Unsupported mode {mode!r}: use "connectivity" or "distance".')
        distances, rows = self.kneighbors(X, n_neighbors)
        values = distances.ravel() if mode == "distance" else np.ones(rows.size)
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        as_array = get_config().get("sparse_interface") == "sparray"
        graph = scipy.sparse.csr_array if as_array else scipy.sparse.csr_matrix
        return graph((values, rows.ravel(), starts), shape=(len(rows), self.n_samples_fit_))

    def explain(self, X: Any, y: Any = None, *, output: int = 0) -> Explanations:
        """Why each row of `X` gets its label: a sequence of explanations, ready to print.

        With the true labels `y`, wrong predictions are marked. If `X` is None, each training row
        is explained by the others. With several columns of labels, `output` picks one.
        """
        from nearkin.present import explain

        return explain(self.model_, X, truth=y, output=output, n_jobs=self.n_jobs)

    def assess(
        self,
        X: Any,
        *,
        min_confidence: float | None = None,
        max_novelty: float | None = None,
        output: int = 0,
    ) -> uncertainty.Assessment:
        """The `labels`, `confidence` and `novelty` of the rows of `X`.

        Its `predictions` hold None for each row that is less confident or more novel than asked.
        """
        return uncertainty.assess(
            self.model_, X, min_confidence, max_novelty, output=output, n_jobs=self.n_jobs
        )

    def calibrate(self, X: Any, y: Any) -> Self:
        """Prepare `predict_set`, from labelled rows that took no part in fitting or tuning.

        The calibration is saved with the model, and dropped when its rows or its vote change.
        """
        return self._adopt(uncertainty.calibrate(self.model_, X, y, self.n_jobs))

    def predict_set(
        self, X: Any, coverage: float = 0.9, *, per_class: bool = False
    ) -> list[set[Any]]:
        """For each row a set of labels, which holds the true one for `coverage` of rows or more.

        With `per_class`, that is so among the rows of each class. It needs `calibrate` first.
        """
        return uncertainty.assess(
            self.model_, X, coverage=coverage, per_class=per_class, n_jobs=self.n_jobs
        ).sets

    def suspects(self, top: int | None = 20, *, output: int = 0) -> pl.DataFrame:
        """The training rows most likely to be mislabelled, the likeliest first."""
        return uncertainty.suspects(self.model_, top, output=output, n_jobs=self.n_jobs).to_frame()

    def condensed(
        self, method: str = "hart", *, n_neighbors: int = 3, random_state: Seed = None
    ) -> KNeighborsClassifier:
        """A classifier of only the rows worth keeping, under this one's scaling and distance.

        The parameters are those of `nearkin.condense`. After Hart's rule, one neighbour votes.
        """
        from nearkin.estimators.classifier import KNeighborsClassifier

        condenser = Condenser(method, n_neighbors, random_state)
        smaller, condensed = condense_model(self.model_, condenser, self.n_jobs)
        condensed.warn_of_conflicts()
        return KNeighborsClassifier.from_model(smaller, self.n_jobs)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, training rows included, to a file that `nearkin.load` reads."""
        cluster.save_model(self.model_, path)

    def _check_fit(self, y: Any) -> None:
        if not (self.n_jobs is None or (isinstance(self.n_jobs, int | np.integer) and self.n_jobs)):
            raise ValueError(f"n_jobs must be None or a whole number but 0, not {self.n_jobs!r}.")
        if not isinstance(self.metric_params, Mapping | None):
            raise ValueError(f"metric_params must be a dict or None, not {self.metric_params!r}.")
        if getattr(y, "shape", ())[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=3)

    def _adopt(self, model: Model) -> Self:
        """Become the face of `model`, with the fitted attributes that scikit-learn's class has."""
        self._model = model
        features, classes = model.features, [voters.classes for voters in model.outputs]
        self.outputs_2d_ = len(classes) > 1
        self.classes_ = classes if self.outputs_2d_ else classes[0]
        self.n_samples_fit_ = len(model)
        self.n_features_in_ = features.n_features_in
        self.effective_metric_, self.effective_metric_params_ = _effective_metric(model)
        if features.names is None:
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = np.array(features.names, dtype=object)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        metric = getattr(self, "metric", None)
        tags.classifier_tags.multi_label = True
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = metric == "precomputed"
        tags.input_tags.allow_nan = metric != "precomputed"
        return tags


def _right(predicted: Array, y: Any) -> Bools:
    """Which rows have every label right."""
    columns, outputs = predicted.reshape(len(predicted), -1).T, encode_outputs(y)
    shape = len(outputs[0].codes), len(outputs)
    if shape != columns.T.shape:
        raise ValueError(f"y has shape {shape}, but the predictions have {columns.T.shape}.")
    right = np.ones(len(predicted), bool)
    for column, (classes, codes) in zip(columns, outputs, strict=True):
        check_same_kind(classes, column)
        right &= classes[codes] == column
    return right


_NAMED_POWERS = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


def _effective_metric(model: Model) -> tuple[object, dict[str, Any]]:
    settings, metric = model.features.settings, model.features.metric
    params = dict(settings.metric_params or {})
    if settings.metric_is_open and metric.name not in ("minkowski", "euclidean"):
        return metric.name, params
    if settings.metric not in ("minkowski", "auto", None):
        return settings.metric, params
    power, weights = params.pop("p", settings.p), params.pop("w", None)
    if weights is None and power in _NAMED_POWERS:
        return _NAMED_POWERS[power], params
    return metric.name, {**params, "p": power, "w": weights}
