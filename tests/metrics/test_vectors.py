import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances, nan_euclidean_distances

from nearkin.metrics import Joined, Parts, make_metric
from nearkin.metrics.linear import project

SET_METRICS = ["jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]


def all_pairs(metric, queries, rows):
    pairs = np.indices((len(queries), len(rows))).reshape(2, -1)
    return metric.between(queries, rows, tuple(pairs)).reshape(len(queries), len(rows))


def draw(columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(130, columns))
    return values[:10], values[10:]


@pytest.mark.parametrize(
    "name",
    [
        "euclidean",
        "cityblock",
        "chebyshev",
        "sqeuclidean",
        "cosine",
        "correlation",
        "canberra",
        "braycurtis",
    ],
)
def test_formulas_agree_with_scipy(name):
    for columns in (3, 16, 17, 32, 75):
        queries, rows = draw(columns)
        got = all_pairs(make_metric(name, rows), queries, rows)
        np.testing.assert_allclose(got, cdist(queries, rows, name), rtol=1e-12, atol=1e-15)
        assert not make_metric(name, rows).between(rows, rows).any()


@pytest.mark.parametrize("p", [0.5, 1, 1.5, 2, 3, 10, np.inf])
def test_weighted_minkowski_agrees_with_scipy(p):
    queries, rows = draw(21)
    w = np.arange(21.0)
    got = all_pairs(make_metric("minkowski", rows, p, {"w": w}), queries, rows)
    np.testing.assert_allclose(got, cdist(queries, rows, "minkowski", p=p, w=w), rtol=1e-12)


@pytest.mark.parametrize("name", [*SET_METRICS, "hamming"])
def test_set_metrics_agree_with_scipy(name):
    queries, rows = (side > 0.3 for side in draw(37))
    got = all_pairs(make_metric(name, rows * 1.0), queries * 1.0, rows * 1.0)
    np.testing.assert_allclose(got, cdist(queries, rows, name), rtol=1e-14)


def test_spread_is_learned_from_the_training_rows_and_can_be_replayed():
    queries, rows = (side * [1e-4, 1, 1e5, 3] for side in draw(4))
    given = {
        "seuclidean": {"V": rows.var(0, ddof=1)},
        "mahalanobis": {"VI": np.linalg.inv(np.cov(rows.T))},
    }
    for name, params in given.items():
        metric = make_metric(name, rows)
        got = all_pairs(metric, queries, rows)
        np.testing.assert_allclose(got, cdist(queries, rows, name, **params), rtol=1e-9)
        replayed = make_metric(metric.name, queries, metric.p, metric.params)
        assert (all_pairs(pickle.loads(pickle.dumps(replayed)), queries, rows) == got).all()


def test_rbf_haversine_and_missing_values():
    queries, rows = draw(2)
    got = all_pairs(make_metric("rbf", rows, params={"gamma": 0.3}), queries, rows)
    np.testing.assert_allclose(got, np.sqrt(2 - 2 * np.exp(-0.3 * cdist(queries, rows) ** 2)))
    queries, rows = queries / 3, rows / 3
    got = all_pairs(make_metric("haversine", rows), queries, rows)
    np.testing.assert_allclose(got, haversine_distances(queries, rows), rtol=1e-12)
    queries[queries > 0.2], rows[rows > 0.2] = np.nan, np.nan
    got = all_pairs(make_metric("nan_euclidean", rows), queries, rows)
    want = np.nan_to_num(nan_euclidean_distances(queries, rows), nan=np.inf)
    np.testing.assert_allclose(got, want, atol=1e-9)


@pytest.mark.parametrize(("p", "unit"), [(2, 1e-200), (2, 1e149), (50, 1e10), (50, 1e-10)])
def test_powers_that_leave_the_range_of_floats_still_give_the_distance(p, unit):
    queries, rows = draw(5)
    got = all_pairs(make_metric("minkowski", rows, p), queries * unit, rows * unit)
    np.testing.assert_allclose(got, unit * cdist(queries, rows, "minkowski", p=p), rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "row", "cause"),
    [
        ("euclidean", [1, np.inf], "infinity at row 1, column 1"),
        ("euclidean", [np.nan, 1], "NaN at row 1, column 0"),
        ("euclidean", [-1e200, 1], "too large to square"),
        ("nan_euclidean", [np.nan, np.inf], "infinity"),
        ("cosine", [0, 0], "row 1 is a zero vector"),
        ("cosine", [1e-200, 0], "too small"),
        ("correlation", [0.1, 0.1], "row 1 is constant"),
        ("haversine", [52.5, 13.4], "radians"),
    ],
)
def test_undefined_input_is_refused_by_name(name, row, cause):
    rows = np.array([[0.5, 1], row])
    with pytest.raises(ValueError, match=cause):
        make_metric(name, rows).check(rows)


