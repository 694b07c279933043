import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.spatial.distance import cdist
from sklearn import neighbors
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_class_weight

from nearkin import KNeighborsClassifier, load

Theirs = neighbors.KNeighborsClassifier
RANDOM = np.random.default_rng(0)
X, QUERIES = RANDOM.normal(size=(120, 4)), RANDOM.normal(size=(40, 4))
y = np.array(["low", "mid", "top"])[np.digitize(X[:, 0] + RANDOM.normal(size=120), [-0.6, 0.6])]
TARGETS = {"words": y, "outputs": RANDOM.integers(0, 3, (120, 2)), "labels": (X > 0).astype(int)}


def by_the_mean_distance(distances):
    return np.exp(-distances / distances.mean())


def test_every_parameter_has_scikit_learns_default_and_place():
    theirs = list(inspect.signature(Theirs).parameters.values())
    ours = list(inspect.signature(KNeighborsClassifier).parameters.values())[: len(theirs)]
    assert [(p.name, p.kind, p.default) for p in ours] == [
        (p.name, p.kind, p.default) for p in theirs
    ]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("weights", ["uniform", "distance", None, by_the_mean_distance])
def test_the_answers_are_scikit_learns(weights, target):
    labels = TARGETS[target]
    ours, theirs = (
        kind(6, weights=weights).fit(X, labels) for kind in (KNeighborsClassifier, Theirs)
    )
    for queries in (QUERIES, None):
        assert ours.predict(queries).dtype == theirs.predict(queries).dtype
        assert (ours.predict(queries) == theirs.predict(queries)).all()
        assert np.allclose(ours.predict_proba(queries), theirs.predict_proba(queries))
        assert np.allclose(ours.kneighbors(queries), theirs.kneighbors(queries))
    if target != "outputs":
        weight = np.arange(120)
        assert ours.score(None, labels, weight) == pytest.approx(theirs.score(None, labels, weight))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"p": 1},
        {"p": np.inf},
        {"p": 3},
        {"metric": "cosine"},
        {"metric_params": {"w": [1] * 4}},
    ],
)
def test_the_fitted_attributes_are_scikit_learns(settings):
    frame = pd.DataFrame(X, columns=list("abcd"))
    ours, theirs = (kind(**settings).fit(frame, y) for kind in (KNeighborsClassifier, Theirs))
    for name in vars(theirs):
        if name.endswith("_"):
            np.testing.assert_equal(getattr(ours, name), getattr(theirs, name), err_msg=name)
    assert not hasattr(ours.fit(X, y), "feature_names_in_")


@pytest.mark.parametrize("mode", ["connectivity", "distance"])
@pytest.mark.parametrize("queries", [QUERIES, None])
def test_the_graph_is_scikit_learns(queries, mode):
    ours, theirs = (
        kind().fit(X, y).kneighbors_graph(queries, 3, mode)
        for kind in (KNeighborsClassifier, Theirs)
    )
    assert type(ours) is type(theirs)
    assert np.allclose(ours.toarray(), theirs.toarray())


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: make_pipeline(StandardScaler(), model),
        lambda model: GridSearchCV(model, {"n_neighbors": [1, 5, 15]}, n_jobs=2),
        lambda model: CalibratedClassifierCV(model),
        lambda model: VotingClassifier([("one", model), ("other", Theirs(9))], voting="soft"),
    ],
)
def test_it_stands_in_for_scikit_learns_inside_other_estimators(wrap):
    ours, theirs = (wrap(kind()).fit(X, y) for kind in (KNeighborsClassifier, Theirs))
    assert np.allclose(ours.predict_proba(QUERIES), theirs.predict_proba(QUERIES))


def test_bagging_leaves_out_the_rows_that_it_did_not_draw():
    bag = BaggingClassifier(KNeighborsClassifier(), random_state=0).fit(X, y)
    for model, drawn in zip(bag.estimators_, bag.estimators_samples_, strict=True):
        assert np.isin(model.kneighbors(QUERIES, return_distance=False), drawn).all()
    assert bag.score(X, y) > 0.5


