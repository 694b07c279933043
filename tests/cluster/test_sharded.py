"""A sharded model gives the answers of one machine."""

import dask.array as da
import dask.bag as db
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from cluster_data import ROWS, SIZES, assert_same_answers, grid, loans, partitioned, words

from nearkin import KNeighborsClassifier, KNeighborsClassifierCV
from nearkin.cluster import scaling, survey
from nearkin.cluster.partitions import Training
from nearkin.features import FeatureSettings, read_training
from nearkin.voting import TIE_BREAKS, TIES, WEIGHTINGS

pytestmark = [pytest.mark.usefixtures("client"), pytest.mark.filterwarnings("ignore:In column")]

X, y = grid()
QUERIES = np.concatenate([grid(30, 1)[0], grid(30, 2)[0] + 0.5])


def both(X, y, sample_weight=None, sizes=SIZES, kind=KNeighborsClassifier, **settings):
    parts = [None if v is None else partitioned(v, sizes) for v in (X, y, sample_weight)]
    return kind(**settings).fit(*parts), kind(**settings).fit(X, y, sample_weight)


def test_every_vote_counts_ties_across_shards_as_one_machine_does():
    model, whole = both(X, y, n_neighbors=7)
    assert model.model_.is_sharded and model.n_samples_fit_ == ROWS
    assert_same_answers(model, whole, QUERIES)
    for number, weights in enumerate([*WEIGHTINGS, lambda distances: 1 / (2 + distances)]):
        vote = {
            "weights": weights,
            "ties": TIES[number % 3],
            "tie_break": TIE_BREAKS[number // 3 % 3],
            "class_weight": "balanced" if number % 2 else None,
        }
        found, expected = (m.set_params(**vote).assess(QUERIES) for m in (model, whole))
        np.testing.assert_array_equal(found.labels, expected.labels)
        np.testing.assert_allclose(found.confidence, expected.confidence, rtol=1e-12)


def test_the_neighbours_are_those_of_a_plain_sort():
    model = KNeighborsClassifier(300).fit(partitioned(X), partitioned(y))
    distances = np.linalg.norm(QUERIES[:, None].astype(float) - X, axis=2)
    expected = distances.argsort(axis=1, kind="stable")[:, :300]
    np.testing.assert_array_equal(model.kneighbors(QUERIES, return_distance=False), expected)


def test_many_shards_merge_in_stages():
    assert_same_answers(*both(X, y, sizes=[30] * 20, weights="triangular"), QUERIES)


@pytest.mark.parametrize("scale", ["standard", "minmax", "robust", "quantile"])
def test_scaling_is_that_of_all_rows_bit_for_bit(scale, monkeypatch):
    monkeypatch.setattr(scaling, "SORTED_AT_ONCE", 1 << 20)
    random = np.random.default_rng(0)
    wide = random.normal(size=(9_000, 150)) * np.linspace(1, 9, 9_000)[:, None]
    wide[-7, 3] = np.nan
    model, whole = both(wide, np.arange(9_000) % 3, sizes=(4_000, 10, 300, 4_690), scale=scale)
    assert_same_answers(model, whole, wide[-10:] + 0.1)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", "rbf"])
def test_a_metric_learns_its_spread_from_all_rows(metric):
    rows = np.random.default_rng(0).normal(size=(ROWS, 4)).cumsum(axis=1) + np.arange(ROWS)[:, None]
    rows[:, 2] = 0.1
    model, whole = both(rows, y, metric=metric)
    found, expected = (m.kneighbors(rows[::40] + 0.3) for m in (model, whole))
    np.testing.assert_allclose(found[0], expected[0], rtol=1e-9)
    np.testing.assert_array_equal(found[1], expected[1])


@pytest.mark.parametrize("settings", [{"weights": "complement"}, {"metric": "gower"}])
def test_mixed_columns(settings):
    model, whole = both(*loans(), **settings)
    assert model.model_.features.columns == whole.model_.features.columns
    assert list(model.classes_) == ["default", "high", "low"]
    assert_same_answers(model, whole, loans(40, 1)[0])


def test_strings():
    texts, labels = words()
    model, whole = both(texts, labels, metric="levenshtein", weights="complement")
    assert_same_answers(model, whole, list(words(40, 1)[0]))
    bagged = KNeighborsClassifier(metric="levenshtein", weights="complement")
    bagged.fit(db.from_sequence(texts, npartitions=3), list(labels))
    assert_same_answers(bagged, whole, ["abba", ""])


def test_sparse_blocks():
    blocks = partitioned(X).map_blocks(scipy.sparse.csr_array)
    model = KNeighborsClassifier(metric="manhattan").fit(blocks, y)
    whole = KNeighborsClassifier(metric="manhattan").fit(scipy.sparse.csr_array(X), y)
    assert_same_answers(model, whole, scipy.sparse.csr_array(QUERIES))


def test_row_weights_even_where_a_whole_shard_has_none():
    weights = np.random.default_rng(0).integers(0, 3, ROWS).astype(float)
    weights[:150] = 0
    assert_same_answers(*both(X, y, weights, class_weight="balanced"), QUERIES)


def test_several_outputs():
    model, whole = both(X, np.stack([y, y % 2], axis=1))
    np.testing.assert_array_equal(model.predict(QUERIES), whole.predict(QUERIES))


def test_labels_may_be_cut_in_another_way():
    model = KNeighborsClassifier().fit(da.from_array(X, (250, 2)), da.from_array(y, 70))
    assert_same_answers(model, KNeighborsClassifier().fit(X, y), QUERIES)


def test_a_parquet_folder_names_its_label(tmp_path):
    frame, risk = loans()
    table = pl.from_pandas(frame.assign(risk=risk))
    for number in range(12):
        table[50 * number : 50 * (number + 1)].write_parquet(tmp_path / f"part.{number}.parquet")
    model = KNeighborsClassifier().fit(tmp_path, "risk")
    assert_same_answers(model, KNeighborsClassifier().fit(frame, risk), loans(40, 1)[0])


def test_roles_are_those_of_all_rows_where_a_sample_would_mislead():
    rows, random = 200_000, np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "serial": random.permutation(rows),
            "ticket": random.permutation(rows) + 7,
            "customer_id": random.permutation(rows) // 3,
            "name": (random.permutation(rows) // 2).astype(str).astype(object) + "x",
            "rare": pd.Series([None] * (rows - 1) + ["seen"], dtype="str"),
            "size": np.r_[9, random.integers(0, 3, rows - 1)],
            "x": random.normal(size=rows),
        }
    )
    settings = FeatureSettings(detect_ids=True, roles={"size": "ordered"})
    training = Training.of(partitioned(frame, [rows // 4] * 4), np.arange(rows) % 2)
    found = survey.Survey.of(training, settings).table
    assert len(found) < rows / 3
    assert found.schema == read_training(frame, settings).schema
    roles = [column.role for column in found.schema.columns]
    assert roles == ["id", "id", "category", "category", "category", "ordered", "number"]


@pytest.mark.parametrize("ties", TIES)
def test_explanations(ties):
    model, whole = both(*loans(), ties=ties, weights="distance")
    queries = loans(8, 1)[0]
    found, expected = model.explain(queries), whole.explain(queries)
    assert found.to_json() == expected.to_json()
    assert found.to_frame(values=True).equals(expected.to_frame(values=True))


def test_explanations_name_few_of_many_copies_and_find_a_distant_rival():
    rows = np.repeat([[0.0], [1], [2], [50], [51]], 1_500, axis=0)
    rows = np.random.default_rng(0).permutation(rows)
    model, whole = both(rows, (rows[:, 0] > 9) * 1, sizes=(2_500, 2_400, 2_600))
    queries = [[0.0], [1.5], [26], [60]]
    found, expected = model.explain(queries), whole.explain(queries)
    assert len(found.case.model) < 300
    assert repr(list(found)) == repr(list(expected))
    assert [one.rival.row for one in found] == [one.rival.row for one in expected]


def test_k_and_weights_are_scored_against_all_shards():
    rows = np.random.default_rng(0).normal(size=(ROWS, 2))
    labels = rows[:, 0] + np.random.default_rng(1).normal(size=ROWS) > 0
    grid = {"n_neighbors": [1, 4, 25], "weights": ["uniform", "biweight"]}
    model, whole = both(
        rows, labels, kind=KNeighborsClassifierCV, metric="l2", scale=None, learn=None, **grid
    )
    assert model.best_params_ == whole.best_params_
    scores = [m.cv_results_["mean_test_score"] for m in (model, whole)]
    np.testing.assert_allclose(*scores)
    assert_same_answers(model, whole, rows[:20] + 0.1)


def test_a_row_is_left_out_of_its_own_copies():
    rows, labels = grid(5_000)
    model = KNeighborsClassifierCV(3, metric="l2", scale=None, weights="uniform")
    model.fit(partitioned(rows[:, :1], (2_600, 2_400)), labels)
    whole = KNeighborsClassifier(3, tie_break="shrink").fit(rows[:, :1], labels)
    assert model.best_score_ == pytest.approx(whole.score(None, labels))


@pytest.mark.parametrize("ties", ["share", "first"])
def test_accidental_copies_do_not_vote_for_each_other(ties):
    random = np.random.default_rng(0)
    picks = random.permutation(np.r_[np.arange(250), np.arange(250), [0] * 90, [1] * 10])
    rows, labels = random.normal(size=(250, 4))[picks], random.integers(0, 2, 250)[picks]
    fixed = {"metric": "l2", "scale": None, "learn": None, "ties": ties}
    grid = {"n_neighbors": [1, 8], "weights": ["distance", "biweight"]}
    model, whole = both(rows, labels, kind=KNeighborsClassifierCV, **fixed, **grid)
    assert model.best_score_ < 0.7, "the labels are noise"
    np.testing.assert_allclose(*(m.cv_results_["mean_test_score"] for m in (model, whole)))


def test_the_scaling_is_chosen_on_the_sample():
    random = np.random.default_rng(0)
    rows = random.normal(size=(ROWS, 2)) * [1, 1000]
    model = KNeighborsClassifierCV().fit(partitioned(rows), rows[:, 0] > 0)
    assert model.best_params_["scale"] is not None
    assert model.best_score_ > 0.9


def test_the_client_holds_no_rows_and_no_labels():
    model = KNeighborsClassifier().fit(partitioned(X), partitioned(y)).model_
    assert not model.features.pieces and not len(model.outputs[0].labels)
    np.testing.assert_array_equal(model.outputs[0].sizes, np.bincount(y))


@pytest.mark.parametrize(
    ("rows", "labels", "settings", "message"),
    [
        (X, y[:-1], {}, "X has 600 rows, and y has 599"),
        (X, "label", {}, "no column 'label'"),
        (X, np.r_[y[:-1], np.nan], {}, "after the first 353 rows.*row 246 is missing"),
        (np.r_[X[:-1] + 1, [[0, 0, 0]]], y, {"metric": "cosine"}, "after the first 353 rows"),
        (X, y, {"metric": "precomputed"}, "cannot be sharded"),
    ],
)
def test_bad_rows_are_refused_at_fit(rows, labels, settings, message):
    with pytest.raises(ValueError, match=message):
        KNeighborsClassifier(**settings).fit(partitioned(rows), labels)


def test_what_needs_all_rows_in_one_place_says_so():
    model = KNeighborsClassifier().fit(partitioned(X), y)
    for ask in (model.kneighbors, model.suspects, lambda: model.explain(None)):
        with pytest.raises(ValueError, match="sharded"):
            ask()
    with pytest.raises(ValueError, match="sharded"):
        model.partial_fit(X, y)
    with pytest.raises(ValueError, match="n_neighbors = 601"):
        model.kneighbors(QUERIES, 601)
