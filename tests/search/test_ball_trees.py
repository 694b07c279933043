import itertools
import math
import signal
import time

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from search_oracle import HARD_DATA, assert_exact

from nearkin.kernels.splits import COVER_BASE, MOST_CHILDREN
from nearkin.metrics import Objects, Strings, as_sparse, as_vectors, make_metric
from nearkin.search import Searcher
from nearkin.search.ball_trees import BallTree, CoverTree

TREES = pytest.mark.parametrize("algorithm", ["ball_tree", "cover_tree"])
CLOSE = {"rel": 1e-12, "abs": 0}


def searcher_for(rows, algorithm, metric="euclidean", **settings):
    return Searcher(rows, make_metric(metric, rows, **settings), algorithm)


def index_of(searcher):
    return searcher.plan(1, 1).index


def families(tree):
    """Each ball that has children, with them."""
    for ball in tree.balls[tree.balls["children"] > 0]:
        yield ball, tree.balls[ball["first_child"] :][: ball["children"]]


def run(ball):
    return slice(ball["start"], ball["stop"])


@pytest.mark.parametrize("kind", [BallTree, CoverTree])
@pytest.mark.parametrize("data", ["normal", "far clusters", "grid", "duplicates", "sorted"])
def test_balls_nest_and_hold_their_rows(kind, data):
    rows = HARD_DATA[data](np.random.default_rng(0), (6000, 4))
    tree = kind(rows, make_metric("euclidean", rows)).tree
    placed = rows[tree.rows]
    assert sorted(tree.rows) == list(range(len(rows)))
    assert run(tree.balls[0]) == slice(0, len(rows))
    for ball in tree.balls:
        to_centre = cdist(placed[[ball["start"]]], placed[run(ball)])[0]
        assert ball["radius"] == pytest.approx(to_centre.max(), **CLOSE)
        if not ball["children"]:
            np.testing.assert_allclose(tree.distances[run(ball)], to_centre, rtol=1e-12)
    for ball, children in families(tree):
        assert [*children["start"], ball["stop"]] == [ball["start"], *children["stop"]]
        for child in children:
            shell = cdist(placed[[ball["start"]]], placed[run(child)])
            assert child["inner"] == pytest.approx(shell.min(), **CLOSE)
            assert child["outer"] == pytest.approx(shell.max(), **CLOSE)


@pytest.mark.parametrize("columns", [1, 2, 3, 40])
@pytest.mark.parametrize("data", ["normal", "far clusters", "grid", "sorted", "few directions"])
def test_cover_tree_keeps_nesting_separation_and_covering(data, columns):
    rows = HARD_DATA[data](np.random.default_rng(1), (3000, columns))
    tree = CoverTree(rows, make_metric("euclidean", rows)).tree
    placed = rows[tree.rows]
    assert len(tree.balls) > 1
    for ball, children in families(tree):
        scale, centres = ball["radius"] / COVER_BASE, placed[children["start"]]
        assert children["start"][0] == ball["start"]
        apart = cdist(centres, centres)[np.triu_indices(len(centres), 1)]
        assert apart.min() >= scale * (1 - 1e-12)
        table = cdist(placed[run(ball)], centres)
        owners = np.repeat(np.arange(len(children)), children["stop"] - children["start"])
        np.testing.assert_allclose(table[np.arange(len(table)), owners], table.min(axis=1), 1e-12)
        assert children["radius"].max() < scale or len(children) == MOST_CHILDREN
        assert len(children) < MOST_CHILDREN or columns > 1


@TREES
@pytest.mark.parametrize("data", HARD_DATA)
@pytest.mark.parametrize("columns", [2, 40])
def test_hard_data_is_searched_exactly(algorithm, data, columns):
    rows = as_vectors(HARD_DATA[data](np.random.default_rng(2), (1230, columns)), copy=True)
    searcher = searcher_for(rows[:1200], algorithm)
    assert_exact(searcher, rows[1190:], 5, beyond=True)
    assert_exact(searcher, rows[:5], 300, exclude=np.arange(5))


@TREES
@pytest.mark.parametrize("size", [1, 2, 3, 8, 9, 10, 33])
def test_tiny_tables(algorithm, size):
    rows = np.random.default_rng(size).normal(size=(size, 3))
    for k in {1, size}:
        assert_exact(searcher_for(rows, algorithm), rows + 0.1, k)


def _star(size):
    """Every row is nearer to the first than to any other."""
    return as_sparse(np.diag(np.linspace(0, 1, size) + (np.arange(size) > 0)), copy=False)


