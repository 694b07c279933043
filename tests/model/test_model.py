import subprocess
import sys
import tracemalloc
from dataclasses import dataclass, replace

import numpy as np
import pytest
import vote_oracle as oracle
from scipy.spatial.distance import cdist

from nearkin.features import FeatureSettings
from nearkin.model import Model
from nearkin.search import chain
from nearkin.voting import TIE_BREAKS, TIES, WEIGHTINGS, Tally, VoteSettings

RANDOM = np.random.default_rng(0)
GRID = RANDOM.integers(0, 4, (60, 2)).astype(float)
LABELS = RANDOM.integers(0, 3, 60)
QUERIES = RANDOM.integers(-1, 5, (20, 2)).astype(float)
ROW_WEIGHTS = RANDOM.integers(0, 3, 60).astype(float)


def by_the_book(distances, sample_weight, settings):
    """Shares and winners, where an infinite distance marks the row that is left out."""
    shares, winners = [], []
    for line in distances:
        line = np.where(sample_weight > 0, line, np.inf)
        parts = sample_weight * oracle.row_weights(
            line, settings.n_neighbors, settings.weights, settings.ties, columns=2, diagonal=18**0.5
        )
        shares.append(np.bincount(LABELS, parts) / parts.sum())
        sizes = np.bincount(LABELS[line < np.inf])
        winners.append(oracle.winner(line, LABELS, parts, settings.tie_break, sizes))
    return shares, winners


@pytest.mark.parametrize("ties", TIES)
@pytest.mark.parametrize("weights", [*WEIGHTINGS, np.exp])
def test_search_and_vote_together_match_the_book(weights, ties):
    among_rows = cdist(GRID, GRID) + np.diag(np.full(len(GRID), np.inf))
    for k, tie_break, sample_weight in zip(
        (1, 4, 9), TIE_BREAKS, (np.ones(60), ROW_WEIGHTS, ROW_WEIGHTS), strict=True
    ):
        settings = VoteSettings(k, weights, ties, tie_break)
        model = Model.fit(GRID, LABELS, vote=settings, sample_weight=sample_weight)
        for X, distances in ((QUERIES, cdist(QUERIES, GRID)), (None, among_rows)):
            shares, winners = by_the_book(distances, sample_weight, settings)
            assert np.allclose(model.shares(X), shares, rtol=1e-9, atol=1e-14)
            assert model.predict(X).tolist() == winners


def test_the_evidence_adds_up_to_the_prediction():
    X, y, sample_weight = np.tile(GRID, (50, 1)), np.tile(LABELS, 50), np.tile(ROW_WEIGHTS, 50)
    model = Model.fit(X, y, vote=VoteSettings(7, "rank"), sample_weight=sample_weight)
    batches = []
    model.evidence(model.features.transform(QUERIES), batches.append)
    queries = np.concatenate([QUERIES[batch.places] for batch in batches])
    neighbors = chain([batch.neighbors for batch in batches])
    tally = Tally(*map(np.concatenate, zip(*(batch.tallies[0] for batch in batches), strict=True)))
    owners = np.repeat(np.arange(len(QUERIES)), np.diff(neighbors.starts))
    shares = np.zeros_like(tally.shares)
    np.add.at(shares, (owners, y[neighbors.rows]), tally.weights)
    (answers,) = model.answers(queries, shares=True)
    assert np.allclose(shares, answers.shares)
    assert (answers.labels == tally.winners).all()
    assert (answers.confidence == answers.shares.max(axis=1)).all()
    for row, count in zip(neighbors.rows[:30], neighbors.counts, strict=False):
        members = model.rows.members(row)
        assert len(members) == count
        assert (X[members] == X[row]).all() and (sample_weight[members] > 0).all()


def test_a_row_of_weight_zero_is_no_neighbour():
    model = Model.fit([[0], [1], [3], [7]], list("abab"), sample_weight=[0, 1, 0, 1])
    distances, rows = model.kneighbors([[0]], 2)
    assert (distances.tolist(), rows.tolist()) == ([[1, 7]], [[1, 3]])
    assert model.kneighbors(None, 1)[1].tolist() == [[1], [3], [1], [1]]
    with pytest.raises(ValueError, match="n_neighbors = 3"):
        model.kneighbors([[0]], 3)


