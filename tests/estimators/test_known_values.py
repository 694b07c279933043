"""Values worked by hand, published, or given by Weka 3.6.14's IBk."""

import csv
from importlib.resources import files

import numpy as np
import pytest

from nearkin import KNeighborsClassifier


def bundled(name):
    _, *rows = csv.reader(
        files("nearkin.datasets").joinpath(f"{name}.csv").read_text().splitlines()
    )
    table = np.array(rows)
    return table[:, :-1].astype(float), table[:, -1]


def fitted(values, labels, k, **settings):
    return KNeighborsClassifier(k, **settings).fit(np.c_[values], list(labels))


@pytest.mark.parametrize(
    ("weights", "shares", "label"),
    [
        ("distance", [0.3879, 0.4911, 0.1209], "1"),
        ("uniform", [0.3333, 0.5, 0.1667], "1"),
        ("reverse", [0.4012, 0.4878, 0.1110], "1"),
        ("centroid", [0.5667, 0.4056, 0.0278], "0"),
    ],
)
def test_the_33_points(weights, shares, label):
    X, y = bundled("points")
    model, query = KNeighborsClassifier(6, weights=weights).fit(X[:, 1:], y), [[0.35, 0.38]]
    assert model.kneighbors(query)[1].tolist() == [[3, 12, 0, 15, 13, 30]]
    assert model.predict_proba(query).round(4).tolist() == [shares]
    assert model.predict(query).tolist() == [label]


def test_one_iris():
    model, query = KNeighborsClassifier().fit(*bundled("iris")), [[7, 3, 4.8, 1.5]]
    assert model.predict(query).tolist() == ["Iris-versicolor"]
    assert model.kneighbors(query)[1].tolist() == [[52, 50, 76, 86, 77]]


def test_every_third_iris():
    X, y = bundled("iris")
    numbers = np.arange(1, 151)
    held = numbers % 3 == 0
    predicted = KNeighborsClassifier(7).fit(X[~held], y[~held]).predict(X[held])
    assert numbers[held][predicted != y[held]].tolist() == [78, 84]


@pytest.mark.parametrize(
    ("metric", "at_one", "at_five"),
    [("euclidean", 150, 143), ("manhattan", 156, 150), ("chebyshev", 143, 137)],
)
def test_wekas_counts_on_glass(metric, at_one, at_five):
    X, y = bundled("glass")
    model = KNeighborsClassifier(1, metric=metric, scale="minmax", ties="all").fit(X, y)
    assert (model.predict(None) == y).sum() == at_one
    assert (model.set_params(n_neighbors=5).predict(None) == y).sum() == at_five


@pytest.mark.parametrize(
    ("weights", "votes"),
    [
        ("inverse_square", [16, 4, 1]),
        ("inverse_shifted", [15, 10, 6]),
        ("complement", [3, 2, 0]),
        ("dudani", [3, 2, 0]),
        ("rank", [3, 2, 1]),
        ("optimal", [5, 3, 1]),
        ("triangular", [4, 3, 1]),
        ("epanechnikov", [24, 21, 9]),
        ("biweight", [24**2, 21**2, 9**2]),
        ("triweight", [24**3, 21**3, 9**3]),
        ("cosine", [0.45964954, 0.39100126, 0.14934919]),
    ],
)
def test_weights_at_distances_one_two_and_four(weights, votes):
    model = KNeighborsClassifier(3, weights=weights)
    model.fit([[1, 0], [2, 0], [4, 0], [5, 0]], [0, 1, 2, 2])
    assert np.allclose(model.predict_proba([[0, 0]]), np.divide(votes, sum(votes)))


@pytest.mark.parametrize(
    ("values", "labels", "query", "k", "settings", "shares"),
    [
        ([4, 6, 6], "abb", 5, 1, {}, [1 / 3, 2 / 3]),
        ([4, 6, 6], "abb", 5, 1, {"ties": "first"}, [1, 0]),
        ([0, 2, 2, 2, 2], "abbbb", 0, 2, {}, [0.5, 0.5]),
        ([0, 2, 2, 2, 2], "abbbb", 0, 2, {"ties": "all"}, [0.2, 0.8]),
        ([0.1, 0.5], "ab", 0.3, 1, {}, [0.5, 0.5]),
        ([0] * 200, "a" * 3 + "b" * 197, 0, 3, {}, [0.015, 0.985]),
        ([2, 2.5, 2.5], "abb", 2, 3, {"weights": "inverse_square"}, [1, 0]),
        ([1, 2, 3], "aab", 0, 3, {"class_weight": {"a": 1, "b": 4}}, [1 / 3, 2 / 3]),
        ([1, 2], "ab", 0, 2, {"weights": "triangular"}, [2 / 3, 1 / 3]),
        ([0, 0, 0], "aab", 0, 2, {"weights": "triangular"}, [2 / 3, 1 / 3]),
    ],
)
def test_small_votes(values, labels, query, k, settings, shares):
    model = fitted(values, labels, k, **settings)
    assert np.allclose(model.predict_proba([[query]]), [shares], atol=0)


def test_costs():
    assert fitted([1, 2, 3], "aab", 3, cost=[[0, 1], [5, 0]]).predict([[0]]).tolist() == ["b"]


def test_a_row_with_no_column_in_common_does_not_vote():
    model = KNeighborsClassifier(3, metric="nan_euclidean")
    model.fit([[1.1, 0], [1.2, 0], [np.nan, 7]], ["b", "b", "a"])
    assert model.predict_proba([[1, np.nan]]).tolist() == [[0, 1]]
    with pytest.raises(ValueError, match="Row 1 has no neighbour"):
        model.predict([[1, 1], [np.nan, np.nan]])
