from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import vote_oracle as oracle
from hypothesis import given
from hypothesis import strategies as st
from vote_oracle import listed

from nearkin.search.neighbors import Neighbors
from nearkin.voting import (
    TIE_BREAKS,
    TIES,
    WEIGHTINGS,
    Blend,
    Vote,
    VoteSettings,
    reach,
    read_voters,
    sweep,
)

SHAPE = {"columns": 3, "diagonal": 3.5}


def decaying(distances):
    return np.exp(-distances) / np.arange(1, distances.shape[1] + 1)


def vote_of(labels, k, sample_weight=None, **settings):
    (voters,) = read_voters(labels, sample_weight, len(labels))
    return Vote(VoteSettings(k, **settings), voters, **SHAPE)


def answer(distances, labels, k, **settings):
    vote = vote_of(list(labels), k, **settings)
    tally = vote.tally(listed(distances))
    return vote.voters.classes[tally.winners[0]], tally.settled_by(0)


@pytest.mark.parametrize("ties", TIES)
@pytest.mark.parametrize("weights", [*WEIGHTINGS, decaying])
def test_the_vote_matches_the_book_on_data_full_of_ties(weights, ties):
    random = np.random.default_rng(0)
    labels = np.array([0, 1, 2, 3, 0, 1, 2, 1, 2, 2])
    distances = random.choice([0, 0.5, 1, 1, 2, 3, 4, 6, np.inf], (25, len(labels)))
    neighbors = listed(distances, None if ties == "first" else labels)
    for k in (1, 2, 4, 7, 10):
        for sample_weight in (np.ones(10), random.integers(1, 3, 10)):
            parts = [oracle.row_weights(d, k, weights, ties, **SHAPE) for d in distances]
            parts = np.array(parts) * sample_weight
            parts /= parts.sum(axis=1, keepdims=True)
            for tie_break in TIE_BREAKS:
                vote = vote_of(
                    labels, k, sample_weight, weights=weights, ties=ties, tie_break=tie_break
                )
                tally = vote.tally(listed(distances) if sample_weight.max() > 1 else neighbors)
                assert np.allclose(tally.shares, parts @ np.eye(4)[labels], rtol=1e-9, atol=1e-14)
                assert tally.winners.tolist() == [
                    oracle.winner(d, labels, part, tie_break, np.bincount(labels))
                    for d, part in zip(distances, parts, strict=True)
                ]
                assert (tally.confidence == tally.shares.max(axis=1)).all()


@given(
    st.lists(
        st.tuples(st.sampled_from([0.0, 1.0, 2.0]), st.integers(0, 2)), min_size=2, max_size=5
    ),
    st.sampled_from([*WEIGHTINGS, decaying]),
    st.integers(1, 5),
)
def test_share_is_the_average_over_all_orders_of_the_rows(rows, weights, k):
    distances, labels = map(np.array, zip(*rows, strict=True))
    k = min(k, len(rows))
    votes = []
    for order in map(list, permutations(range(len(rows)))):
        parts = oracle.row_weights(distances[order], k, weights, "first", **SHAPE)
        votes.append([parts[labels[order] == label].sum() for label in np.unique(labels)])
    shares = vote_of(labels, k, weights=weights).tally(listed(distances, labels)).shares
    assert np.allclose(shares[0], np.mean(votes, axis=0))


@pytest.mark.parametrize("weights", WEIGHTINGS)
def test_long_runs_of_copies_match_the_book(weights):
    counts = np.array([300, 1, 700, 400, 5])
    neighbors = Neighbors(np.array([0, 5]), np.array([1.0, 2, 3, 3, 4]), np.arange(5), counts)
    tally = vote_of(np.arange(5), 600, weights=weights, ties="all").tally(neighbors)
    parts = oracle.row_weights(np.repeat(neighbors.distances, counts), 600, weights, "all", **SHAPE)
    assert np.allclose(tally.weights, np.bincount(np.repeat(range(5), counts), parts), rtol=1e-9)


@pytest.mark.parametrize("weights", WEIGHTINGS)
def test_a_trillion_copies_are_never_counted_one_by_one(weights):
    counts = np.array([10**12, 3 * 10**12])
    neighbors = Neighbors(np.array([0, 2]), np.ones(2), np.arange(2), counts)
    tally = vote_of([0, 1], 1, weights=weights, ties="all").tally(neighbors)
    assert np.allclose(tally.shares, [[0.25, 0.75]])


@pytest.mark.parametrize("weights", WEIGHTINGS)
@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_shares_stay_finite_at_any_size_of_distance(weights, size):
    shares = vote_of([0, 1, 2], 3, weights=weights).tally(listed(size * np.arange(1, 4))).shares
    assert shares.sum() == pytest.approx(1)
    assert shares.argmax() == 0


