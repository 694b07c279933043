import numpy as np
import pytest

from nearkin.metrics import Objects, Strings, make_metric
from nearkin.search import ALGORITHMS, Searcher
from nearkin.search.comparison import compare

ROWS, QUERIES = np.split(np.random.default_rng(0).random((5100, 2)), [5000])
EUCLID = make_metric("euclidean", ROWS)


def test_all_algorithms_agree_and_the_trees_skip_most_pairs():
    comparison = compare(ROWS, EUCLID, QUERIES, 3)
    trials = {trial.algorithm: trial for trial in comparison.trials}
    assert tuple(trials) == ALGORITHMS
    assert comparison.agree
    assert not comparison.refusals
    for tree in ("kd_tree", "ball_tree", "cover_tree"):
        assert 3 * len(QUERIES) <= trials[tree].distances < len(ROWS) * len(QUERIES) / 10
        assert min(trials[tree].build_seconds, trials[tree].query_seconds) > 0


def test_it_says_what_auto_picks_and_why():
    comparison = compare(ROWS, EUCLID, ROWS, 1, exclude=np.arange(len(ROWS)))
    plan = Searcher(ROWS, EUCLID).plan(len(ROWS), 1)
    assert (comparison.choice, comparison.reason) == (plan.index.algorithm, plan.reason)
    assert comparison.agree


def test_a_refused_algorithm_comes_with_its_reason():
    words = Strings.of(["ab", "ba", "aba"])
    comparison = compare(words, make_metric("normalized_levenshtein", words), words, 2)
    assert [trial.algorithm for trial in comparison.trials] == ["auto", "brute"]
    assert set(comparison.refusals) == {"kd_tree", "ball_tree", "cover_tree"}
    assert "triangle inequality" in comparison.refusals["cover_tree"]


def test_a_function_that_is_no_metric_shows_as_a_disagreement():
    items = Objects(ROWS[:300, 0].tolist())
    metric = make_metric(lambda a, b: (1000 * (a + b)) % 1, items)
    assert not compare(items, metric, items[:20], 1).agree


@pytest.mark.parametrize("k", [0, len(ROWS) + 1])
def test_k_must_be_in_range(k):
    with pytest.raises(ValueError, match="n_neighbors"):
        compare(ROWS, EUCLID, QUERIES, k)
