import dataclasses

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import nearkin
from nearkin import KNeighborsClassifierCV
from nearkin.selection import LEARNERS
from nearkin.selection.learning import nca
from nearkin.selection.learning.axes import discriminant_axes
from nearkin.selection.learning.trees import grow_forest


def buried(rows, seed=0, noise=20):
    """The class shows only in the first two columns together."""
    X = np.random.default_rng(seed).normal(size=(rows, 2 + noise))
    return X, (X[:, 0] + X[:, 1] > 0).astype(int)


def forest_of(X, y):
    return grow_forest(X, y, np.random.default_rng(0), None)


def path(forest, node, row):
    nodes = [node]
    while forest.children[node]:
        node = forest.children[node] + (row[forest.columns[node]] > forest.cuts[node])
        nodes.append(node)
    return nodes


@pytest.mark.parametrize("learn", LEARNERS)
def test_a_learned_distance_sees_past_irrelevant_columns(learn):
    (X, y), new = buried(300), buried(500, seed=1)
    plain = KNeighborsClassifierCV(5, learn=None).fit(X, y).score(*new)
    assert KNeighborsClassifierCV(5, learn=learn).fit(X, y).score(*new) > plain + 0.1


def test_categories_of_many_levels_get_weights_too(tmp_path):
    rng = np.random.default_rng(0)
    breed, *others = rng.integers(80, size=(4, 900))
    noise = {f"noise{at}": np.char.add("n", one.astype(str)) for at, one in enumerate(others)}
    X = pl.DataFrame({"age": rng.normal(size=900), "breed": breed, **noise})
    model = KNeighborsClassifierCV(roles={"breed": "category"}).fit(X[:600], breed[:600] % 2)
    assert model.best_params_["learn"] == "weights"
    assert model.score(X[600:], breed[600:] % 2) > 0.95
    model.save(tmp_path / "model.nkn")
    loaded = nearkin.load(tmp_path / "model.nkn")
    np.testing.assert_array_equal(loaded.kneighbors(X[600:]), model.kneighbors(X[600:]))
    assert loaded.explain(X[:1])[0].prediction == breed[0] % 2


@pytest.mark.parametrize("learn", LEARNERS)
def test_a_distance_is_never_judged_on_the_rows_that_it_learned_from(learn):
    X, _ = buried(200, noise=100)
    y = np.random.default_rng(1).integers(2, size=200)
    scores = KNeighborsClassifierCV(learn=learn).fit(X, y).cv_results_["mean_test_score"]
    assert abs(scores.mean() - 0.5) < 0.08


@pytest.mark.parametrize("learn", LEARNERS)
def test_a_learned_model_survives_its_file_and_explains_itself(learn, tmp_path):
    X, y = buried(100, noise=3)
    model = KNeighborsClassifierCV(learn=learn).fit(X, y)
    model.save(tmp_path / "model.nkn")
    loaded, queries = nearkin.load(tmp_path / "model.nkn"), buried(20, 1, noise=3)[0]
    np.testing.assert_array_equal(loaded.predict_proba(queries), model.predict_proba(queries))
    assert loaded.model_.tuning.chosen["learn"] == learn
    assert [one.prediction for one in loaded.explain(queries)] == model.predict(queries).tolist()
    assert not model.kneighbors(X, 1)[0].any()


@pytest.mark.parametrize("learn", LEARNERS)
@pytest.mark.parametrize("labels", [np.zeros(40, int), np.arange(40), np.arange(40) % 2])
@pytest.mark.parametrize("spread", [0, 1])
def test_nothing_to_learn_is_no_fault(learn, labels, spread):
    X = buried(40, noise=1)[0] * spread
    shares = KNeighborsClassifierCV(3, learn=learn).fit(X, labels).predict_proba(X + 1)
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_the_algorithm_does_not_change_a_distance_with_trees():
    X, y = buried(150, noise=2)
    auto, tree = (
        KNeighborsClassifierCV(5, learn="forest", algorithm=algorithm).fit(X, y).kneighbors(X + 0.1)
        for algorithm in ("auto", "kd_tree")
    )
    np.testing.assert_array_equal(auto, tree)


def test_the_slope_of_nca_is_that_of_its_objective():
    random = np.random.default_rng(0)
    mapped, labels = random.normal(size=(80, 3)) / 2, random.integers(3, size=80)

    def objective(points):
        squares = np.square(points[: nca._ANCHORS, None] - points).sum(axis=2)
        np.fill_diagonal(squares, np.inf)
        right = softmax(-squares, axis=1) * (labels[: nca._ANCHORS, None] == labels)
        return np.log(right.sum(axis=1) + nca._HOPELESS).mean()

    step = 1e-6 * random.normal(size=mapped.shape)
    change = (objective(mapped + step) - objective(mapped - step)) / 2
    assert np.vdot(nca._pulls(mapped, labels), step) == pytest.approx(change, rel=1e-4)


def test_with_many_rows_the_discriminant_is_fishers():
    X, y = buried(5000, noise=2)
    X = X @ (np.eye(4) + 0.5 * np.tri(4))
    ours = discriminant_axes(X, y).ravel()
    theirs = LinearDiscriminantAnalysis().fit(X, y).coef_.ravel()
    assert abs(ours @ theirs) / np.linalg.norm(ours) / np.linalg.norm(theirs) > 0.999


def test_leaves_and_partings_follow_the_paths():
    X, y = buried(200, noise=2)
    forest = forest_of(X, y)
    paths = [[path(forest, root, row) for root in forest.roots] for row in X[:2]]
    leaves = forest(X[:2])
    assert leaves.tolist() == [[nodes[-1] for nodes in trees] for trees in paths]
    forks = [max(set(a) & set(b)) for a, b in zip(*paths, strict=True) if a != b]
    expected = np.bincount(forest.columns[forks], minlength=4)
    assert forest.partings(leaves[:1], leaves[1:]).tolist() == [expected.tolist()]


def test_trees_that_would_send_the_kernel_astray_are_refused():
    forest = forest_of(*buried(50, noise=1))
    for damage in (
        {"columns": forest.columns + 3},
        {"children": forest.children * 2},
        {"children": np.ones_like(forest.children)},
        {"roots": forest.roots - 1},
        {"cuts": forest.cuts[:-1]},
    ):
        with pytest.raises(ValueError, match="trees are broken"):
            dataclasses.replace(forest, **damage)