def test_distances_and_votes_that_differ_by_rounding_are_equal():
    tally = vote_of([0, 1], 1).tally(listed([0.5 - 0.3, 0.3 - 0.1]))
    assert tally.shares.tolist() == [[0.5, 0.5]]
    tally = vote_of([0, 1, 1], 3, [0.3, 0.1, 0.2]).tally(listed([1, 2, 3]))
    assert tally.winners[0] == tally.shares.argmax() == 0
    assert vote_of([0, 1], 1).tally(listed([1 + 1e-9, 1])).shares.tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("distances", "labels", "k", "tie_break", "expected"),
    [
        ([1, 2, 3, 4], "abbc", 4, "shrink", ("b", None)),
        ([1, 2, 3, 4], "baab", 4, "lowest", ("a", "lowest")),
        ([1, 2, 3, 4], "abba", 4, "shrink", ("b", "shrink")),
        ([1, 2, 3, 4, 5], "aabbc", 5, "shrink", ("a", "shrink")),
        ([1, 2, 3, 4], "baab", 4, "nearest", ("b", "nearest")),
        ([1, 1, 5], "abb", 2, "nearest", ("b", "size")),
        ([1, 1, 2, 9, 9, 9], "abcbcc", 3, "shrink", ("b", "size")),
        ([1, 1], "ba", 2, "shrink", ("a", "lowest")),
    ],
)
def test_the_tally_says_what_settled_a_tie(distances, labels, k, tie_break, expected):
    assert answer(distances, labels, k, tie_break=tie_break) == expected


def test_a_row_left_out_does_not_count_towards_its_class():
    vote = vote_of([0, 1, 0, 1], 2, tie_break="shrink")
    neighbors = listed([[1, 1, 5, 5]] * 3)
    assert vote.winners(neighbors, left_out=np.array([0, 1, -1])).tolist() == [1, 0, 0]


def test_cost_changes_the_label_and_not_the_shares():
    for cost in (
        [[0, 1], [5, 0]],
        {"b": {"a": 5}},
        pd.DataFrame([[0, 5], [1, 0]], [*"ba"], [*"ba"]),
    ):
        tally = vote_of(list("aab"), 3, cost=cost).tally(listed([1, 2, 3]))
        assert (tally.winners[0], tally.confidence[0]) == (1, pytest.approx(1 / 3))
        assert np.allclose(tally.shares, [[2 / 3, 1 / 3]])


@pytest.mark.parametrize("tie_break", TIE_BREAKS)
def test_the_cheapest_class_needs_no_vote(tie_break):
    cost = [[0, 9, 1, 1], [9, 0, 1, 1], [9, 9, 0, 1], [9, 9, 1, 0]]
    label, _ = answer([1, 2, 7, 8, 9], "abcdd", 2, cost=cost, tie_break=tie_break)
    assert label == ("c" if tie_break == "lowest" else "d")


def test_a_blend_is_mixed_in_before_the_decision():
    blend = Blend(np.array([[0.0, 0.0, 1.0]]), 0.6)
    tally = vote_of(list("aabc"), 3).tally(listed([1, 2, 3, 4]), blend=blend)
    assert np.allclose(tally.shares, [[0.4 * 2 / 3, 0.4 / 3, 0.6]])
    assert np.allclose(tally.weights, [1 / 3, 1 / 3, 1 / 3, 0])
    assert tally.winners[0] == 2


def test_a_sweep_gives_what_each_vote_gives():
    random = np.random.default_rng(1)
    labels, truth = np.arange(12) % 3, random.integers(-1, 3, 30)
    neighbors = listed(random.integers(0, 5, (30, 12)), labels)
    votes = [vote_of(labels, k, weights=weights) for k in (1, 3, 8) for weights in WEIGHTINGS]
    for vote, winners, true_shares, squares in zip(
        votes, *sweep(votes, neighbors, truth), strict=True
    ):
        tally = vote.tally(neighbors)
        assert (winners == tally.winners).all()
        assert np.allclose(true_shares, tally.shares[range(30), truth] * (truth >= 0))
        assert np.allclose(squares, (tally.shares**2).sum(axis=1))


def test_reach_covers_every_vote():
    assert reach([VoteSettings(3, "gaussian"), VoteSettings(5)], 9) == (5, True, False)
    assert reach([VoteSettings(5, "gaussian"), VoteSettings(5)], 9) == (5, True, True)
    assert reach([VoteSettings(5, "gaussian", "first")], 9) == (6, False, False)
    assert reach([VoteSettings(5, "gaussian", "first")], 5) == (5, False, False)
    with pytest.raises(ValueError, match="search of its own"):
        reach([VoteSettings(ties="first"), VoteSettings()], 9)


def test_a_query_with_no_finite_distance_is_named():
    with pytest.raises(ValueError, match="Row 41 has no neighbour"):
        vote_of([0, 1], 1).winners(listed([[1, 2], [np.inf, np.inf]]), slice(40, 42))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weights": np.zeros_like}, "zero weights"),
        ({"weights": np.negative}, "negative"),
        ({"weights": np.ravel}, "one weight for each distance"),
        ({"weights": "linear"}, "weights must be one of"),
        ({"ties": "none"}, "ties must be one of"),
        ({"tie_break": None}, "tie_break must be one of"),
        ({"class_weight": {"a": 0}}, "zero weights"),
        ({"class_weight": {"a": -1}}, "none negative"),
        ({"class_weight": {"A": 2}}, "names 'A'"),
        ({"class_weight": "even"}, "must be a dict"),
        ({"cost": [[0, 1]]}, "2 by 2"),
        ({"cost": {"a": 3}}, "form"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, message):
    with pytest.raises(ValueError, match=message):
        answer([1, 2, 3], "aab", 2, **settings)


def test_an_infinite_weight_from_a_function_takes_the_whole_vote():
    with np.errstate(divide="ignore"):
        assert answer([0, 1, 1], "baa", 3, weights=np.reciprocal) == ("b", None)
