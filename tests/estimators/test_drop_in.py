"""Uses of scikit-learn's class beyond its estimator checks, against that class."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.metrics import DistanceMetric
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier as Oracle

from nearkin import KNeighborsClassifier

RANDOM = np.random.default_rng(0)
ROWS, LABELS, QUERIES = RANDOM.normal(size=(60, 3)), np.arange(60) % 3, RANDOM.normal(size=(7, 3))


def routed_weights(kind):
    with config_context(enable_metadata_routing=True):
        model = kind().set_score_request(sample_weight=True)
        return cross_val_score(model, ROWS, LABELS, params={"sample_weight": np.arange(60.0)})


def tree_of_sparse_rows(kind):
    return kind(algorithm="kd_tree").fit(csr_array(ROWS), LABELS).predict_proba(csr_array(QUERIES))


def metric_object(kind):
    return kind(metric=DistanceMetric.get_metric("manhattan")).fit(ROWS, LABELS).kneighbors(QUERIES)


@pytest.mark.filterwarnings("ignore:cannot use tree")
@pytest.mark.parametrize("use", [routed_weights, tree_of_sparse_rows, metric_object])
def test_the_result_is_the_same(use):
    np.testing.assert_allclose(use(KNeighborsClassifier), use(Oracle))


@pytest.mark.parametrize("weights", [np.zeros(60), np.ones(5)])
def test_score_refuses_useless_weights(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        KNeighborsClassifier().fit(ROWS, LABELS).score(ROWS, LABELS, weights)


def test_metric_params_must_be_a_dict():
    with pytest.raises(ValueError, match="metric_params"):
        KNeighborsClassifier(metric_params=3).fit(ROWS, LABELS)
