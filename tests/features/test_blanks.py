import numpy as np
import pandas as pd
import pytest
from distances_between import distances, fit
from sklearn.metrics.pairwise import nan_euclidean_distances

ROWS = np.random.default_rng(0).normal(size=(300, 10))


@pytest.mark.parametrize("scale", [None, "standard", "minmax", "robust", "quantile"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
def test_a_mostly_blank_row_is_not_everyones_neighbour(scale, metric):
    training = ROWS[:200].copy()
    training[0, 1:] = np.nan
    found = distances(training, ROWS[200:], scale=scale, metric=metric)
    assert (found.argsort(axis=1)[:, :5] == 0).sum() <= 3


def test_a_blank_is_as_far_as_a_random_value_on_average():
    known = np.array([1.0, 2, 4, 9])
    found = distances(np.r_[known, np.nan][:, None], [[3.0]])
    assert found[0, -1] ** 2 == pytest.approx(np.mean((known - 3) ** 2))


def test_a_row_with_blanks_is_at_zero_from_its_copy():
    rows = np.where(ROWS > 1, np.nan, ROWS)
    assert not distances(rows, scale="standard").diagonal().any()


@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
def test_a_complete_column_may_be_blank_in_prediction(form):
    found = distances(form([[0.0, 0], [2, 10]]), form([[2, np.nan]]))
    np.testing.assert_allclose(found, [[np.hypot(2, 5), 5]])


def test_a_column_blank_throughout_training_counts_for_nothing():
    assert distances([[0, np.nan], [3, np.nan]], [[1, 100]]).tolist() == [[1, 2]]


def test_nan_euclidean_keeps_its_own_rule():
    rows = np.where(ROWS > 1, np.nan, ROWS)[:20]
    expected = nan_euclidean_distances(rows)
    np.testing.assert_allclose(distances(rows, metric="nan_euclidean"), expected, atol=1e-6)


def test_marks_of_blanks_are_traced_to_their_columns():
    features, _ = fit([[1, np.nan, 1], [2, 3, np.nan], [3, 4, 5]])
    assert features.sources[0].tolist() == [0, 1, 2, 1, 2]
