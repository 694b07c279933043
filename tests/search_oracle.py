"""The slow, obvious search that every index is tested against, and data that is hard for them."""

import numpy as np

from nearkin.metrics import count
from nearkin.search import TIE_TOLERANCE
from nearkin.search.lists import gather, least_capacity


def distance_table(metric, queries, rows):
    """Every distance, by the metric's own formula, which tests/metrics checks against SciPy."""
    shape = count(queries), count(rows)
    return metric.between(queries, rows, tuple(np.indices(shape).reshape(2, -1))).reshape(shape)


def assert_exact(searcher, queries, k, exclude=None, beyond=False, n_jobs=None):
    """Both forms of search return what sorting all distances does, to the last bit."""
    table = distance_table(searcher.metric, queries, searcher.points)
    distances, rows = searcher.nearest(queries, k, exclude, n_jobs)
    found = searcher.search(queries, k, exclude=exclude, beyond=beyond, n_jobs=n_jobs)
    for query, line in enumerate(table):
        left_out = -1 if exclude is None else exclude[query]
        order = np.argsort(line, kind="stable")
        order = order[order != left_out]
        assert rows[query].tolist() == order[:k].tolist()
        assert distances[query].tolist() == line[order[:k]].tolist()

        entries = range(found.starts[query], found.starts[query + 1])
        groups = [np.setdiff1d(searcher.members(found.rows[e]), left_out) for e in entries]
        assert [len(group) for group in groups] == found.counts[entries].tolist()
        assert found.distances[entries].tolist() == [line[group[0]] for group in groups]
        assert (np.diff(np.minimum(found.distances[entries], 1e308)) >= 0).all()
        tied = order[line[order] <= line[order[k - 1]] * (1 + TIE_TOLERANCE)]
        if beyond and len(tied) < len(order):
            assert line[groups.pop()[0]] == line[order[len(tied)]]
        assert sorted(np.concatenate(groups)) == sorted(tied)


def _far_clusters(rng, shape):
    return 1e9 * rng.normal(size=(3, shape[1]))[rng.integers(3, size=shape[0])] + rng.normal(
        size=shape
    )


def _dominant_column(rng, shape):
    return rng.normal(size=shape) * np.r_[1e6, np.ones(shape[1] - 1)]


def _few_directions(rng, shape):
    return rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1])) + rng.normal(
        0, 0.01, shape
    )


HARD_DATA = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "unix times": lambda rng, shape: 1.7e9 + rng.integers(1000, size=shape),
    "far clusters": _far_clusters,
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape) ** 3,
    "dominant column": _dominant_column,
    "few directions": _few_directions,
    "grid": lambda rng, shape: rng.integers(1, 4, size=shape) / 10,
    "duplicates": lambda rng, shape: rng.normal(size=(7, shape[1]))[rng.integers(7, size=shape[0])],
    "sorted": lambda rng, shape: np.sort(rng.normal(size=shape), axis=0),
    "float32": lambda rng, shape: (1e4 + rng.normal(size=shape)).astype(np.float32),
    "huge float32": lambda rng, shape: (1e37 * rng.normal(size=shape)).astype(np.float32),
    "uint8": lambda rng, shape: rng.integers(1, 256, size=shape, dtype=np.uint8),
    "tiny": lambda rng, shape: 1e-200 * rng.normal(size=shape),
    "huge": lambda rng, shape: 1e140 * rng.normal(size=shape),
}


def assert_index_exact(index, queries, k):
    """One index alone finds the k nearest and their ties. Returns the distances computed."""
    computed = []
    found, _ = gather(
        lambda collector: computed.append(index.collect(queries, collector)),
        count(queries),
        k,
        least_capacity(index.size),
        ties=True,
    )
    for query, line in enumerate(distance_table(index.metric, queries, index.points)):
        order = np.argsort(line, kind="stable")
        tied = order[line[order] <= line[order[k - 1]] * (1 + TIE_TOLERANCE)]
        entries = slice(found.starts[query], found.starts[query + 1])
        assert found.rows[entries].tolist() == tied.tolist()
        assert found.distances[entries].tolist() == line[tied].tolist()
    return computed[0]