@pytest.mark.parametrize(
    ("name", "p", "params", "cause"),
    [
        ("nope", 2, None, "unknown metric"),
        ("minkowski", 0, None, "above 0"),
        ("minkowski", 0.0001, None, "so small"),
        ("minkowski", 2, {"w": [1]}, "each of the 2 features"),
        ("minkowski", 2, {"w": [1, -1]}, "not negative"),
        ("cosine", 2, {"gamma": 1}, "no parameter 'gamma'"),
        ("mahalanobis", 2, {"VI": [[1, 2], [2, 1]]}, "positive semi-definite"),
    ],
)
def test_bad_parameters_are_refused(name, p, params, cause):
    with pytest.raises(ValueError, match=cause):
        make_metric(name, draw(2)[1], p, params)


@pytest.mark.parametrize(("idle", "unit"), [(1e9, 1), (1, 1e-8)])
def test_a_column_of_weight_zero_plays_no_part_however_large_its_powers(idle, unit):
    queries, rows = draw(3)
    metric, units = make_metric("minkowski", rows, 50, {"w": [0, 1, 1]}), [idle, unit, unit]
    want = unit * cdist(queries[:, 1:], rows[:, 1:], "minkowski", p=50)
    np.testing.assert_allclose(all_pairs(metric, queries * units, rows * units), want, rtol=1e-12)


@pytest.mark.parametrize(
    "name", ["sqeuclidean", "seuclidean", "mahalanobis", "rbf", "nan_euclidean"]
)
def test_rows_whose_squares_vanish_are_refused(name):
    rows = draw(3)[1]
    with pytest.raises(ValueError, match="too small to square"):
        make_metric(name, rows * 1e-200)
    rows[0] = 1e-200
    assert make_metric(name, rows).name == make_metric(name, 0 * rows).name == name


def test_a_mahalanobis_distance_that_overflows_is_infinite():
    queries, rows = draw(3)
    rows = rows.cumsum(axis=1) * 1e-9
    assert np.isposinf(all_pairs(make_metric("mahalanobis", rows), queries * 1e149, rows)).all()


def test_joined_parts_add_up_column_by_column():
    numbers, codes = draw(3)[1], np.round(draw(2, seed=1)[1])
    parts = [make_metric("euclidean", numbers), make_metric("hamming", codes)]
    joined, points = Joined(parts, [1, 4], [2, 1], 2), Parts((numbers, codes))
    want = np.sqrt(cdist(numbers, numbers) ** 2 + 4 * cdist(codes, codes, "hamming"))
    np.testing.assert_allclose(all_pairs(joined, points, points), want)
    terms = joined.column_terms(points[:60], points[60:])
    assert terms.shape == (60, 5)
    np.testing.assert_allclose(terms.sum(1), np.diag(want, 60) ** 2)


def test_a_projected_row_has_the_same_bits_in_any_batch():
    rows, matrix = draw(37)[1], draw(19, seed=1)[1][:37]
    whole = project(rows, matrix)
    np.testing.assert_allclose(whole, rows @ matrix, atol=1e-13)
    assert all((project(rows[i : i + 1], matrix) == whole[i]).all() for i in range(len(rows)))
