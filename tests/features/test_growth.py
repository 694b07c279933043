import numpy as np
import polars as pl
import pytest
from distances_between import all_distances, distances, fit
from scipy import sparse

from nearkin.features import extend
from nearkin.metrics import concatenate

RNG = np.random.default_rng(0)
ROWS = RNG.normal(size=(400, 3))
WORDS = ["".join(RNG.choice(list("abc"), 5)) for _ in range(400)]
SHOPS = pl.DataFrame(
    {
        "size": ROWS[:, 0],
        "kind": [*"bd" * 50, *"abcdD" * 60],
        "shop": [f"s{(row // 3) * 37 % 101}" for row in range(400)],
    }
)


def grow(X, step=20, **settings):
    (features, points), refits = fit(X[:step], **settings), 0
    for start in range(step, 400, step):
        features, new, refitted = extend(features, X[start : start + step])
        points, refits = new if refitted else concatenate([points, new]), refits + refitted
    return features, points, refits


@pytest.mark.parametrize(
    ("X", "settings", "most_refits"),
    [
        (ROWS, {}, 0),
        (sparse.csr_array(ROWS), {}, 0),
        (WORDS, {}, 0),
        ([set(word) for word in WORDS], {"metric": lambda a, b: len(a ^ b)}, 0),
        (SHOPS, {"scale": None}, 10),
        (SHOPS, {"scale": None, "encoding": "effect"}, 10),
        (np.where(ROWS > 2.5, np.nan, ROWS), {}, 19),
        (ROWS, {"metric": "mahalanobis"}, 19),
        (ROWS, {"metric": "gower"}, 19),
        ([" ".join(WORDS[row : row + 9]) for row in range(400)], {}, 19),
    ],
)
def test_unscaled_rows_added_in_batches_answer_as_one_fit(X, settings, most_refits):
    features, points, refits = grow(X, **settings)
    found = all_distances(features, points, X[380:400])
    np.testing.assert_allclose(found, distances(X, X[380:400], **settings), rtol=1e-12)
    assert refits <= most_refits


def test_a_blank_query_is_filled_from_all_rows_so_far():
    query = pl.DataFrame({"size": [None], "kind": ["a"], "shop": ["s1"]})
    features, points, _ = grow(SHOPS, scale=None)
    np.testing.assert_allclose(
        all_distances(features, points, query), distances(SHOPS, query, scale=None)
    )


def test_a_scaling_is_renewed_as_the_rows_double():
    features, points, refits = grow(ROWS * 100, step=1, scale="standard")
    assert refits == 8
    np.testing.assert_allclose(points.std(axis=0), 1, atol=0.1)
    np.testing.assert_array_equal(features.transform(ROWS * 100), points)
    np.testing.assert_array_equal(features.originals, ROWS * 100)
    assert len(features.pieces) < 10


def test_batches_may_differ_in_column_order_and_type():
    features, _ = fit(pl.DataFrame({"size": [1, 2], "kind": ["a", "a"]}), scale=None)
    _, points, _ = extend(features, pl.DataFrame({"Kind": [7], "size": ["2.5"]}))
    assert points.tolist() == [[1, 0, 1], [2, 0, 1], [2.5, 1, 0]]
