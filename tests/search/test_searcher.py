import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from search_oracle import HARD_DATA, assert_exact

from nearkin.metrics import make_metric
from nearkin.search import Searcher, merge


def searcher_of(rows, **options):
    return Searcher(rows, make_metric("euclidean", rows), **options)


@given(
    kind=st.sampled_from(["normal", "grid", "duplicates"]),
    rows=st.sampled_from([2, 9, 300, 2500]),
    columns=st.integers(1, 4),
    k=st.integers(1, 40),
    leave_out=st.booleans(),
    beyond=st.booleans(),
    pieces=st.integers(1, 5),
    seed=st.integers(0, 99),
)
def test_ties_copies_exclusion_and_added_rows(
    kind, rows, columns, k, leave_out, beyond, pieces, seed
):
    rng = np.random.default_rng(seed)
    points, tags = HARD_DATA[kind](rng, (rows, columns)), rng.integers(3, size=rows)
    first, *later = np.split(np.arange(rows), np.unique(rng.integers(1, rows, pieces - 1)))
    searcher = searcher_of(points[first], tags=tags[first])
    for piece in later:
        searcher = searcher.extended(points[piece], tags[piece])
    chosen = rng.integers(rows, size=6)
    assert_exact(searcher, points[chosen], min(k, rows - 1), chosen if leave_out else None, beyond)
    assert len(set(tags[searcher.members(0)])) == 1


def test_many_copies_are_one_entry_for_each_tag():
    found = searcher_of(np.zeros((50_000, 2)), tags=np.arange(50_000) % 2).search(
        np.ones((1, 2)), 3
    )
    assert (found.rows.tolist(), found.counts.tolist()) == ([0, 1], [25_000, 25_000])


def test_ties_among_distinct_rows_come_in_bounded_batches():
    rows = np.eye(1500)
    sizes = []
    searcher_of(rows).visit(
        np.zeros((900, 1500)), 1, lambda _, found: sizes.append(len(found.rows))
    )
    assert sum(sizes) == 900 * 1500
    assert max(sizes) <= 2**19


def test_merged_shards_equal_one_search():
    points = HARD_DATA["grid"](np.random.default_rng(0), (200, 3))
    shards = []
    for start, stop in [(0, 2), (2, 90), (90, 200)]:
        found = searcher_of(points[start:stop]).search(points[:20], min(7, stop - start))
        shards.append(found._replace(rows=found.rows + start))
    for got, want in zip(merge(shards, 7), searcher_of(points).search(points[:20], 7), strict=True):
        assert got.tolist() == want.tolist()


def test_a_pickled_searcher_answers_alike():
    points = np.random.default_rng(0).normal(size=(3000, 3))
    searcher = searcher_of(points)
    want = searcher.nearest(points, 3)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(searcher)).nearest(points, 3), want)


def test_no_queries_give_no_runs():
    assert searcher_of(np.eye(3)).search(np.empty((0, 3)), 2).queries == 0


@pytest.mark.parametrize(
    ("queries", "k", "cause"),
    [(np.eye(3), 4, "n_neighbors"), (np.eye(3), 0, "n_neighbors"), (np.eye(2), 1, "3 features")],
)
def test_impossible_requests_are_refused(queries, k, cause):
    with pytest.raises(ValueError, match=cause):
        searcher_of(np.eye(3)).nearest(queries, k)


def test_more_rows_than_an_index_can_number_are_refused():
    rows = np.broadcast_to(np.ones(1), (2**31, 1))
    with pytest.raises(ValueError, match="at most 2,000,000,000 rows"):
        searcher_of(rows)