AWKWARD = {
    "sorted line": lambda: (np.arange(4000.0)[:, None], "euclidean"),
    "all the same": lambda: (np.ones((1900, 3)), "euclidean"),
    "exponential": lambda: (1.19 ** np.arange(-1950.0, 1950)[:, None], "euclidean"),
    "one-hot": lambda: (np.eye(1500, dtype=np.float32), "hamming"),
    "star": lambda: (_star(4000), "manhattan"),
    "distinct letters": lambda: (Strings.of([chr(0x4E00 + i) for i in range(4000)]), "levenshtein"),
}


@TREES
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_builds_in_far_less_than_quadratic_work(algorithm, case):
    rows, metric = AWKWARD[case]()
    searcher = searcher_for(rows, algorithm, metric)
    index = index_of(searcher)
    assert index.computed_to_build < 14 * index.size * math.log2(index.size)
    assert index.depth < 15 * math.log2(index.size)
    assert_exact(searcher, rows[np.array([0, 7, index.size - 1])], 3)


@TREES
def test_most_rows_are_ruled_out_on_any_number_of_threads(algorithm):
    rows, queries = np.split(np.random.default_rng(3).random((63_000, 3)), [60_000])
    expected = searcher_for(rows, "brute").nearest(queries, 4)
    for n_jobs in (1, 3):
        searcher = searcher_for(rows, algorithm)
        np.testing.assert_array_equal(searcher.nearest(queries, 4, n_jobs=n_jobs), expected)
        assert searcher.visit(queries, 4, lambda *batch: None) < 0.02 * len(rows) * len(queries)


@TREES
def test_the_count_of_distances_is_the_count_of_calls(algorithm):
    calls = itertools.count()

    def gap(a, b):
        next(calls)
        return abs(a - b)

    items = np.random.default_rng(4).random(520).tolist()
    searcher = searcher_for(Objects(items[:500]), algorithm, gap)
    built = index_of(searcher).computed_to_build
    computed = searcher.visit(Objects(items[500:]), 2, lambda *batch: None)
    assert next(calls) == built + computed
    assert computed < 20 * 50


@TREES
def test_rounding_in_the_triangle_inequality_loses_no_tie(algorithm):
    # On a line the inequality is an equality, and tenths round both ways.
    line = np.arange(1900)[:, None] * np.array([0.1, 0.3, 0.7])
    assert_exact(searcher_for(line, algorithm), (line[1::9] + line[:-1:9]) / 2, 1)


@TREES
def test_haversine_near_the_antipodes(algorithm):
    rng = np.random.default_rng(5)
    rows = np.array([0.4, 1.0]) + 1e-8 * rng.normal(size=(900, 2))
    antipodes = np.array([-0.4, 1.0 - np.pi]) + 1e-8 * rng.normal(size=(20, 2))
    assert_exact(searcher_for(rows, algorithm, "haversine"), np.vstack([antipodes, rows[:9]]), 3)


@TREES
def test_mahalanobis_with_a_nearly_singular_form(algorithm):
    rng = np.random.default_rng(6)
    rows = rng.normal(size=(900, 1)) * [1e6, 1e6] + 1e-2 * rng.normal(size=(900, 2))
    form = {"VI": np.array([[1, -1], [-1, 1 + 1e-15]])}
    assert_exact(searcher_for(rows[:860], algorithm, "mahalanobis", params=form), rows[840:], 3)


@TREES
def test_functions_that_round_coarsely_or_return_infinity(algorithm):
    def by_arccos(a, b):
        return math.acos(min(1, math.cos(a) * math.cos(b) + math.sin(a) * math.sin(b)))

    def in_float32(a, b):
        return float(np.float32(abs(a - b)))

    def within_islands(a, b):
        return abs(a - b) if int(a * 5) == int(b * 5) else math.inf

    rng = np.random.default_rng(7)
    items = (rng.integers(10, size=300) / 10 + 1e-8 * rng.normal(size=300)).tolist()
    for function in (by_arccos, in_float32, within_islands):
        searcher = searcher_for(Objects(items), algorithm, function)
        assert_exact(searcher, Objects([*items[:20], 0.35, 2.0]), 4)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
@pytest.mark.parametrize("kind", [BallTree, CoverTree])
def test_an_interrupt_stops_a_long_build_and_its_threads(kind):
    letters = np.random.default_rng(8).integers(97, 123, size=(6000, 2000), dtype=np.uint32)
    texts = Strings(letters.ravel(), np.arange(6001) * 2000)
    metric = make_metric("levenshtein", texts)
    kind(texts[:20], metric)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            kind(texts, metric)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    time.sleep(0.3)
    busy = time.process_time()
    time.sleep(0.2)
    assert time.process_time() - busy < 0.1
