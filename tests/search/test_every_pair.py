"""Every index finds the same neighbours under every metric, or refuses the metric with a reason."""

import math

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from search_oracle import HARD_DATA, assert_exact

from nearkin.metrics import (
    METRIC_NAMES,
    Joined,
    Objects,
    Parts,
    Strings,
    as_sparse,
    make_metric,
    take,
)
from nearkin.search import ALGORITHMS, Searcher

QUERIES = 12
BALLS, BOXES = {"ball_tree", "cover_tree"}, {"kd_tree"}
TREES = BALLS | BOXES


def numbers(rng, rows, columns=None):
    kind = rng.choice(["normal", "grid", "duplicates", "sorted", "far clusters", "heavy tails"])
    return HARD_DATA[kind](rng, (rows, columns or rng.choice([2, 5, 19])))


def directions(rng, rows):
    """No row is constant, and many are parallel."""
    values = rng.integers(-2, 3, size=(rows, rng.choice([3, 19]))).astype(float)
    values[:, 0] = 3
    return values * rng.choice([0.1, 1, 7], size=(rows, 1))


def counts(rng, rows):
    return rng.poisson(0.5, size=(rows, rng.choice([4, 19]))).astype(float)


def gappy(rng, rows):
    return np.where(rng.random((rows, 4)) < 0.3, np.nan, numbers(rng, rows, 4))


def places(rng, rows):
    """Poles, both sides of the date line, and antipodes."""
    return np.radians(rng.integers(-6, 7, size=(rows, 2)) * [15.0, 30.0])


def sparse(rng, rows):
    values = counts(rng, rows) / 10
    values[np.arange(rows), rng.integers(values.shape[1], size=rows)] = 1
    return as_sparse(values, copy=False)


def words(rng, rows):
    lengths = rng.choice([0, 1, 3, 4, 5, 6, 7, 70], size=rows)
    return Strings.of(["".join(rng.choice(list("abc語"), size=length)) for length in lengths])


def sets(rng, rows):
    return Objects([frozenset(rng.integers(9, size=4).tolist()) for _ in range(rows)])


@numba.njit
def largest_gap(a, b):
    largest = 0.0
    for column in range(len(a)):
        largest = max(largest, abs(a[column] - b[column]))
    return largest


def plain(draw, metric, refused=(), **parameters):
    def case(rng, size):
        points = draw(rng, size + QUERIES)
        rows = take(points, slice(size))
        return rows, take(points, slice(size - 3, None)), make_metric(metric, rows, **parameters)

    return case, set(refused)


def joined(*cases, powers, p):
    def case(rng, size):
        rows, queries, metrics = zip(*(part(rng, size) for part, _ in cases), strict=True)
        return Parts(rows), Parts(queries), Joined(metrics, [1, 0.3], powers, p)

    return case


def precomputed(rng, size):
    points = numbers(rng, size + QUERIES)
    table = cdist(points, points[:size])
    return table[:size], table[size:], make_metric("precomputed", table[:size])


def five_columns(rng, rows):
    return numbers(rng, rows, 5)


CASES = {
    **{name: plain(numbers, name) for name in ("euclidean", "manhattan", "chebyshev")},
    **{name: plain(numbers, name) for name in ("sqeuclidean", "seuclidean", "mahalanobis", "rbf")},
    **{name: plain(directions, name) for name in ("cosine", "correlation")},
    **{
        name: plain(counts, name, BOXES)
        for name in ("hamming", "canberra", "jaccard", "russellrao")
    },
    **{name: plain(counts, name, BOXES) for name in ("rogerstanimoto", "sokalsneath")},
    **{name: plain(counts, name, TREES) for name in ("braycurtis", "dice", "yule")},
    "minkowski": plain(numbers, "minkowski", p=3),
    "minkowski 1.5": plain(numbers, "minkowski", p=1.5),
    "minkowski 0.5": plain(numbers, "minkowski", BALLS, p=0.5),
    "weighted": plain(five_columns, "minkowski", params={"w": [0, 1, 1e-3, 2, 50]}),
    "wide float32": plain(lambda rng, n: numbers(rng, n, 70).astype(np.float32), "euclidean"),
    "haversine": plain(places, "haversine"),
    "nan_euclidean": plain(gappy, "nan_euclidean", TREES),
    "precomputed": (precomputed, TREES),
    "levenshtein": plain(words, "levenshtein", BOXES),
    "normalized_levenshtein": plain(words, "normalized_levenshtein", TREES),
    "sparse euclidean": plain(sparse, "euclidean", BOXES),
    "sparse manhattan": plain(sparse, "manhattan", BOXES),
    "sparse cosine": plain(sparse, "cosine", TREES),
    "function of sets": plain(sets, lambda a, b: math.sqrt(len(a ^ b)), BOXES),
    "pyfunc": plain(numbers, "pyfunc", BOXES, params={"func": largest_gap}),
}
CASES["numbers and text"] = (
    joined(CASES["euclidean"], CASES["normalized_levenshtein"], powers=[2, 2], p=2),
    set(),
)
CASES["categories and text"] = (
    joined(CASES["hamming"], CASES["levenshtein"], powers=[1, 2], p=2),
    BOXES,
)


def test_each_metric_has_a_case():
    other_names = {"l1", "l2", "cityblock", "infinity", "p", "sokalmichener"}
    assert set(METRIC_NAMES) - other_names <= set(CASES)


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=6)
@given(seed=st.integers(0, 2**32), size=st.sampled_from([500, 150, 21]), k=st.integers(1, 20))
def test_every_allowed_index_finds_the_same_neighbours(name, seed, size, k):
    case, refused = CASES[name]
    rows, queries, metric = case(np.random.default_rng(seed), size)
    for algorithm in ALGORITHMS:
        if algorithm in refused:
            with pytest.raises(ValueError, match=algorithm):
                Searcher(rows, metric, algorithm)
        else:
            assert_exact(Searcher(rows, metric, algorithm), queries, k)
