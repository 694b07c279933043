"""Each column's share of a distance, against the formulas."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

from nearkin import KNeighborsClassifier
from nearkin.features import ColumnWeights, Network, Projection
from nearkin.model import Model
from nearkin.present import explain

RANDOM = np.random.default_rng(0)
ROWS, QUERY = RANDOM.normal(size=(30, 3)) * [1, 10, 3], RANDOM.normal(size=(1, 3))
LABELS = np.arange(30) % 2


def unit(vector):
    return vector / np.linalg.norm(vector)


def assert_shares(explanation, terms, query=QUERY[0], rows=ROWS):
    for row in [*explanation.neighbors, explanation.rival]:
        expected = terms(query, rows[row.row])
        assert list(row.contributions.values()) == pytest.approx(expected / expected.sum())


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(
    ("settings", "terms"),
    [
        ({}, lambda a, b: (a - b) ** 2),
        ({"metric": "manhattan"}, lambda a, b: abs(a - b)),
        ({"p": 3, "metric_params": {"w": [1, 0, 5]}}, lambda a, b: abs(a - b) ** 3 * [1, 0, 5]),
        ({"scale": "standard"}, lambda a, b: (a - b) ** 2 / ROWS.var(axis=0)),
        ({"metric": "cosine"}, lambda a, b: (unit(a) - unit(b)) ** 2),
    ],
)
def test_sums_over_columns(settings, terms, form):
    model = KNeighborsClassifier(**settings).fit(form(ROWS), LABELS)
    assert_shares(model.explain(form(QUERY))[0], terms)


@pytest.mark.parametrize(
    ("metric", "terms"),
    [
        ("chebyshev", lambda a, b: 1.0 * (abs(a - b) == abs(a - b).max())),
        ("canberra", lambda a, b: abs(a - b) / (abs(a) + abs(b))),
        ("correlation", lambda a, b: (unit(a - a.mean()) - unit(b - b.mean())) ** 2),
        ("mahalanobis", lambda a, b: (a - b) ** 2 * np.diag(np.linalg.inv(np.cov(ROWS.T)))),
        ("nan_euclidean", lambda a, b: (a - b) ** 2),
    ],
)
def test_other_metrics(metric, terms):
    assert_shares(KNeighborsClassifier(metric=metric).fit(ROWS, LABELS).explain(QUERY)[0], terms)


def mapped(mapping):
    plain = Model.fit(ROWS, LABELS)
    features, points = plain.features.with_mapping(mapping, plain.rows.points)
    return explain(Model.from_parts(features, points, plain.outputs), QUERY)[0]


def test_learned_maps_are_traced_back_to_the_columns():
    factors, matrix = np.array([3.0, 0, 1]), RANDOM.normal(size=(3, 2))
    assert_shares(mapped(ColumnWeights(factors)), lambda a, b: ((a - b) * factors) ** 2)
    assert_shares(mapped(Projection(matrix)), lambda a, b: (a - b) ** 2 * (matrix**2).sum(axis=1))


def test_no_split_is_invented():
    network = Network((RANDOM.normal(size=(3, 2)),), (np.zeros(2),))
    own = KNeighborsClassifier(metric=lambda a, b: abs(a - b).sum()).fit(ROWS, LABELS)
    for one in (mapped(network), own.explain(QUERY)[0]):
        assert one.neighbors[0].contributions is None
        assert "Percentages" not in str(one)


def test_a_mixed_table_splits_by_its_own_columns():
    number = np.arange(280)
    X = pl.DataFrame(
        {
            "key": [f"r{n}" for n in number],
            "word": [f"word{n}" for n in number],
            "size": number / 100,
            "colour": [["red", "green", "blue"][n % 3] for n in number],
            "shop": [f"s{n % 70}" for n in number],
            "town": [f"t{n % 90}" for n in number],
        }
    )
    roles = {"key": "id", "word": "text", "shop": "category", "town": "category"}
    model = KNeighborsClassifier(8, scale=None, roles=roles).fit(X, number % 2)
    query = X[100].with_columns(size=1.5, town=pl.lit("t11"))
    (one,) = model.explain(query)
    for row in one.neighbors:
        assert list(row.contributions) == ["word", "size", "colour", "shop", "town"]
        terms = {name: share * row.distance**2 for name, share in row.contributions.items()}
        assert terms["size"] == pytest.approx((row.values["size"] - 1.5) ** 2)
        for name in ("colour", "shop", "town"):
            assert terms[name] == pytest.approx(2 * (row.values[name] != one.values[name]))


def test_wide_sparse_rows_show_only_the_columns_that_they_fill():
    X = csr_array(([1.0, 2.0, 5.0], ([0, 0, 1], [7, 900_000, 3])), shape=(2, 10**6))
    query = csr_array(([1.0], ([0], [7])), shape=(1, 10**6))
    (one,) = KNeighborsClassifier(1).fit(X, [0, 1]).explain(query)
    assert one.neighbors[0].contributions == {"x3": 0, "x7": 0, "x900000": 1}


def test_a_copy_has_no_shares():
    (one,) = KNeighborsClassifier(1).fit(ROWS, LABELS).explain(ROWS[:1])
    assert set(one.neighbors[0].contributions.values()) == {0}
