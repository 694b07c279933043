"""One search must score each candidate as fitting that candidate alone would."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import model_selection as splitters
from sklearn import neighbors
from sklearn.metrics import get_scorer

from nearkin import KNeighborsClassifier, KNeighborsClassifierCV
from nearkin.voting import WEIGHTINGS

FIXED = {"metric": "euclidean", "scale": None, "learn": None}


def table(tied, rows=60, classes=3):
    random = np.random.default_rng(rows)
    y = np.arange(rows) % classes
    X = random.normal(size=(rows, 2)) + y[:, None]
    return (X.round() if tied else X), y


def refitted(search, X, y, splits, sample_weight=None, **shared):
    """(candidates, splits)"""
    weight = np.ones(len(y)) if sample_weight is None else sample_weight

    def accuracy(params, train, test):
        params = {name: value for name, value in params.items() if name != "learn"}
        model = KNeighborsClassifier(**params, **{"tie_break": "shrink", **shared})
        return model.fit(X[train], y[train], weight[train]).score(X[test], y[test], weight[test])

    return np.array([[accuracy(p, *s) for s in splits] for p in search.cv_results_["params"]])


def split_scores(search):
    names = (f"split{split}_test_score" for split in range(search.n_splits_))
    return np.column_stack([search.cv_results_[name] for name in names])


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("ties", ["share", "all", "first"])
def test_folds_equal_refitting(tied, ties):
    X, y = table(tied)
    splits = list(splitters.KFold(3, shuffle=True, random_state=0).split(X))
    search = KNeighborsClassifierCV(
        [1, 2, 6, 13], weights=WEIGHTINGS, ties=ties, cv=splits, **FIXED
    )
    expected = refitted(search.fit(X, y), X, y, splits, ties=ties)
    np.testing.assert_allclose(split_scores(search), expected, rtol=1e-12)


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("ties", ["share", "all", "first"])
@pytest.mark.parametrize("tie_break", ["lowest", "shrink", "nearest"])
def test_leave_one_out_equals_refitting(tied, ties, tie_break):
    X, y = table(tied, rows=30)
    shared = {"ties": ties, "tie_break": tie_break}
    search = KNeighborsClassifierCV([1, 4, 28], weights=["uniform", "gaussian"], **shared, **FIXED)
    expected = refitted(search.fit(X, y), X, y, list(splitters.LeaveOneOut().split(X)), **shared)
    np.testing.assert_allclose(search.cv_results_["mean_test_score"], expected.mean(axis=1))


def test_weights_costs_and_a_weights_function_equal_refitting():
    X, y = table(tied=True)
    sample_weight = np.arange(len(y)) % 4
    shared = {"class_weight": "balanced", "cost": [[0, 1, 5], [1, 0, 1], [2, 1, 0]]}
    splits = list(splitters.StratifiedKFold(3).split(X, y))
    weights = ["rank", lambda distances: np.exp(-distances)]
    search = KNeighborsClassifierCV([2, 7], weights=weights, cv=splits, **shared, **FIXED)
    expected = refitted(search.fit(X, y, sample_weight), X, y, splits, sample_weight, **shared)
    np.testing.assert_allclose(split_scores(search), expected)


def test_many_folded_copies_equal_the_models_own_leave_one_out():
    X, y = table(tied=True, rows=3000)
    search = KNeighborsClassifierCV([1, 10, 200], weights="uniform", **FIXED).fit(X, y)
    models = (KNeighborsClassifier(k, tie_break="shrink").fit(X, y) for k in (1, 10, 200))
    expected = [model.score(None, y) for model in models]
    np.testing.assert_allclose(search.cv_results_["mean_test_score"], expected)


@pytest.mark.parametrize(
    ("scoring", "classes"),
    [
        *((name, 3) for name in ("accuracy", "balanced_accuracy", "f1_macro", "f1_weighted")),
        *((name, 2) for name in ("f1", "neg_brier_score")),
        ("neg_brier_score", 3),
        ("neg_log_loss", 3),
    ],
)
def test_results_are_those_of_a_grid_search(scoring, classes):
    X, y = table(tied=False, rows=100, classes=classes)
    grid = {"n_neighbors": [1, 2, 5, 12], "weights": ["uniform", "distance"]}
    ours = KNeighborsClassifierCV(**grid, cv=4, scoring=scoring, tie_break="lowest", **FIXED)
    theirs = splitters.GridSearchCV(neighbors.KNeighborsClassifier(), grid, cv=4, scoring=scoring)
    ours.fit(X, y), theirs.fit(X, y)
    for name in ("mean_test_score", "std_test_score", "split3_test_score", "param_n_neighbors"):
        np.testing.assert_allclose(ours.cv_results_[name], theirs.cv_results_[name], atol=1e-12)
    assert ours.best_params_ == theirs.best_params_ | FIXED
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    assert get_scorer(scoring)(ours, X, y) == pytest.approx(theirs.score(X, y))


@pytest.mark.parametrize("cv", [None, 3])
def test_precomputed_distances_score_as_their_rows_do(cv):
    X, y = table(tied=False)
    rows = KNeighborsClassifierCV(cv=cv, **FIXED).fit(X, y)
    distances = KNeighborsClassifierCV(cv=cv, metric="precomputed").fit(cdist(X, X), y)
    np.testing.assert_allclose(split_scores(distances), split_scores(rows))


def test_a_row_is_held_out_with_its_accidental_copies():
    X, y = table(tied=False)
    sources = np.repeat(np.arange(len(y)), [1, 2, 3, 20] * 15)
    X, y = X[sources], y[sources]
    search = KNeighborsClassifierCV([1, 25], weights=["uniform", "triangular"], **FIXED).fit(X, y)
    splits = list(splitters.LeaveOneGroupOut().split(X, y, sources))
    expected = refitted(search, X, y, splits) @ np.bincount(sources) / len(y)
    np.testing.assert_allclose(search.cv_results_["mean_test_score"], expected)
