"""An explanation agrees with the prediction, and with distances worked out by SciPy."""

import json
import pickle
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest
from bundled import bundled
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

import nearkin
from nearkin import KNeighborsClassifier
from nearkin.present import explain, explain_batches
from nearkin.voting import TIES, WEIGHTINGS

RANDOM = np.random.default_rng(0)
GRID = RANDOM.integers(0, 4, (60, 3)).astype(float)
LABELS = RANDOM.integers(0, 3, 60)
QUERIES = RANDOM.integers(0, 8, (25, 3)) / 2
BLOB_LABELS = RANDOM.integers(0, 7, 300)
BLOBS = RANDOM.normal(size=(7, 4))[BLOB_LABELS] * 30 + RANDOM.normal(size=(300, 4))


def assert_adds_up(model, X):
    explanations = model.explain(X)
    assert [one.prediction for one in explanations] == model.predict(X).tolist()
    for one, shares in zip(explanations, model.predict_proba(X), strict=True):
        assert list(one.votes.values()) == shares.tolist()
        cast = Counter()
        for neighbor in one.neighbors:
            cast[neighbor.label] += neighbor.weight
        assert [cast[label] for label in one.votes] == pytest.approx(shares)
        assert len({neighbor.row for neighbor in one.neighbors}) == len(one.neighbors)
    assert_same_json(explanations)
    return explanations


def assert_same_json(explanations):
    assert json.loads(explanations.to_json()) == [one.to_dict() for one in explanations]


def assert_rivals(explanations, distances, labels):
    for one, row in zip(explanations, distances, strict=True):
        foreign = np.where(labels == one.prediction, np.inf, row)
        if np.isinf(foreign.min()):
            assert one.rival is None
        else:
            assert one.rival.distance == pytest.approx(foreign.min())
            assert foreign[one.rival.row] == pytest.approx(foreign.min())


def test_the_33_points():
    X, y = bundled("points")
    model = KNeighborsClassifier(6, weights="distance", roles={"id": "id"}).fit(X, y)
    (one,) = model.explain([[0.35, 0.38]])
    assert [neighbor.id for neighbor in one.neighbors] == [3, 12, 0, 15, 13, 30]
    assert one.votes == pytest.approx({0: 0.3879, 1: 0.4911, 2: 0.1209}, abs=5e-5)
    assert one.neighbors[0].values == {"age": 0.37, "expenses": 0.31}
    assert (one.prediction, one.rival.id, one.rival.weight) == (1, 3, one.neighbors[0].weight)
    assert one.differences == ["expenses", "age"]
    for figure in ("0.3879", "0.4911", "0.1209", "0.0728", "0.2349"):
        assert figure in str(one)


@pytest.mark.parametrize("ties", TIES)
@pytest.mark.parametrize("weights", [*WEIGHTINGS, lambda distances: 1 / (1 + distances)])
def test_the_weights_add_up_to_the_prediction(weights, ties):
    model = KNeighborsClassifier(4, weights=weights, ties=ties, class_weight={0: 2})
    model.fit(GRID, LABELS, sample_weight=np.arange(60) % 3)
    for one in assert_adds_up(model, QUERIES):
        assert sum(neighbor.count for neighbor in one.neighbors) >= 4
        assert all(neighbor.row % 3 for neighbor in [*one.neighbors, one.rival])


@pytest.mark.parametrize("ties", TIES)
def test_a_tie_for_the_last_place_is_reported(ties):
    explanations = KNeighborsClassifier(4, ties=ties).fit(GRID, LABELS).explain(QUERIES)
    for one, distances in zip(explanations, cdist(QUERIES, GRID), strict=True):
        last = np.sort(distances)[3]
        rows, places = (distances == last).sum(), 4 - (distances < last).sum()
        expected = (None if ties == "first" else rows, places, ties)
        assert one.row_tie == (expected if rows > places else None)


