"""Condensing against the textbook rules, written out slowly on a table of distances."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from scipy.spatial.distance import cdist

import nearkin
from nearkin import KNeighborsClassifier, KNeighborsClassifierCV, condense
from nearkin.selection.condensing import METHODS, Condenser, report_condensing


def is_safe(distances, y, store, row):
    own = y[store] == y[row]
    near = distances[row, store]
    return near[own].min(initial=np.inf) * (1 + 1e-10) < near[~own].min(initial=np.inf)


def plain_hart(distances, y, order):
    store, grab_bag, moved = [order[0]], list(order[1:]), True
    while moved:
        left = []
        for row in grab_bag:
            (left if is_safe(distances, y, store, row) else store).append(row)
        moved, grab_bag = len(left) < len(grab_bag), left
    return store


def plain_gates(distances, y, store):
    for candidate in list(store):
        rest = [row for row in store if row != candidate]
        own, near = y[:, None] == y[rest], distances[:, rest]
        nearest_own, rival = (near.min(1, where=side, initial=np.inf) for side in (own, ~own))
        if (nearest_own * (1 + 1e-10) < rival).all():
            store = rest
    return store


def bundled(name):
    frame = nearkin.read_table(name)
    return frame[:, :-1].to_numpy(), frame[:, -1].to_numpy()


def blobs(rows, columns=3, classes=3, seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=rows)
    return random.normal(size=(rows, columns)) + 1.2 * y[:, None], y


def grid(rows, seed):
    """Rich in ties and copies, with a label that the cell decides."""
    random = np.random.default_rng(seed)
    X = random.integers(6, size=(rows, 3))
    noise = random.random((6, 6, 6)) < 0.1
    return X * 0.1, (X.sum(1) // 6 + noise[tuple(X.T)]) % 3


def loans(rows=300):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "income": random.lognormal(10, 1, rows),
            "age": np.where(random.random(rows) < 0.1, np.nan, random.normal(45, 12, rows)),
            "home": random.choice(["own", "rent", "other"], rows),
        }
    )
    risk = np.log(frame.income) + (frame.home == "own") + random.normal(0, 0.4, rows)
    return frame, np.where(risk > 10.4, "paid", "late")


@pytest.mark.parametrize(("name", "kept"), [("iris", 24), ("glass", 97)])
def test_hart_keeps_the_known_number_of_rows(name, kept):
    X, y = bundled(name)
    rows = condense(X, y)
    assert len(rows) == kept
    assert rows.tolist() == sorted(plain_hart(cdist(X, X), y, range(len(y))))


@given(st.integers(1, 120), st.integers(0, 1000), st.sampled_from(["euclidean", "chebyshev"]))
def test_hart_and_gates_follow_the_plain_rules_among_ties(rows, seed, metric):
    X, y = grid(rows, seed)
    distances = cdist(X, X, metric)
    store = plain_hart(distances, y, range(rows))
    assert condense(X, y, metric=metric).tolist() == sorted(store)
    reduced = condense(X, y, "reduced", metric=metric)
    assert reduced.tolist() == sorted(plain_gates(distances, y, store))
    assert KNeighborsClassifier(1, metric=metric).fit(X[reduced], y[reduced]).score(X, y) == 1


@pytest.mark.parametrize("table", [blobs(2500), blobs(1200, 40, 5), grid(3000, 0)])
def test_searching_in_blocks_changes_nothing(table):
    X, y = table
    order = np.random.default_rng(7).permutation(len(y))
    expected = sorted(plain_hart(cdist(X, X), y, order))
    for n_jobs in (1, 2):
        assert condense(X, y, random_state=7, n_jobs=n_jobs).tolist() == expected


def test_gates_follows_the_plain_rule_on_glass():
    X, y = bundled("glass")
    distances = cdist(X, X)
    expected = sorted(plain_gates(distances, y, plain_hart(distances, y, range(len(y)))))
    assert condense(X, y, "reduced").tolist() == expected
    assert condense(distances, y, "reduced", metric="precomputed").tolist() == expected


def test_wilson_drops_the_outvoted_rows_and_hart_then_serves_the_rest():
    X, y = blobs(400, classes=2)
    distances = cdist(X, X)
    for k in (3, 7):
        votes = y[np.argsort(distances)[:, 1 : k + 1]] == y[:, None]
        edited = np.flatnonzero(votes.mean(1) > 0.5)
        assert condense(X, y, "wilson", n_neighbors=k).tolist() == edited.tolist()
        both = condense(X, y, "wilson+hart", n_neighbors=k)
        assert both.tolist() == sorted(plain_hart(distances, y, edited))


def test_duplicates_keeps_the_first_of_each_row_and_label():
    X, y = grid(500, 3)
    expected = pd.DataFrame(X).assign(y=y).drop_duplicates().index
    assert condense(X, y, "duplicates").tolist() == expected.tolist()
    assert condense(scipy.sparse.csr_array(X), y, "duplicates").tolist() == expected.tolist()
    sets = [{1}, {2}, {1}, {1, 2}, {2}]
    kept = condense(sets, [0, 1, 0, 0, 1], "duplicates", metric=lambda a, b: len(a ^ b))
    assert kept.tolist() == [0, 1, 3]


@pytest.mark.parametrize("method", ["hart", "reduced"])
def test_conflicting_copies_are_reported_and_the_commoner_label_wins(method):
    X, y = np.array([[0], [0], [0], [1], [5], [6]]), np.array([*"baabab"])
    with pytest.warns(
        UserWarning, match=r"3 rows have a copy with a conflicting label.* 0, 1, 2 \("
    ):
        kept = condense(X, y, method)
    assert "".join(KNeighborsClassifier(1).fit(X[kept], y[kept]).predict(X)) == "aaabab"


@pytest.mark.parametrize("method", ["hart", "reduced"])
def test_rows_that_only_the_metric_confuses_are_reported_too(method):
    X, y = np.array([[1, 0], [0, 1], [2, 0], [1, 5]]), [0, 1, 1, 1]
    with pytest.warns(UserWarning, match=r"rows 0, 2 \("):
        assert condense(X, y, method, metric="cosine").tolist() == [0, 1, 2]


@pytest.mark.filterwarnings("ignore:.*conflicting label")
@pytest.mark.parametrize("method", METHODS)
def test_no_class_is_ever_removed(method):
    X, y = blobs(200, classes=2)
    X[:50], y[:50] = X[0], 0
    y[[10, 120]] = 2, 3  # one outvoted by its own copies, one by its neighbours
    kept = condense(X, y, method)
    assert set(y[kept]) == {0, 1, 2, 3}
    if method in ("hart", "reduced"):
        predicted = KNeighborsClassifier(1).fit(X[kept], y[kept]).predict(X)
        assert np.flatnonzero(predicted != y).tolist() == [10]
        assert (kept < 50).sum() == 3


@pytest.mark.parametrize("method", METHODS)
def test_one_row_and_one_class(method):
    assert condense([[1.0]], ["a"], method).tolist() == [0]
    assert len(condense(np.ones((9, 2)), [4] * 9, method)) == (9 if method == "wilson" else 1)


def test_strings_sparse_rows_functions_and_graphs():
    random = np.random.default_rng(0)
    words = list({"".join(random.choice([*"abc"], 7)): 0 for _ in range(400)})
    y = np.array([word.count("a") > 2 for word in words])
    distances = np.array([[Levenshtein.distance(a, b) for b in words] for a in words], float)
    expected = sorted(plain_hart(distances, y, range(len(y))))
    assert condense(words, y, metric="levenshtein").tolist() == expected
    assert condense(words, y, metric=Levenshtein.distance).tolist() == expected
    assert condense(distances, y, metric="precomputed").tolist() == expected

    X, y = blobs(500)
    expected = sorted(plain_hart(cdist(X, X, "cosine"), y, range(len(y))))
    assert condense(scipy.sparse.csr_array(X), y, metric="cosine").tolist() == expected
    graph = KNeighborsClassifier(20).fit(X, y).kneighbors_graph(X, mode="distance")
    kept = condense(graph, y, metric="precomputed")
    assert len(kept) < 400
    assert KNeighborsClassifier(1).fit(X[kept], y[kept]).score(X, y) == 1


@pytest.mark.parametrize("method", ["hart", "reduced"])
@pytest.mark.parametrize(
    "settings", [{}, {"metric": "gower"}, {"scale": "quantile"}, {"metric": "mahalanobis"}]
)
def test_a_classifier_that_scales_by_the_kept_rows_alone_gets_every_row_right(method, settings):
    frame, y = loans()
    kept = condense(frame, y, method, **settings)
    assert len(kept) < 0.6 * len(y)
    assert KNeighborsClassifier(1, **settings).fit(frame.iloc[kept], y[kept]).score(frame, y) == 1
    same = pl.DataFrame({name: cells.tolist() for name, cells in frame.items()})
    assert condense(same, y, method, **settings).tolist() == kept.tolist()


def test_kept_rows_that_admit_no_fit_of_their_own_are_still_returned():
    assert condense(blobs(20)[0], [0] * 20, metric="cosine", scale="standard").tolist() == [0]


def test_every_output_is_right():
    X, y = blobs(300)
    both = np.stack([y, X[:, 0] > 1], axis=1)
    kept = condense(X, both)
    assert KNeighborsClassifier(1).fit(X[kept], both[kept]).score(X, both) == 1


def test_a_condensed_model_keeps_its_space_and_votes_by_one_neighbour(tmp_path):
    frame, y = loans()
    whole = KNeighborsClassifierCV(7, metric="euclidean", scale="standard", learn="lda")
    small = whole.fit(frame, y).condensed()
    small.save(tmp_path / "small.nkn")
    for model in (small, nearkin.load(tmp_path / "small.nkn")):
        assert model.n_neighbors == 1
        assert model.n_samples_fit_ < len(y) / 2
        assert model.score(frame, y) == 1
        distances = model.kneighbors(frame[:5], model.n_samples_fit_)[0]
        among_all = whole.kneighbors(frame[:5], len(y))[0]
        assert all(map(np.all, map(np.isin, distances, among_all, strict=True)))
    assert whole.condensed("wilson").n_neighbors == 7


def test_a_condensed_model_drops_rows_of_weight_0():
    X, y = blobs(200)
    weights = np.arange(200) % 2
    small = KNeighborsClassifier().fit(X, y, sample_weight=weights).condensed("reduced")
    expected = X[1::2][condense(X[1::2], y[1::2], "reduced")]
    assert np.array_equal(small.model_.features.originals, expected)


def test_the_report_counts_by_class_and_tests_on_unseen_rows():
    X, y = bundled("iris")
    report = report_condensing(X, y)
    assert report.rows_by_class.tolist() == [50, 50, 50]
    assert report.kept_by_class.tolist() == np.unique_counts(y[condense(X, y)]).counts.tolist()
    assert report.tested == 150
    assert 0.88 < report.accuracy_after <= report.accuracy_before + 0.02 < 1

    X, y = blobs(600, classes=2)
    noise = report_condensing(X, np.random.default_rng(3).permutation(y), Condenser("reduced"))
    assert noise.accuracy_before == pytest.approx(0.5, abs=0.08)
    assert noise.accuracy_after == pytest.approx(0.5, abs=0.08)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="method must be one of hart, reduced"):
        condense([[0], [1]], [0, 1], "gates")
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        condense([[0], [1]], [0, 1, 1])
    with pytest.raises(ValueError, match="infinity"):
        condense([[0], [np.inf]], [0, 1])
    with pytest.raises(ValueError, match=r"D\[kept\]"):
        KNeighborsClassifier(1, metric="precomputed").fit(1 - np.eye(2), [0, 1]).condensed()
