import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.datasets import load_wine
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score

from nearkin import KNeighborsClassifier, KNeighborsClassifierCV, progress
from nearkin.selection import LEARNERS, Folds, TuningSettings, tune

COMPLETE = {"n_neighbors": 3, "weights": "uniform", "metric": "euclidean", "scale": None}


def blobs(rows=60, columns=3):
    y = np.arange(rows) % 2
    return np.random.default_rng(0).normal(size=(rows, columns)) + 4 * y[:, None], y


def tried(model, name):
    return list(dict.fromkeys(params[name] for params in model.cv_results_["params"]))


def test_it_beats_the_default_settings_on_columns_in_different_units():
    X, y = load_wine(return_X_y=True)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    assert cross_val_score(KNeighborsClassifier(), X, y, cv=folds).mean() < 0.8
    assert cross_val_score(KNeighborsClassifierCV(), X, y, cv=folds).mean() > 0.95


def test_the_results_and_the_models_record_agree():
    X, y = load_wine(return_X_y=True)
    model = KNeighborsClassifierCV().fit(X, y)
    results, best, record = model.cv_results_, model.best_index_, model.model_.tuning
    assert len(pd.DataFrame(results)) == len(record.scores)
    assert results["rank_test_score"][best] == 1
    assert results["params"][best] == model.best_params_
    k = model.best_params_["n_neighbors"]
    assert record.along("n_neighbors")[k] == model.best_score_ <= record.by("n_neighbors")[k]
    assert model.best_estimator_.n_neighbors == k == model.kneighbors(X)[0].shape[1]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_given_settings_are_kept_and_lists_are_tried_in_full():
    model = KNeighborsClassifierCV(
        range(1, 4), weights="rank", metric=["chebyshev", "manhattan"], scale=[None, "robust"]
    ).fit(*blobs(20))
    assert len(model.cv_results_["params"]) == 3 * 2 * 2
    assert tried(model, "weights") == ["rank"]
    assert tried(model, "scale") == [None, "robust"]


def test_a_list_of_numbers_is_one_scale():
    model = KNeighborsClassifierCV(scale=[1, 2, 4], learn=None).fit(*blobs())
    assert model.best_params_["scale"] == [1, 2, 4]
    assert model.model_.features.scale.tolist() == [1, 2, 4]


def test_with_all_four_given_nothing_is_tuned_or_learned():
    X, y = blobs()
    assert tune(X, y, TuningSettings(**COMPLETE)).model.tuning is None
    model = KNeighborsClassifierCV(**COMPLETE).fit(X, y)
    assert model.cv_results_["params"] == [COMPLETE | {"learn": None}]
    assert model.best_score_ == KNeighborsClassifier(3).fit(X, y).score(None, y)


def test_a_seed_repeats_the_result_whatever_the_threads():
    X, y = load_wine(return_X_y=True)

    def scores(**settings):
        return KNeighborsClassifierCV(**settings).fit(X, y).cv_results_["mean_test_score"].tolist()

    assert scores() == scores(n_jobs=1) != scores(random_state=7) == scores(random_state=7)


def test_a_candidate_that_cannot_be_scored_never_wins():
    X, y = blobs(20)
    X[3] = 0
    model = KNeighborsClassifierCV([50, 1], weights="uniform", metric=["cosine", "l1"], scale=None)
    with pytest.warns(UserWarning, match="cosine.*scores NaN"):
        model.fit(X, y)
    assert np.isnan(model.cv_results_["mean_test_score"]).tolist() == [True, True, True, False]
    assert model.best_index_ == 3


def test_a_graph_of_neighbours_bounds_k():
    X, y = blobs()
    graph = KNeighborsClassifier(12).fit(X, y).kneighbors_graph(X, mode="distance")
    model = KNeighborsClassifierCV(metric="precomputed").fit(graph, y)
    assert tried(model, "n_neighbors") == [1, 3, 5]
    assert model.best_score_ > 0.9


def test_it_says_so_when_no_candidate_can_be_scored():
    with pytest.warns(UserWarning, match="No candidate could be scored"):
        KNeighborsClassifierCV(3).fit(*blobs(3))


@pytest.mark.filterwarnings("ignore:No candidate could be scored")
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_tiny_tables(rows):
    X, y = blobs(rows)
    assert KNeighborsClassifierCV().fit(X, y).score(X, y) == 1
    assert KNeighborsClassifierCV(rows, weights="distance").fit(X, y).score(X, y) == 1


