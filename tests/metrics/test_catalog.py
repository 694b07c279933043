import numpy as np
import pytest
from sklearn.neighbors import VALID_METRICS, VALID_METRICS_SPARSE

from nearkin.metrics import METRIC_NAMES, as_sparse, make_metric


def test_every_name_that_scikit_learn_takes_is_taken():
    assert set().union(*VALID_METRICS.values()) <= set(METRIC_NAMES)
    rows = as_sparse(np.eye(3), True)
    for name in VALID_METRICS_SPARSE["brute"]:
        assert make_metric(name, rows).name == name


@pytest.mark.parametrize("p", [0.01, 0.5, 1.5, 2.7, 30.3])
def test_the_vector_power_is_accurate_over_the_whole_range(p):
    """The ruler's root is the C library's, so any error in a distance comes from the power."""
    rng = np.random.default_rng(0)
    span = min(250 / p, 140)
    for columns in (1, 32):
        rows = 10 ** rng.uniform(-span, span, (2000, 1)) * rng.uniform(0.5, 2, (2000, columns))
        rows[::5, 1:9] = 0
        got = make_metric("minkowski", rows, p).between(rows * 0, rows)
        expected = (rows**p).sum(axis=1) ** (1 / p)
        np.testing.assert_allclose(got, expected, rtol=1.5e-15 / min(p, 1))


def test_the_vector_power_survives_overflow_and_underflow():
    rows = np.array([[5e-324, 0], [1e-310, 0], [1e-200, 0], [1e150, 0], [0, 0], [1, 0]])
    for p in (0.5, 2.5, 1e12 + 0.5):
        got = make_metric("minkowski", rows, p).between(rows * 0, rows)
        np.testing.assert_allclose(got, rows[:, 0], rtol=1e-13)