@pytest.mark.parametrize(
    ("tie_break", "query", "winner", "rule"),
    [
        ("lowest", 0.9, "a", "lowest"),
        ("nearest", 0.9, "b", "nearest"),
        ("shrink", 0.5, "b", "size"),
    ],
)
def test_a_tie_between_classes_names_its_rule(tie_break, query, winner, rule):
    model = KNeighborsClassifier(2, tie_break=tie_break).fit([[0], [1], [9]], ["a", "b", "b"])
    tied, clear = model.explain([[query], [8]])
    assert (tied.prediction, tied.class_tie, clear.class_tie) == (winner, (["a", "b"], rule), None)
    assert f"a and b tie in the vote; {winner} wins" in str(tied)


def test_costs_may_pick_a_class_without_votes():
    cost = [[0, 9, 1], [9, 0, 1], [9, 9, 0]]
    model = KNeighborsClassifier(2, cost=cost).fit([[0], [1], [9]], ["a", "b", "c"])
    (one,) = model.explain([[0.4]])
    assert (one.prediction, one.confidence, one.rival.row) == ("c", 0, 0)
    assert "least expected cost" in " ".join(str(one).split())


@pytest.mark.parametrize("copies", [3, 400])
@pytest.mark.parametrize("X", [QUERIES, None])
def test_tied_rows_are_summed_up_and_none_is_lost(copies, X):
    rows, labels = np.tile(GRID[:12], (copies, 1)), np.tile(LABELS[:12], copies)
    labels[-1] = 9
    explanations = assert_adds_up(KNeighborsClassifier(7).fit(rows, labels), X)[:30]
    distances = cdist(rows[:30] if X is None else X, rows)
    if X is None:
        np.fill_diagonal(distances, np.inf)
    assert_rivals(explanations, distances, labels)
    for one, away in zip(explanations, distances, strict=True):
        voting = Counter(labels[away <= np.sort(away)[6]].tolist())
        listed = Counter()
        for neighbor in one.neighbors:
            listed[neighbor.label] += neighbor.count
            assert neighbor.distance == pytest.approx(away[neighbor.row])
        assert listed == voting
        assert len(one.neighbors) <= 17 + 4


