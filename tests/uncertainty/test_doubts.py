"""Novelty, abstention and doubtful labels."""

import numpy as np
import polars as pl
import pytest
from bundled import bundled
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

from nearkin import KNeighborsClassifier, KNeighborsClassifierCV, load

RANDOM = np.random.default_rng(0)


def test_novelty_is_the_nearest_distance_over_the_usual_one():
    rows, queries = RANDOM.normal(size=(200, 3)), RANDOM.normal(size=(20, 3)) * 3
    usual = np.quantile(np.sort(cdist(rows, rows), axis=1)[:, 1], 0.95, method="higher")
    model = KNeighborsClassifier().fit(rows, np.arange(200) % 2)
    expected = cdist(queries, rows).min(axis=1) / usual
    assert model.assess(queries).novelty == pytest.approx(expected)
    assert model.explain(queries).novelty == pytest.approx(expected)


def test_one_ordinary_row_in_twenty_is_above_1_on_large_data():
    rows = RANDOM.normal(size=(55_000, 4))
    model = KNeighborsClassifier().fit(rows[5_000:], np.arange(50_000) % 2)
    assert 0.03 < (model.assess(rows[:5_000]).novelty > 1).mean() < 0.07


@pytest.mark.parametrize("copies", [1, 3, 2_000])
def test_duplicates_do_not_change_novelty(copies):
    rows = np.repeat([[0.0], [2], [4], [6]], copies, axis=0)
    model = KNeighborsClassifier(1).fit(rows, np.arange(len(rows)) % 2)
    assert model.assess([[2], [3], [16]]).novelty.tolist() == [0, 0.5, 5]


def test_abstention_is_row_by_row():
    model = KNeighborsClassifier().fit(*bundled("iris"))
    queries = [[7, 3, 4.8, 1.5], [9, 5, 9, 3], [6.0, 3.0, 4.8, 1.8]]
    assert model.assess(queries).confidence.tolist() == [1, 1, 0.8]
    assert model.assess(queries, min_confidence=0.8).abstained.tolist() == [False] * 3
    assert model.assess(queries, min_confidence=0.9).abstained.tolist() == [False, False, True]
    both = model.assess(queries, min_confidence=0.9, max_novelty=2)
    assert both.predictions.tolist() == ["Iris-versicolor", None, None]
    assert (both.labels == model.predict(queries)).all()


@pytest.mark.parametrize(
    "limit", [{"min_confidence": 90}, {"max_novelty": -1}, {"max_novelty": float("nan")}]
)
def test_senseless_limits_are_refused(limit):
    with pytest.raises(ValueError, match=next(iter(limit))):
        KNeighborsClassifier(1).fit([[0]], [0]).assess([[0]], **limit)


def test_planted_label_errors_head_the_suspects():
    X, y = load_digits(return_X_y=True)
    planted, noisy = np.random.default_rng(1).choice(len(y), 50, replace=False), y.copy()
    noisy[planted] = (y[planted] + 1 + np.arange(50) % 9) % 10
    found = KNeighborsClassifier(1).fit(X, noisy).suspects(50)
    assert np.isin(found["row"], planted).sum() >= 45
    assert (found["suggested"].to_numpy() == y[found["row"]]).sum() >= 45


def test_a_small_tight_class_is_not_suspected():
    X = pl.DataFrame({"key": list("abcdefghijklmn"), "x": [*np.arange(12.0), 30, 30.1]})
    y = ["common"] * 12 + ["rare"] * 2
    model = KNeighborsClassifier(roles={"key": "id"})
    assert model.fit(X, y).suspects().is_empty()
    y[5] = "rare"
    assert model.fit(X, y).suspects()["id", "suggested"].rows() == [("f", "common")]
    assert model.fit(X, y, sample_weight=np.arange(14) != 5).suspects().is_empty()


@pytest.mark.parametrize("learning", [{"learn": "forest"}, {"learn": "lda"}, {"ensemble": "mlp"}])
def test_what_was_learned_from_random_labels_scores_chance_on_them(learning, tmp_path):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(150, 60)), random.integers(2, size=150)
    tuned = KNeighborsClassifierCV(5, weights="uniform", metric="euclidean", scale=None, **learning)
    tuned.fit(X, y).save(tmp_path / "model.nkn")
    model = load(tmp_path / "model.nkn")
    assert 0.35 < model.score(None, y) < 0.62
    assert len(model.suspects(None)) > 50
    if "learn" in learning:
        assert (model.model_.predict(None) == y).mean() > 0.7
        found = model.assess(None)
        assert (found.labels == model.predict(None)).all()
        assert found.confidence == pytest.approx(model.predict_proba(None).max(axis=1))