@pytest.mark.parametrize("sample_weight", [None, ROW_WEIGHTS])
@pytest.mark.parametrize("outputs", [1, 2])
def test_adding_rows_answers_as_one_fit_does(sample_weight, outputs):
    # The classes arrive last first, so each new one renumbers the others.
    y = np.column_stack([np.repeat(["c", "bb", "aaa"], 20), LABELS.astype(str)])[:, :outputs]
    settings = VoteSettings(4, "complement", tie_break="shrink", class_weight="balanced")

    def part(rows):
        weights = None if sample_weight is None else sample_weight[rows]
        return {"X": GRID[rows], "y": y[rows].tolist(), "sample_weight": weights}

    grown = first = Model.fit(**part(slice(10)), vote=settings)
    before = first.predict(QUERIES)
    for rows in [*(slice(row, row + 1) for row in range(10, 30)), slice(30, 60)]:
        grown = grown.extended(**part(rows))
    whole = Model.fit(**part(slice(60)), vote=settings)
    for X in (QUERIES, None):
        assert (grown.predict(X) == whole.predict(X)).all()
        assert np.allclose(grown.shares(X), whole.shares(X))
        assert (grown.kneighbors(X)[1] == whole.kneighbors(X)[1]).all()
    assert (first.predict(QUERIES) == before).all()


@pytest.mark.parametrize(("y", "message"), [(["a"], "not of the kind"), ([[1, 2]], "2 columns")])
def test_added_labels_must_be_like_the_first(y, message):
    with pytest.raises(ValueError, match=message):
        Model.fit(GRID, LABELS).extended([[0, 0]], y)


def test_other_vote_settings_share_the_index():
    model = Model.fit(GRID, LABELS)
    assert model.with_vote(VoteSettings(2)).rows.searcher is model.rows.searcher


@dataclass
class LeftOrRight:
    part: float = 0.25

    def shares(self, points):
        return np.eye(3)[(points[:, 0] > 1).astype(int)]


def test_an_ensemble_takes_its_part():
    plain = Model.fit(GRID, LABELS)
    blended = Model.from_parts(plain.features, GRID, plain.outputs, ensemble=LeftOrRight())
    for X, points in ((QUERIES, QUERIES), (None, GRID)):
        expected = 0.75 * plain.shares(X) + 0.25 * LeftOrRight().shares(points)
        assert np.allclose(blended.shares(X), expected)
        assert (blended.predict(X) == expected.round(9).argmax(axis=1)).all()


def test_classes_may_grow_past_what_a_byte_can_number():
    rows, labels = np.arange(400.0)[:, None], np.arange(400) // 2 * 2
    model = Model.fit(rows, labels, vote=VoteSettings(1)).extended(rows + 1000, labels + 1)
    assert len(model.classes) == 400
    assert model.predict(np.vstack([rows, rows + 1000])).tolist() == [*labels, *(labels + 1)]


@pytest.mark.parametrize(
    "damage",
    [
        {"codes": LABELS.astype(np.uint8) + 1},
        {"codes": LABELS - 1},
        {"codes": LABELS[1:].astype(np.uint8)},
        {"codes": LABELS.astype(float)},
        {"weights": np.ones(3)},
        {"weights": -np.ones(60)},
        {"sizes": np.ones(3, np.int64)},
        {"classes": np.arange(2)},
    ],
)
def test_parts_that_disagree_are_refused(damage):
    model = Model.fit(GRID, LABELS)
    with pytest.raises(ValueError, match="do not match"):
        Model.from_parts(model.features, GRID, [replace(model.outputs[0], **damage)])


@pytest.mark.parametrize(
    ("metric", "expected"),
    [("euclidean", 5), ("manhattan", 7), ("chebyshev", 4), ("cosine", 2), ("braycurtis", 7 / 11)],
)
def test_the_diagonal_is_measured_in_the_metric(metric, expected):
    model = Model.fit([[2, 2], [1, 5], [4, 1]], [0, 1, 1], FeatureSettings(metric))
    assert model.diagonal == pytest.approx(expected)


def test_a_class_for_each_row_needs_no_table_of_shares():
    rows = np.arange(50_000)
    model = Model.fit(rows[:, None], rows, vote=VoteSettings(1))
    model.predict([[0]])
    tracemalloc.start()
    labels = model.predict(rows[:1000, None])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (labels == rows[:1000]).all()
    assert peak < 40e6
    with pytest.raises(ValueError, match="not IDs"):
        model.shares(None)


def test_a_model_of_an_array_imports_no_heavy_library():
    program = (
        "import sys, numpy; from nearkin.model import Model;"
        "Model.fit(numpy.eye(6), list('aabbcc')).predict(numpy.eye(6));"
        "print(*{'sklearn', 'pandas', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
