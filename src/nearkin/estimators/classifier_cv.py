"""`KNeighborsClassifierCV`: the classifier that chooses its own settings."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from nearkin import cluster
from nearkin.estimators.base import NeighborsEstimator
from nearkin.estimators.classifier import KNeighborsClassifier
from nearkin.features.settings import Roles, Scale
from nearkin.selection import TuningSettings, tune
from nearkin.selection.scoreboard import Scoreboard
from nearkin.selection.settings import Distance
from nearkin.voting import ClassWeight, Cost, Weighting


class KNeighborsClassifierCV(NeighborsEstimator):
    """Choose k, the weighting, the metric, the scaling and a learned distance on held-out rows.

    It takes the parameters of `KNeighborsClassifier`, and leaves out named columns that hold IDs.

    Parameters
    ----------
    n_neighbors, weights, metric, scale : one value, a list, or "auto", default="auto"
        A list of numbers for `scale` is one value: a divisor for each column.
    learn : {"weights", "lda", "nca", "forest", "nca+forest"}, None, a list, or "auto"
        The distance to learn from the labels. `auto` tries them and none, unless each of the four
        settings above has one value; then nothing is learned.
    cv : None, int, Folds, a splitter or a list of splits, default=None
        None is leave-one-out, or 5 folds if `fit` is given `groups`.
    scoring : str, default=None
        `accuracy`, `balanced_accuracy`, `f1`, `f1_macro`, `f1_weighted`, `neg_log_loss` or
        `neg_brier_score`. The best score wins. None reports accuracy; unless some setting is a
        list, the winner is then picked by the Brier score, which is less noisy.
    ensemble : "mlp" or None, default=None
        Blends the vote with a neural classifier, at a weight chosen on held-out rows.
    random_state : int, default=None
        Seeds folds, samples and networks. None is the same as 0.

    Attributes
    ----------
    best_params_, best_score_, best_index_, best_estimator_, cv_results_, n_splits_
        As in `GridSearchCV`. Leave-one-out counts as one split. `best_score_` is the best of many
        tries, so it overstates the accuracy on new rows.

    Examples
    --------
    >>> model = KNeighborsClassifierCV().fit([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> model.predict([[6]]).tolist()
    ['b']
    """

    def __init__(
        self,
        n_neighbors: int | Sequence[int] | str | None = "auto",
        *,
        weights: Weighting | Sequence[Weighting] | None = "auto",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: Distance | Sequence[Distance] | None = "auto",
        metric_params: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        scale: Scale | Sequence[Scale] = "auto",
        ties: str = "share",
        tie_break: str = "shrink",
        encoding: str = "onehot",
        class_weight: ClassWeight | Sequence[ClassWeight] = None,
        cost: Cost | Sequence[Cost] = None,
        roles: Roles | None = None,
        learn: str | Sequence[str | None] | None = "auto",
        cv: Any = None,
        scoring: str | None = None,
        ensemble: str | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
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
        self.learn = learn
        self.cv = cv
        self.scoring = scoring
        self.ensemble = ensemble
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Choose the settings and fit all rows. Each of the `groups` is held out whole."""
        self._check_fit(y)
        given = {field.name: getattr(self, field.name) for field in fields(TuningSettings)}
        settings, n_jobs = TuningSettings(**given), self.n_jobs
        if not cluster.is_partitioned(X):
            tuned = tune(X, y, settings, sample_weight, groups, n_jobs, always_score=True)
        elif groups is None:
            tuned = cluster.tune(X, y, settings, sample_weight, n_jobs, always_score=True)
        else:
            raise ValueError("A sharded model is tuned by leave-one-out, so it takes no groups.")
        board = tuned.scoreboard
        self.cv_results_ = _results(board)
        self.n_splits_ = board.split_scores.shape[1]
        self.best_index_ = board.best
        self.best_params_ = self.cv_results_["params"][board.best]
        self.best_score_ = float(self.cv_results_["mean_test_score"][board.best])
        return self._adopt(tuned.model)

    @property
    def best_estimator_(self) -> KNeighborsClassifier:
        """The fitted model as a plain classifier. Fitting that again would learn no distance."""
        return KNeighborsClassifier.from_model(self.model_, self.n_jobs)


def _results(board: Scoreboard) -> dict[str, Any]:
    params, scores = board.params, board.split_scores
    columns = {name: np.fromiter((one[name] for one in params), object) for name in params[0]}
    columns["n_neighbors"] = columns["n_neighbors"].astype(np.int64)
    return {
        **{f"param_{name}": np.ma.masked_array(values, False) for name, values in columns.items()},
        "params": params,
        **{f"split{split}_test_score": column for split, column in enumerate(scores.T)},
        "mean_test_score": scores.mean(axis=1),
        "std_test_score": scores.std(axis=1),
        "rank_test_score": board.ranks.astype(np.int32),
    }
