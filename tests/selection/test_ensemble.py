import numpy as np
import pytest
import scipy.sparse

import nearkin
from nearkin import KNeighborsClassifierCV

PLAIN = {"weights": "uniform", "metric": "euclidean", "scale": None}


def slanted(rows, classes, seed=0):
    """Easy for a network, and hard for one neighbour."""
    X = np.random.default_rng(seed).normal(size=(rows, 12))
    return X, np.digitize(X.sum(axis=1), [0, 3][: classes - 1])


@pytest.mark.parametrize(("classes", "form"), [(2, np.asarray), (3, scipy.sparse.csr_array)])
def test_the_network_earns_a_part_and_is_saved_as_arrays(classes, form, tmp_path):
    (X, y), (queries, truth) = slanted(200, classes), slanted(400, classes, seed=1)
    X, queries = form(X), form(queries)
    alone = KNeighborsClassifierCV(1, **PLAIN).fit(X, y)
    blended = KNeighborsClassifierCV(1, ensemble="mlp", **PLAIN).fit(X, y)
    assert blended.model_.ensemble.part > 0.5
    assert blended.score(queries, truth) > alone.score(queries, truth) + 0.1
    blended.save(tmp_path / "model.nkn")
    shares = nearkin.load(tmp_path / "model.nkn").predict_proba(queries)
    np.testing.assert_array_equal(shares, blended.predict_proba(queries))
    np.testing.assert_array_equal(shares.argmax(axis=1), blended.predict(queries))


def test_the_network_gets_no_part_where_it_only_harms():
    X = np.arange(200.0)[:, None]
    model = KNeighborsClassifierCV(1, ensemble="mlp", **PLAIN).fit(X, np.arange(200) // 10 % 2)
    assert model.model_.ensemble.part < 0.3


@pytest.mark.parametrize("y", [[0] * 12, [0] * 6 + [1] * 5 + [2]])
def test_a_class_may_be_missing_from_a_fold(y):
    X = slanted(12, 2)[0]
    shares = KNeighborsClassifierCV(ensemble="mlp").fit(X, y).predict_proba(X)
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_short_strings_are_refused():
    with pytest.raises(ValueError, match="needs columns of numbers"):
        KNeighborsClassifierCV(ensemble="mlp").fit(["ab", "abc", "xy", "xyz"], [0, 0, 1, 1])