def test_sample_weight_is_routed():
    weight = (y == "mid") * 1.0
    with sklearn.config_context(enable_metadata_routing=True):
        model = KNeighborsClassifier().set_fit_request(sample_weight=True)
        predicted = cross_val_predict(model, X, y, params={"sample_weight": weight})
    assert set(predicted) == {"mid"}


def test_precomputed_distances_split_and_weigh_as_rows_do():
    model, square = KNeighborsClassifier(metric="precomputed"), cdist(X, X)
    assert (cross_val_score(model, square, y) == cross_val_score(Theirs(), X, y)).all()
    weight = np.arange(120) % 3
    model.fit(square, y, weight)
    plain = KNeighborsClassifier().fit(X, y, weight)
    assert np.allclose(model.predict_proba(cdist(QUERIES, X)), plain.predict_proba(QUERIES))
    assert np.allclose(model.kneighbors(), plain.kneighbors())


@pytest.mark.parametrize("tie_break", ["lowest", "shrink", "nearest"])
def test_leave_one_out_is_what_refitting_gives(tie_break):
    grid, labels = X[:45, :2].round(), np.arange(45) % 3
    model = KNeighborsClassifier(4, tie_break=tie_break)
    refitted = cross_val_predict(model, grid, labels, cv=LeaveOneOut())
    assert (model.fit(grid, labels).predict(None) == refitted).all()


def test_shuffling_the_rows_changes_nothing():
    grid, order = X.round(), RANDOM.permutation(120)
    model = KNeighborsClassifier(4, weights="rank", tie_break="shrink")
    one, other = clone(model).fit(grid, y), model.fit(grid[order], y[order])
    assert (one.predict(QUERIES.round()) == other.predict(QUERIES.round())).all()
    assert np.allclose(one.predict_proba(QUERIES.round()), other.predict_proba(QUERIES.round()))


@pytest.mark.parametrize(
    "change",
    [
        {"n_neighbors": 1},
        {"weights": "gaussian"},
        {"ties": "first"},
        {"tie_break": "shrink"},
        {"class_weight": {"mid": 9}},
        {"cost": {"mid": {"low": 9, "top": 9}}},
    ],
)
def test_vote_settings_take_effect_at_once(change):
    grid = X.round()
    model = KNeighborsClassifier(2).fit(grid, y)
    before, searcher = model.predict(grid), model.model_.rows.searcher
    after = model.set_params(**change).predict(grid)
    assert (after == clone(model).fit(grid, y).predict(grid)).all()
    assert (after != before).any()
    assert model.model_.rows.searcher is searcher


@pytest.mark.parametrize("change", [{"p": 1}, {"metric": "cosine"}, {"scale": np.ones(4)}])
def test_a_change_of_distance_asks_for_a_refit(change):
    model = KNeighborsClassifier(scale=np.arange(1.0, 5)).fit(X, y)
    before = model.predict(QUERIES)
    assert (model.set_params(scale=[1, 2, 3, 4]).predict(QUERIES) == before).all()
    with pytest.raises(NotFittedError, match=f"{next(iter(change))} has changed"):
        model.set_params(**change).predict(QUERIES)


