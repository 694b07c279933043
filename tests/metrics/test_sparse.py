import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from search_oracle import distance_table

from nearkin.metrics import as_sparse, make_metric


def draw(rows, columns=40, seed=0):
    rng = np.random.default_rng(seed)
    dense = rng.integers(-3, 4, (rows, columns)) / 7 * (rng.random((rows, columns)) < 0.3)
    dense[:, 5] += ~dense.any(axis=1)
    return dense


def sparse_table(name, queries, rows, **settings):
    queries, rows = as_sparse(queries, True), as_sparse(rows, True)
    return distance_table(make_metric(name, rows, **settings), queries, rows)


@pytest.mark.parametrize(
    "name",
    [
        "euclidean",
        "cityblock",
        "chebyshev",
        "sqeuclidean",
        "cosine",
        "canberra",
        "braycurtis",
        "hamming",
    ],
)
def test_formulas_agree_with_scipy(name):
    rows = draw(30)
    got = sparse_table(name, rows[:9], rows)
    np.testing.assert_allclose(got, cdist(rows[:9], rows, name), rtol=1e-13, atol=1e-15)
    assert not got.diagonal().any()


@pytest.mark.parametrize("name", ["jaccard", "russellrao", "yule"])
def test_set_metrics_agree_with_scipy_and_ignore_stored_zeros(name):
    rows = as_sparse(draw(30), True)
    rows.data[::4] = 0
    sets = rows.toarray() != 0
    np.testing.assert_allclose(sparse_table(name, rows, rows), cdist(sets, sets, name), rtol=1e-14)


@pytest.mark.parametrize("p", [0.5, 3, np.inf])
def test_weighted_minkowski_with_empty_rows_agrees_with_scipy(p):
    rows, w = draw(20), np.arange(40.0)
    rows[[0, 7, 19]] = 0
    got = sparse_table("minkowski", rows, rows, p=p, params={"w": w})
    np.testing.assert_allclose(got, cdist(rows, rows, "minkowski", p=p, w=w), rtol=1e-13)


def test_tiny_values_and_billions_of_columns():
    rows = csr_array(([3e-200, 4e-200], [7, 2**33], [0, 1, 2]), shape=(2, 2**34))
    assert sparse_table("euclidean", rows, rows)[0, 1] == pytest.approx(5e-200, rel=1e-15, abs=0)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("cosine", 0, "row 1 is a zero vector"),
        ("cosine", 1e-200, "row 1 is too large or too small"),
        ("euclidean", np.nan, "NaN"),
        ("manhattan", np.inf, "infinity"),
        ("correlation", 1, "not valid for sparse input"),
    ],
)
def test_undefined_input_is_refused(name, value, message):
    rows = as_sparse(np.array([[1.0, 2], [0, value], [3, 0]]), True)
    with pytest.raises(ValueError, match=message):
        make_metric(name, rows).check(rows)


@pytest.mark.parametrize("longest", [3, 70, 1100])
@pytest.mark.parametrize("repeats", [False, True])
def test_columns_in_any_order_come_out_in_order_and_leave_the_matrix_alone(longest, repeats):
    rng = np.random.default_rng(longest)
    lengths = [longest, 0, *rng.integers(longest, size=30)]
    columns = np.concatenate([rng.choice(longest, n, replace=repeats) for n in lengths])
    parts = rng.integers(1, 9, len(columns)), columns, np.cumsum([0, *lengths])
    matrix = csr_array(parts, shape=(len(lengths), longest), copy=True)
    rows = as_sparse(matrix, False)
    assert np.array_equal(matrix.indices, columns)
    expected = csr_array(matrix.toarray())
    for part in ("indptr", "indices", "data"):
        assert np.array_equal(getattr(rows, part), getattr(expected, part))