@pytest.mark.parametrize("form", [np.asarray, csr_array, "precomputed", "objects"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("leave_one_out", [False, True])
def test_the_nearest_row_of_a_far_class_is_exact(form, weighted, leave_one_out):
    rows, labels, queries = BLOBS[:120], BLOB_LABELS[:120].copy(), BLOBS[120:160]
    labels[5] = (labels[5] + 1) % 7
    weights = np.arange(120) % 4 if weighted else np.ones(120)
    distances = cdist(rows if leave_one_out else queries, rows)
    if form == "precomputed":
        metric, rows, queries = form, cdist(rows, rows), cdist(queries, rows)
    elif form == "objects":
        metric = lambda a, b: float(np.linalg.norm(a["at"] - b["at"]))  # noqa: E731
        rows, queries = ([{"at": row} for row in side] for side in (rows, queries))
    else:
        metric, rows, queries = "euclidean", form(rows), form(queries)
    model = KNeighborsClassifier(3, metric=metric).fit(rows, labels, sample_weight=weights)
    explanations = assert_adds_up(model, None if leave_one_out else queries)
    distances[:, weights == 0] = np.inf
    if leave_one_out:
        np.fill_diagonal(distances, np.inf)
    assert_rivals(explanations, distances, labels)
    assert "Query 0" in str(explanations[0])
    assert explanations.to_frame("query", values=True).height == len(explanations)


def test_a_graph_gives_the_nearest_stored_row_of_another_class():
    distances = cdist(BLOBS, BLOBS)
    stored = np.where(distances <= np.sort(distances, axis=1)[:, 45:46], distances, 0)
    model = KNeighborsClassifier(3, metric="precomputed").fit(csr_array(stored), BLOB_LABELS)
    known = np.where(stored > 0, stored, np.inf)
    assert_rivals(model.explain(None), known, BLOB_LABELS)
    assert_rivals(model.explain(csr_array(stored[:40])), known[:40], BLOB_LABELS)


def test_one_class_and_one_row():
    (one,) = KNeighborsClassifier(1).fit([[1, 2]], ["only"]).explain([[1, 3]])
    assert (one.rival, one.novelty, one.to_dict()["novelty"]) == (None, np.inf, None)
    assert "far from all training rows" in str(one)


def test_strings_show_themselves():
    model = KNeighborsClassifier(1).fit(["kitten", "mitten", "北京"], ["pet", "wear", "city"])
    (one,) = model.explain(["kitte"])
    assert (one.values, one.neighbors[0].values) == ({"text": "kitte"}, {"text": "kitten"})
    assert (one.rival.values, one.rival.distance) == ({"text": "mitten"}, 2)


def test_values_are_those_given_and_not_scaled():
    X, y = bundled("penguins")
    (one,) = KNeighborsClassifier().fit(X.to_pandas(), y).explain(X[3])
    assert one.values == X.row(3, named=True)
    assert all(near.values == X.row(near.row, named=True) for near in one.neighbors)


def test_float32_values_read_as_they_were_typed():
    model = KNeighborsClassifier(1).fit(np.float32([[5.1, 0.3]]), [0])
    assert model.explain([[0, 0]])[0].neighbors[0].values == {"x0": 5.1, "x1": 0.3}


def test_dates_as_labels_stay_dates():
    days = np.array(["2020-01-01", "2020-01-02"], "datetime64[ns]")
    (one,) = KNeighborsClassifier(1).fit([[0], [1]], days).explain([[0]], days[:1])
    assert str(one).startswith("Query 0: 2020-01-01  (right)")


def test_editing_the_queries_later_changes_nothing():
    queries = QUERIES.copy()
    explanations = KNeighborsClassifier().fit(GRID, LABELS).explain(queries)
    before = explanations[0]
    queries[:] = 99
    assert explanations[0] == before


def test_each_output_is_explained():
    y = np.column_stack([LABELS, LABELS[::-1] + 10])
    model = KNeighborsClassifier().fit(GRID, y)
    second = model.explain(GRID, y, output=1)
    assert (second.predictions == model.predict(GRID)[:, 1]).all()
    assert (second.wrong == (second.predictions != y[:, 1])).all()
    with pytest.raises(ValueError, match="output must be from 0 to 1"):
        model.explain(GRID, output=2)


@dataclass(frozen=True)
class Stubborn:
    part: float = 0.75

    def shares(self, points):
        return np.tile([0.0, 0.0, 1.0], (len(points), 1))


def test_an_ensemble_shows_both_halves():
    alone = KNeighborsClassifier().fit(GRID, LABELS)
    explanations = explain(replace(alone.model_, ensemble=Stubborn()), QUERIES)
    for one, shares in zip(explanations, alone.predict_proba(QUERIES), strict=True):
        assert list(one.ensemble.neighbors.values()) == pytest.approx(shares)
        assert list(one.votes.values()) == pytest.approx(0.25 * shares + [0, 0, 0.75])
    assert_same_json(explanations)
    assert "75% a neural network's" in str(explanations[0])
    assert explanations[0].to_dict()["ensemble"]["network"] == {"0": 0, "1": 0, "2": 1}


def test_saved_pickled_and_extended_models_explain_alike(tmp_path):
    X, y = bundled("penguins")
    model = KNeighborsClassifier(scale=None).fit(X, y)
    model.save(tmp_path / "model.nkn")
    grown = KNeighborsClassifier(scale=None).fit(X[:300], y[:300]).partial_fit(X[300:], y[300:])
    expected = model.explain(X[::40])
    for other in (nearkin.load(tmp_path / "model.nkn"), pickle.loads(pickle.dumps(model))):
        assert other.explain(X[::40]).to_json() == expected.to_json()
    assert [one.neighbors[0].values for one in grown.explain(X[::40])] == X[::40].to_dicts()


def test_indexing_and_batches_give_the_same_explanations():
    model = KNeighborsClassifier().fit(GRID, LABELS)
    whole = model.explain(QUERIES)
    listed = list(whole)
    batches = explain_batches(model.model_, np.array_split(QUERIES, 4))
    assert [one for batch in batches for one in batch] == listed
    assert (whole[-1], list(whole[20:2:-3])) == (listed[-1], listed[20:2:-3])
    assert list(whole[whole.confidence > 0.6]) == [one for one in listed if one.confidence > 0.6]
    assert (list(whole[:0]), json.loads(whole[:0].to_json())) == ([], [])
    with pytest.raises(IndexError):
        whole[25]


def test_ids_come_from_the_id_column_or_from_the_caller():
    X = pl.DataFrame({"name": ["ash", "elm", "fir"], "height": [1.0, 2, 9]})
    model = KNeighborsClassifier(1, roles={"name": "id"}).fit(X, [0, 0, 1])
    (one,) = model.explain(pl.DataFrame({"name": ["oak"], "height": [8.0]}))
    assert (one.id, one.neighbors[0].id, one.rival.id, one.id_name) == ("oak", "fir", "elm", "name")
    (one,) = explain(model.model_, [[8.0]], ids=["q"])
    assert (one.id, one.neighbors[0].id) == ("q", "fir")


def test_labels_that_do_not_match_the_rows_are_refused():
    model = KNeighborsClassifier().fit(GRID, LABELS)
    with pytest.raises(ValueError, match="one label for each of the 25 rows"):
        model.explain(QUERIES, [0, 1])
    with pytest.raises(ValueError, match="Mix of label input types"):
        model.explain(QUERIES[:1], ["0"])


def odd_table():
    moments = np.datetime64("2020-01-01T12:00", "us") + np.arange(12) * np.timedelta64(5, "h")
    return pl.DataFrame(
        {
            'k"ey': [f"\u202e{n}\x9b" for n in range(12)],
            "*": [0.5, None, float("nan"), 1e-9] * 3,
            "^a.*$": pl.Series(["é\n", '"', None] * 4, dtype=pl.Categorical),
            "flag": [True, False] * 6,
            "when": moments,
            "zoned": pl.Series(moments).dt.replace_time_zone("Europe/Paris"),
            "day": pl.Series(moments).dt.date(),
            "wait": pl.Series(moments - moments[0]),
            "price": pl.Series(["1.50", "2.25"] * 6).cast(pl.Decimal(5, 2)),
        }
    )


@pytest.mark.parametrize(
    ("X", "y", "settings"),
    [
        (odd_table(), ["a\\", "\x9b", "ü"] * 4, {"roles": {'k"ey': "id"}}),
        (["kitten", "mitten", "北京", ""] * 3, [True, False] * 6, {}),
        (np.float32(BLOBS.round(1)), np.arange(300) % 150 * 1.0, {"metric": "braycurtis"}),
        (GRID[:12, :1], np.datetime64("2020-01-01", "ns") + LABELS[:12] * 10**9, {}),
        (GRID, LABELS, {"n_neighbors": 2, "cost": 1 - np.eye(3)}),
        (GRID, np.zeros(60, int), {}),
    ],
)
def test_bulk_json_is_that_of_each_explanation(X, y, settings):
    model = KNeighborsClassifier(**settings).fit(X, y)
    for explanations in (model.explain(None), model.explain(X[:5])):
        assert_same_json(explanations)
        assert explanations.to_json().replace("\n", "").isprintable()


def test_a_row_of_unknown_label_is_neither_right_nor_wrong():
    model = KNeighborsClassifier(1).fit([[0], [1]], ["a", "b"])
    explanations = model.explain([[0], [0], [0]], pl.Series(["b", None, "a"]))
    assert explanations.wrong.tolist() == [True, False, False]
    assert explanations.to_frame("query")["wrong"].to_list() == [True, None, False]
    assert_same_json(explanations)


def test_a_learned_distance_explains_its_own_rows_as_it_answers_them():
    settings = {"weights": "distance", "metric": "euclidean", "scale": None, "learn": "forest"}
    model = nearkin.KNeighborsClassifierCV(5, **settings).fit(BLOBS[:60], LABELS)
    for one in assert_adds_up(model, None):
        assert sum(one.neighbors[0].contributions.values()) == pytest.approx(1)
