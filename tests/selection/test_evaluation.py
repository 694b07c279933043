import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier as Oracle
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nearkin import evaluate
from nearkin.selection import Folds, TuningSettings
from nearkin.selection.evaluation import Every, Examples, LeaveOneOut, play_rounds

FIXED = TuningSettings(5, "distance", "euclidean", "standard", tie_break="lowest")


def blobs(rows=240, seed=0):
    random = np.random.default_rng(seed)
    y = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    return (random.normal(size=(rows, 3)) + y[:, None]) * [1, 10, 100], np.array(list("abc"))[y]


def oracle_on_every_third(X, y, **settings):
    test = np.arange(len(y)) % 3 == 2
    oracle = Oracle(**{"weights": "distance", **settings})
    return y[test], make_pipeline(StandardScaler(), oracle).fit(X[~test], y[~test]).predict(X[test])


def test_the_figures_are_scikit_learns():
    X, y = blobs()
    found, (truth, said) = evaluate(X, y, FIXED, Every(3)), oracle_on_every_third(X, y)
    assert found.classes[found.predicted].tolist() == said.tolist()
    assert found.accuracy == metrics.accuracy_score(truth, said)
    assert found.baseline == np.mean(truth == "a")
    assert found.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, said))
    matrix = metrics.confusion_matrix(truth, said)
    np.testing.assert_array_equal(found.confusion, matrix)
    assert [times for *_, times in found.mistakes] == sorted(
        filter(None, matrix[~np.eye(3, dtype=bool)]), reverse=True
    )
    np.testing.assert_allclose(
        [(one.precision, one.recall, one.f1, one.rows) for one in found.per_class],
        np.transpose(metrics.precision_recall_fscore_support(truth, said, average=None)),
    )
    wilson = binomtest(found.correct, found.total).proportion_ci(method="wilson")
    assert found.interval == pytest.approx(tuple(wilson))


@pytest.mark.parametrize(
    ("setting", "value"),
    [("n_neighbors", 1), ("n_neighbors", 25), ("weights", "uniform"), ("metric", "chebyshev")],
)
def test_each_choice_scores_as_a_model_fitted_with_it(setting, value):
    X, y = blobs()
    expected = metrics.accuracy_score(*oracle_on_every_third(X, y, **{setting: value}))
    assert evaluate(X, y, FIXED, Every(3)).choices[setting][value] == expected


def test_leave_one_out_scales_once_over_all_rows():
    X, y = blobs()
    expected = Oracle(weights="distance").fit(StandardScaler().fit_transform(X), y).predict(None)
    found = evaluate(X, y, FIXED, LeaveOneOut())
    assert found.classes[found.predicted].tolist() == expected.tolist()


def test_the_bayes_range_holds_the_known_error():
    """Two unit normals 2 apart overlap by 15.87%."""
    random = np.random.default_rng(0)
    y = random.integers(2, size=6000)
    found = evaluate(random.normal(size=(6000, 1)) + 2 * y[:, None], y, FIXED)
    low, high = found.bayes_error
    assert low < 0.1587 < high == found.nearest_error
    assert 2 * low * (1 - low) == pytest.approx(high)


def test_random_labels_score_as_chance_however_much_is_tuned():
    """Wide and short, so that tuning or learning on the test rows would show plainly."""
    results = []
    for seed in range(3):
        random = np.random.default_rng(seed)
        results.append(
            evaluate(random.normal(size=(80, 30)), random.permutation(80) % 2, holdout=Folds(3))
        )
    assert np.mean([found.accuracy for found in results]) == pytest.approx(0.5, abs=0.08)


def test_accidental_copies_do_not_flatter():
    random = np.random.default_rng(0)
    X, y = np.tile(random.normal(size=(100, 4)), (3, 1)), np.tile(random.integers(2, size=100), 3)
    assert evaluate(X, y, TuningSettings(1, "uniform", "euclidean", None)).accuracy < 0.65


def test_repeats_answer_each_row_again_and_do_not_narrow_the_interval():
    X, y = blobs()
    once, thrice = (evaluate(X, y, FIXED, Folds(4, repeats)) for repeats in (1, 3))
    assert once.rows.tolist() == list(range(240))
    assert thrice.rows.tolist() == np.repeat(range(240), 3).tolist()
    assert np.ptp(thrice.interval) == pytest.approx(np.ptp(once.interval), rel=0.1)


def test_in_time_order_only_the_past_answers():
    examples = Examples.of(*blobs(), FIXED)
    rounds = list(play_rounds(examples, Folds(3, ordered=True), FIXED, lambda e: e.tuned(FIXED)))
    assert [len(one.model) for one in rounds] == [60, 120, 180]
    assert all(one.train.places.max() < one.test.places.min() for one in rounds)


def test_a_class_of_one_row_is_never_right():
    X, y = blobs()
    y[0] = "z"
    assert evaluate(X, y, FIXED).per_class[-1] == ("z", 1, None, 0, 0)


def test_an_error_names_the_row_among_all():
    X, y = blobs()
    X[100] = 0
    for holdout in (Every(101), Every(7)):
        with pytest.raises(ValueError, match="100 is a zero vector"):
            evaluate(X, y, TuningSettings(1, "uniform", "cosine", None), holdout)