def test_classes_of_one_row_and_very_many_classes():
    y = np.append(np.repeat(np.arange(1000), 2), 1000)
    random = np.random.default_rng(0)
    X = random.normal(size=(1001, 4))[y] + random.normal(size=(len(y), 4)) / 100
    assert KNeighborsClassifierCV().fit(X, y).score(X + 0.001, y) > 0.99


def test_a_frame_with_ids_blanks_categories_and_text():
    X, y = blobs(80)
    frame = pd.DataFrame(X, columns=list("abc")).assign(
        id=np.arange(80) + 1,
        kind=np.where(y, "wet", "dry"),
        name=[f"{'north' if label else 'south'} field {row * 7919}" for row, label in enumerate(y)],
    )
    frame.loc[::7, "a"] = np.nan
    model = KNeighborsClassifierCV(metric="l2", roles={"name": "text"}).fit(frame, y)
    assert not np.isnan(model.cv_results_["mean_test_score"]).any()
    assert model.score(frame.drop(columns="id"), y) == 1


@pytest.mark.parametrize(
    ("X", "settings", "metrics"),
    [
        (["ab" * (n + 3) if n % 2 else "xyz" * (n + 2) for n in range(20)], {}, 2),
        (scipy.sparse.csr_array(blobs(20)[0]), {}, 3),
        ([{n % 2, n + 5} for n in range(20)], {"metric": lambda a, b: len(a ^ b)}, 1),
    ],
    ids=["strings", "sparse", "objects"],
)
def test_other_inputs(X, settings, metrics):
    model = KNeighborsClassifierCV(**settings).fit(X, np.arange(20) % 2)
    assert len(tried(model, "metric")) == metrics
    assert model.best_score_ > 0.9


def test_trees_are_tried_only_where_rows_are_left_to_mend():
    X, y = blobs(100)
    assert tried(KNeighborsClassifierCV().fit(X, y), "learn") == [None, "weights", "lda", "nca"]
    assert tried(KNeighborsClassifierCV().fit(X, np.sort(y)), "learn") == [None, *LEARNERS]


def test_several_outputs():
    X, y = blobs()
    both = np.column_stack([y, 1 - y])
    assert KNeighborsClassifierCV().fit(X, both).score(X, both) == 1


@pytest.mark.parametrize("cv", [None, 3, Folds(3, repeats=2), GroupKFold(3)])
def test_groups_keep_a_row_from_finding_its_twin(cv):
    random, groups = np.random.default_rng(0), np.repeat(np.arange(100), 2)
    X = random.normal(size=(100, 5))[groups] + random.normal(size=(200, 5)) / 1000
    y = random.integers(2, size=100)[groups]
    settings = COMPLETE | {"n_neighbors": 1}
    assert KNeighborsClassifierCV(**settings).fit(X, y).best_score_ == 1
    assert KNeighborsClassifierCV(**settings, cv=cv).fit(X, y, groups=groups).best_score_ < 0.7


def test_rows_of_weight_zero_change_no_score():
    X, y = load_wine(return_X_y=True)
    kept, settings = np.arange(len(y)) % 3 > 0, {"metric": "l1", "scale": None, "learn": None}
    weighted = KNeighborsClassifierCV(**settings).fit(X, y, kept)
    without = KNeighborsClassifierCV(**settings).fit(X[kept], y[kept])
    np.testing.assert_allclose(weighted.model_.tuning.scores, without.model_.tuning.scores)


def test_many_rows_are_sampled_and_progress_is_reported():
    steps = []

    class Bar:
        def __init__(self, description, total): ...
        def __exit__(self, *error): ...
        def __enter__(self):
            return steps.append

    with progress.listening(Bar):
        model = tune(*blobs(12_000, 2), TuningSettings(5, scale=None, learn=None)).model
    assert "on a sample of 5,000 rows" in model.tuning.validation
    assert sum(steps) >= 2


def test_tuning_needs_no_scikit_learn():
    program = (
        "import sys, numpy; from nearkin.selection import tune;"
        "tune(numpy.random.rand(40, 3), [0, 1] * 20); sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_neighbors": []}, "n_neighbors is an empty list"),
        ({"n_neighbors": [3, 0]}, "whole number of at least 1"),
        ({"weights": ["uniform", "heavy"]}, "weights must be one of"),
        ({"metric": "nearby"}, "nearby"),
        ({"metric": ["l1", "nearby"]}, "nearby"),
        ({"scale": ["standard", "big"]}, "scale must be"),
        ({"learn": "pca"}, "learn must be"),
        ({"scoring": "r2"}, "scoring must be one of"),
        ({"ensemble": "svm"}, "ensemble must be"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        KNeighborsClassifierCV(**settings).fit(*blobs(20))
