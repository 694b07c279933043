import numpy as np
import pytest
from scipy.spatial.distance import cdist
from search_oracle import assert_exact
from sklearn.neighbors import KNeighborsTransformer, NearestNeighbors, kneighbors_graph

from nearkin.metrics import as_sparse, make_metric
from nearkin.search import Searcher

ROWS, QUERIES = np.split(np.random.default_rng(0).normal(size=(230, 3)), [200])


def searcher_for(table):
    return Searcher(table, make_metric("precomputed", table))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_table_rich_in_ties(dtype):
    table = cdist(ROWS, ROWS).round(1).astype(dtype)
    searcher, queries = searcher_for(table), cdist(QUERIES, ROWS).round().astype(dtype)
    assert_exact(searcher, queries, 7, beyond=True)
    assert_exact(searcher, queries, 200)
    assert_exact(searcher, table, 3, exclude=np.arange(200))
    assert (searcher.nearest(queries, 7)[0] == np.sort(queries)[:, :7]).all()


def test_a_neighbour_graph_gives_what_scikit_learn_gives():
    transformer = KNeighborsTransformer(n_neighbors=5).fit(ROWS)
    graph, queries = transformer.transform(ROWS), transformer.transform(QUERIES)
    theirs = NearestNeighbors(metric="precomputed").fit(graph)
    ours, own = searcher_for(as_sparse(graph, True)), np.arange(200)
    np.testing.assert_equal(
        ours.nearest(as_sparse(queries, True), 6), theirs.kneighbors(queries, 6)
    )
    np.testing.assert_equal(ours.nearest(ours.points, 5, own), theirs.kneighbors(None, 5))
    assert_exact(ours, as_sparse(queries, True), 6, beyond=True)
    with pytest.raises(ValueError, match=r"7 neighbors per samples are required, .* only 6"):
        ours.nearest(as_sparse(queries, True), 7)
    with pytest.raises(ValueError, match="only 5"):
        ours.nearest(ours.points, 6, own)


def test_a_search_past_the_end_of_a_graph_finds_one_row_at_infinity():
    graph = as_sparse(kneighbors_graph(ROWS, 4, mode="distance"), True)
    found = searcher_for(graph).search(graph, 4, beyond=True, exclude=np.arange(200))
    distances = found.distances.reshape(200, 5)
    np.testing.assert_array_equal(distances[:, :4], np.sort(graph.data.reshape(200, 4)))
    assert np.isposinf(distances[:, 4]).all()


def test_what_is_no_table_of_distances_is_refused():
    table = cdist(ROWS, ROWS)
    searcher = searcher_for(table)
    with pytest.raises(ValueError, match="must be square"):
        searcher_for(ROWS)
    with pytest.raises(ValueError, match="Negative values"):
        searcher.nearest(-table, 1)
    with pytest.raises(ValueError, match="NaN"):
        searcher.nearest(table * np.nan, 1)
    with pytest.raises(ValueError, match="a column for each of the 200 training rows"):
        searcher.nearest(table[:, :9], 1)
    with pytest.raises(ValueError, match="to add training rows, fit again"):
        searcher.extended(table[:2]).nearest(table, 1)
