import numpy as np
import pytest
from distances_between import distances, fit
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn import preprocessing

from nearkin.features import SCALES, Summary

RNG = np.random.default_rng(0)
ROWS = RNG.lognormal(size=(200, 4)) * [1, 100, 0.01, 5]
QUERIES = RNG.lognormal(size=(20, 4)) * [1, 100, 0.01, 5]
THIN = RNG.normal(size=(101, 6)) * (RNG.random((101, 6)) < [0, 0.1, 0.4, 0.7, 0.9, 1])


@pytest.mark.parametrize(
    ("scale", "scaler"),
    [
        ("standard", preprocessing.StandardScaler()),
        ("minmax", preprocessing.MinMaxScaler()),
        ("robust", preprocessing.RobustScaler()),
        ("quantile", preprocessing.QuantileTransformer(n_quantiles=200)),
    ],
)
def test_scalings_agree_with_scikit_learn(scale, scaler):
    features, points = fit(ROWS, scale=scale)
    np.testing.assert_allclose(points, scaler.fit_transform(ROWS), atol=1e-9)
    np.testing.assert_allclose(features.transform(QUERIES), scaler.transform(QUERIES), atol=1e-9)
    np.testing.assert_array_equal(features.originals, ROWS)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_divisors(metric):
    divisors = [1, 100, 0.01, 5]
    expected = cdist(QUERIES / divisors, ROWS / divisors, metric)
    np.testing.assert_allclose(distances(ROWS, QUERIES, scale=divisors, metric=metric), expected)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scale": "unit"}, "scale must be"),
        ({"scale": [1, 2]}, "2 divisors, but X has 4"),
        ({"scale": [1, 0, 1, 1]}, "above 0"),
        ({"scale": "standard", "metric": "precomputed"}, "unscaled"),
        ({"encoding": "hash"}, "encoding must be"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        fit(ROWS, **settings)


@pytest.mark.parametrize("scale", SCALES)
def test_a_copy_has_the_same_bits_in_any_batch(scale):
    rows = np.random.default_rng(1).normal(1e9, 3, size=(40_000, 5))
    rows[::7, 2] = np.nan
    features, points = fit(rows, scale=scale)
    for batch in (slice(0, 1), slice(1, 4), slice(30_001, None)):
        np.testing.assert_array_equal(features.transform(rows[batch]), points[batch])


@pytest.mark.parametrize("scale", SCALES)
def test_a_constant_column_adds_nothing(scale):
    wider = np.c_[ROWS, np.full(len(ROWS), 0.1)]
    np.testing.assert_allclose(distances(wider, scale=scale), distances(ROWS, scale=scale))


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_does_not_matter(scale, unit):
    np.testing.assert_allclose(
        fit(ROWS * unit, scale=scale)[1], fit(ROWS, scale=scale)[1], atol=1e-9
    )


@pytest.mark.parametrize("scale", ["standard", "minmax", "robust", [7.0]])
@pytest.mark.parametrize("span", [100, 10**5, 10**9])
def test_equal_steps_between_unix_times_stay_tied(scale, span):
    times = 1.7e9 + np.random.default_rng(2).integers(span, size=(500, 1))
    features, points = fit(times, scale=scale)
    up, down = features.transform(times + 1) - points, points - features.transform(times - 1)
    np.testing.assert_allclose(up, down, rtol=1e-10)


@pytest.mark.parametrize("scale", SCALES)
def test_infinity_is_refused(scale):
    with pytest.raises(ValueError, match="infinity"):
        fit(np.r_[ROWS, [[1, np.inf, 1, 1]]], scale=scale)
    with pytest.raises(ValueError, match="infinity"):
        distances(ROWS, [[1, np.inf, 1, 1]], scale=scale)


@pytest.mark.parametrize("scale", ["standard", "minmax", "robust", [1, 2, 3, 4, 5, 6]])
def test_sparse_rows_stay_sparse_and_as_far_apart_as_dense_ones(scale):
    points = fit(sparse.csr_array(THIN), scale=scale)[1]
    assert points.nnz == np.count_nonzero(THIN)
    dense = fit(THIN, scale=scale)[1]
    np.testing.assert_allclose(
        points.toarray() - points[[0]].toarray(), dense - dense[0], atol=1e-12
    )


def test_sparse_quantiles_are_ranks_from_zero():
    points = fit(sparse.csr_array(THIN[:, :5]), scale="quantile")[1].toarray()
    ranks = stats.rankdata(THIN[:, :5], axis=0) / 100
    np.testing.assert_allclose(points - points[0], ranks - ranks[0], atol=1e-12)


@given(st.integers(0, 1000), st.integers(1, 59))
def test_summaries_of_parts_merge_into_that_of_the_whole(seed, cut):
    rng = np.random.default_rng(seed)
    rows = rng.normal(1e6, [1, 10, 1000], size=(60, 3))
    rows[:30][rng.random((30, 3)) < 0.6] = np.nan
    merged = Summary.merge([Summary.of(rows[:cut]), Summary.of(rows[cut:])])
    np.testing.assert_allclose(merged.mean, np.nanmean(rows, axis=0), rtol=1e-14)
    np.testing.assert_allclose(merged.deviation, np.nanstd(rows, axis=0), rtol=1e-9)
    np.testing.assert_array_equal(merged.high, np.nanmax(rows, axis=0))
    np.testing.assert_array_equal(merged.present, (~np.isnan(rows)).sum(axis=0))