def test_pickling_keeps_a_model_that_can_still_grow():
    model = KNeighborsClassifier(weights="distance").fit(X[:50], y[:50])
    model.partial_fit(X[50:60], y[50:60]).predict(QUERIES)
    copy = pickle.loads(pickle.dumps(model)).partial_fit(X[60:], y[60:])
    assert np.allclose(copy.predict_proba(QUERIES), clone(model).fit(X, y).predict_proba(QUERIES))
    assert (model.n_samples_fit_, copy.n_samples_fit_) == (60, 120)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"n_neighbors": np.int64(3), "weights": "complement", "scale": "robust", "p": 1},
        {"class_weight": {"mid": 2}, "cost": {"top": {"low": 4}}, "tie_break": "shrink"},
        {"cost": pd.DataFrame(np.arange(9).reshape(3, 3), *[["top", "low", "mid"]] * 2)},
    ],
)
def test_a_saved_model_comes_back_fitted(settings, tmp_path):
    model = KNeighborsClassifier().fit(X, y).set_params(**settings).fit(X, y, np.arange(120) % 3)
    model.save(tmp_path / "model.nkn")
    loaded = load(tmp_path / "model.nkn")
    for one in (loaded, clone(loaded).fit(X, y, np.arange(120) % 3)):
        assert (one.predict(QUERIES) == model.predict(QUERIES)).all()
        assert (one.predict_proba(None) == model.predict_proba(None)).all()
    assert loaded.set_params(n_neighbors=2).kneighbors(QUERIES)[1].shape == (40, 2)


def test_partial_fit_can_announce_classes():
    model = KNeighborsClassifier(1).partial_fit([[0]], ["m"], classes=["z", "a", "m"])
    assert model.predict_proba([[0]]).tolist() == [[0, 1, 0]]
    model.partial_fit([[5]], ["b"])
    assert model.classes_.tolist() == ["a", "b", "m", "z"]
    assert model.predict([[1], [4]]).tolist() == ["m", "b"]


def test_editing_the_inputs_changes_nothing():
    rows, labels = X.copy(), y.copy()
    model = KNeighborsClassifier().fit(rows, labels)
    rows[:], labels[:] = 0, "low"
    assert (model.predict(QUERIES) == Theirs().fit(X, y).predict(QUERIES)).all()


def test_outputs_keep_their_own_types_and_settings():
    labels = pd.DataFrame({"word": y, "number": np.arange(120) % 2})
    model = KNeighborsClassifier(class_weight=[None, {0: 1e-9}]).fit(X, labels)
    predicted = model.predict(QUERIES)
    assert (predicted[:, 0] == Theirs().fit(X, y).predict(QUERIES)).all()
    assert predicted[:, 1].tolist() == (model.kneighbors(QUERIES)[1] % 2).max(axis=1).tolist()


def test_balanced_is_the_usual_rule_for_classes_of_ordinary_size():
    labels = np.repeat([0, 1, 2], [100, 15, 5])
    usual = dict(enumerate(compute_class_weight("balanced", classes=np.arange(3), y=labels)))
    one, other = (KNeighborsClassifier(class_weight=c).fit(X, labels) for c in ("balanced", usual))
    assert np.allclose(one.predict_proba(QUERIES), other.predict_proba(QUERIES))


def test_balanced_does_not_let_a_class_of_one_row_take_over():
    random = np.random.default_rng(1)
    rows, queries = random.normal(size=(600, 3)), random.normal(size=(2000, 3))
    labels = np.where(rows[:, 0] + random.normal(size=600) > 1, "late", "paid")
    rows[0], labels[0] = 0, "typo"
    naive = {label: 1 / (labels == label).sum() for label in set(labels)}
    wrong = [
        (KNeighborsClassifier(class_weight=c).fit(rows, labels).predict(queries) == "typo").sum()
        for c in (naive, "balanced")
    ]
    assert wrong[0] > 10
    assert wrong[1] == 0


@pytest.mark.parametrize(
    "setting",
    [
        {"n_neighbors": 0},
        {"n_neighbors": 2.5},
        {"n_neighbors": 121},
        {"weights": "near"},
        {"algorithm": "fast"},
        {"leaf_size": 0},
        {"n_jobs": 0},
        {"scale": "unit"},
        {"metric": "far"},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        KNeighborsClassifier(**setting).fit(X, y).predict(QUERIES)


@pytest.mark.parametrize(
    ("truth", "message"),
    [(y[1:], "shape"), (np.ones(120), "Mix of label"), ([None] * 120, "missing")],
)
def test_score_refuses_labels_that_cannot_match(truth, message):
    with pytest.raises(ValueError, match=message):
        KNeighborsClassifier().fit(X, y).score(X, truth)
