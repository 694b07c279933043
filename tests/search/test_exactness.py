"""Each tuned index against the plain sort, on data that defeats low precision."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from search_oracle import HARD_DATA, assert_index_exact

from nearkin.metrics import Joined, Parts, as_vectors, make_metric
from nearkin.search import Searcher, cells, frames, kd_tree, placement, product_scan
from nearkin.search import screen as screens
from nearkin.search.kd_tree import KdTree, PanelScan
from nearkin.search.product_scan import ProductScan
from nearkin.search.screen import Screen
from nearkin.search.workload import Workload


def screen_for(rows, metric, queries, k):
    return Screen(rows, metric, Workload.of(rows, metric.embedding(), queries, k))


BUILDERS = {
    "kd-tree": lambda rows, metric, k: KdTree(rows, metric),
    "panels": lambda rows, metric, k: PanelScan(rows, metric),
    "products": lambda rows, metric, k: ProductScan(rows, metric),
    "one-cell screen": lambda rows, metric, k: screen_for(rows, metric, 1, k),
    "screen": lambda rows, metric, k: screen_for(rows, metric, 20_000, k),
}


def split(kind, rows, columns, seed):
    """Training rows, and queries: new ones, copies, and some far outside the training range."""
    values = as_vectors(HARD_DATA[kind](np.random.default_rng(seed), (rows + 10, columns)), True)
    points, fresh = values[:rows], values[rows:].astype(np.float64)
    return points, np.vstack([fresh[:7], points[:3], fresh[7:] * [[-30], [1e4], [1e8]]])


@pytest.mark.parametrize(
    ("index", "name"),
    [
        (index, name)
        for index in BUILDERS
        for name in ["euclidean", "manhattan", "chebyshev"]
        if index != "products" or name == "euclidean"
    ],
)
@settings(max_examples=120)
@given(
    kind=st.sampled_from(list(HARD_DATA)),
    rows=st.sampled_from([1, 2, 15, 33, 257, 1100, 3001]),
    columns=st.sampled_from([1, 2, 3, 7, 16, 17, 20, 65, 131]),
    k=st.sampled_from([1, 2, 5, 40, 10**6]),
    seed=st.integers(0, 999),
)
def test_hard_data(index, name, kind, rows, columns, k, seed):
    points, queries = split(kind, rows, columns, seed)
    k = min(k, rows)
    assert_index_exact(BUILDERS[index](points, make_metric(name, points), k), queries, k)


@pytest.mark.parametrize("index", ["kd-tree", "screen", "products"])
@pytest.mark.parametrize("name", ["cosine", "correlation", "mahalanobis", "seuclidean", "rbf"])
@settings(max_examples=25)
@given(
    kind=st.sampled_from(["normal", "unix times", "far clusters", "heavy tails", "duplicates"]),
    columns=st.sampled_from([3, 20]),
    seed=st.integers(0, 999),
)
def test_metrics_that_reduce_to_euclid(index, name, kind, columns, seed):
    points, queries = split(kind, 900, columns, seed)
    assert_index_exact(BUILDERS[index](points, make_metric(name, points), 4), queries, 4)


@pytest.mark.parametrize("name", ["sqeuclidean", "cosine", "canberra", "nan_euclidean"])
@pytest.mark.parametrize("unit", [0.01, 100])
def test_panels_are_exact_for_other_formulas(name, unit):
    points, queries = (side * unit for side in split("normal", 900, 5, seed=0))
    assert_index_exact(PanelScan(points, make_metric(name, points)), queries, 4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("noise", [0, 0.001, 0.15])
def test_wide_rows_are_screened_on_their_principal_axes(dtype, noise):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4020, 5)) @ rng.normal(size=(5, 300)) + 1000
    values += rng.normal(0, noise, values.shape) * rng.uniform(0, 3, (4020, 1))
    values[::97] *= 50
    points, queries = values[:4000].astype(dtype), np.vstack([values[3990:], values[:2] * 1e30])
    screen = screen_for(points, make_metric("euclidean", points), 20_000, 3)
    assert screen.dimensions < 100
    assert_index_exact(screen, queries, 3)


@pytest.mark.parametrize("kind", ["normal", "unix times", "far clusters", "dominant column"])
def test_the_screen_measures_few_rows(kind):
    values = HARD_DATA[kind](np.random.default_rng(0), (20_020, 20))
    points, queries = values[:20_000], values[20_000:]
    screen = screen_for(points, make_metric("euclidean", points), 5000, 5)
    assert assert_index_exact(screen, queries, 5) < 100 * len(queries)


@pytest.mark.parametrize("name", ["euclidean", "manhattan"])
def test_doubtful_rows_are_exact_with_little_room_and_spare_measurements(name, monkeypatch):
    values = np.random.default_rng(0).normal(size=(8060, 1000)).astype(np.float32)
    points, queries = values[:8000], values[8000:]
    screen = screen_for(points, make_metric(name, points), 1, 3)
    with_room = assert_index_exact(screen, queries, 3)
    monkeypatch.setattr(screens, "_MOST_DOUBTS", 0)
    assert with_room < assert_index_exact(screen, queries, 3)


def test_a_short_table_of_very_many_columns_is_mostly_ruled_out():
    values = np.random.default_rng(0).normal(size=(340, 6001))
    searcher = Searcher(values[:300], make_metric("euclidean", values[:300]))
    assert searcher.visit(values[300:], 3, lambda *_: None) < 40 * 40
    assert_index_exact(searcher.plan(1, 3).index, values[300:], 3)


def test_a_tree_visits_few_rows_for_queries_that_lie_off_correlated_rows():
    rng = np.random.default_rng(0)
    points, queries = np.sort(rng.normal(size=(10**6, 4)), axis=0), rng.normal(size=(200, 4))
    searcher = Searcher(points, make_metric("euclidean", points), "kd_tree")
    assert searcher.visit(queries, 5, lambda *_: None) < 15_000 * len(queries)


@pytest.mark.parametrize("columns", [3, 4])
def test_queries_that_differ_in_constant_columns_get_no_screen_that_they_would_blunt(columns):
    rng = np.random.default_rng(0)
    points, queries = rng.normal(size=(300_000, columns)), rng.normal(size=(300, columns))
    points[:, 2:] = 7
    searcher = Searcher(points, make_metric("euclidean", points))
    assert searcher.visit(queries, 5, lambda *_: None) < 1000 * len(queries)


@pytest.mark.parametrize("offset", [50, 1000])
def test_wide_rows_are_mostly_ruled_out_for_queries_that_are_far_from_them_all(offset):
    rng = np.random.default_rng(0)
    points, queries = rng.normal(size=(20_000, 40)), rng.normal(size=(1500, 40))
    points[:, 0], queries[:, 0] = 0, offset
    searcher = Searcher(points, make_metric("euclidean", points))
    assert searcher.visit(queries, 5, lambda *_: None) < 100 * len(queries)
    assert_index_exact(searcher.plan(1, 5).index, queries[:20], 5)


@pytest.mark.parametrize("name", ["euclidean", "cosine"])
def test_products_number_the_rows_of_every_piece(monkeypatch, name):
    monkeypatch.setattr(product_scan, "_PIECE_VALUES", 1000)
    monkeypatch.setattr(placement, "_FEW_VALUES", 0)
    points, queries = split("normal", 900, 7, seed=0)
    assert_index_exact(ProductScan(points, make_metric(name, points)), queries, 20)


@pytest.mark.parametrize("queries", [1, 20_000])
@pytest.mark.parametrize("kind", ["normal", "grid", "sorted"])
def test_bets_on_the_radius_are_exact_and_spare_measurements(kind, queries):
    points, asked = split(kind, 60_000, 30, seed=0)
    workload = Workload(len(points), 30, 1000 + queries, 150, 20, 0.7 if queries == 1 else 0.3)
    screen = Screen(points, make_metric("euclidean", points), workload)
    assert_index_exact(screen, asked, 150)
    assert kind != "normal" or queries > 1 or assert_index_exact(screen, asked[:7], 150) < 7 * 600


def test_a_lost_bet_is_searched_again():
    points, queries = split("normal", 20_000, 30, seed=0)
    # The rows that a shuffled screen meets first are made the nearest to one query.
    first = cells._mixed(len(points))[:20]
    points = points.copy()
    points[first] = queries[0] + points[first] / 100
    screen = Screen(points, make_metric("euclidean", points), Workload(20_000, 30, 999, 60, 20, 1))
    assert_index_exact(screen, queries, 60)


@pytest.mark.parametrize("index", ["kd-tree", "panels"])
@pytest.mark.parametrize("kind", ["normal", "grid", "float32"])
def test_leaves_without_a_copy_of_their_rows(monkeypatch, index, kind):
    monkeypatch.setattr(kd_tree, "MOST_COPIED_BYTES", 0)
    points, queries = split(kind, 3001, 3, seed=0)
    tree = BUILDERS[index](points, make_metric("euclidean", points), 5)
    assert np.shares_memory(tree._tree.values, points)
    assert_index_exact(tree, queries, 5)


@pytest.mark.parametrize("name", ["cosine", "seuclidean"])
def test_a_screen_that_places_its_rows_piece_by_piece(monkeypatch, name):
    monkeypatch.setattr(placement, "_FEW_VALUES", 0)
    monkeypatch.setattr(placement, "_PIECE_VALUES", 5000)
    points, queries = split("far clusters", 3001, 20, seed=0)
    assert_index_exact(screen_for(points, make_metric(name, points), 20_000, 4), queries, 4)


def test_a_tree_that_disappoints_in_its_trial_gives_way_to_the_screen(monkeypatch):
    monkeypatch.setattr(kd_tree, "_likely_visits", lambda *_: 10.0)
    rows = np.random.default_rng(0).normal(size=(70_000, 12))
    searcher = Searcher(rows[:50_000], make_metric("euclidean", rows))
    assert searcher.visit(rows[50_000:], 5, lambda *_: None) < 200 * 20_000


def test_a_joined_distance_that_underflows_keeps_its_ties():
    points, queries = split("tiny", 600, 5, seed=0)
    metric = Joined([make_metric("euclidean", points)], [1], [2], 2)
    assert_index_exact(screen_for(Parts((points,)), metric, 100, 3), Parts((queries,)), 3)


def test_splitting_wide_columns_lets_fewer_rows_through(monkeypatch):
    values = np.random.default_rng(0).normal(size=(3020, 600)) / np.sqrt(np.arange(1, 601))
    points, queries = values[:3000], values[3000:]

    def measured():
        screen = screen_for(points, make_metric("euclidean", points), 1000, 5)
        return assert_index_exact(screen, queries, 5)

    split = measured()
    monkeypatch.setattr(frames, "_FEWEST_TO_SPLIT", 1000)
    assert split < 0.8 * measured()


def test_codes_at_their_extremes_neither_saturate_nor_wrap():
    rng = np.random.default_rng(0)
    signs = rng.choice([-1.0, 1.0], (300, 1))
    spikes = np.eye(200)[rng.integers(0, 100, 300) * 2] * signs
    points = np.vstack([signs * rng.uniform(0.99, 1, (300, 200)), spikes + np.roll(spikes, 1, 1)])
    screen = screen_for(points, make_metric("euclidean", points), 1, 100)
    assert_index_exact(screen, np.vstack([points[::20], -points[::20]]), 7)
