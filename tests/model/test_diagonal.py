"""D of `complement` weights where a plain box of numbers does not give it."""

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

from nearkin.features import FeatureSettings
from nearkin.model import Model

RNG = np.random.default_rng(0)
NUMBERS = RNG.random((200, 6))
MIXED = pl.DataFrame(
    {
        "size": NUMBERS[:, 0],
        "town": [f"town {row % 90}" for row in range(200)],
        "word": ["".join(RNG.choice([*"abc"], 6)) for _ in range(200)],
    }
)


def diagonal(X, **settings):
    return Model.fit(X, np.arange(len(X)) % 2, FeatureSettings(**settings)).diagonal


@pytest.mark.parametrize("metric", ["mahalanobis", "sqeuclidean", "braycurtis", "jaccard"])
def test_the_order_of_the_rows_does_not_matter(metric):
    X = NUMBERS > 0.5 if metric == "jaccard" else NUMBERS
    shuffled = [diagonal(RNG.permutation(X), metric=metric) for _ in range(5)]
    assert shuffled == pytest.approx([diagonal(X, metric=metric)] * 5, rel=1e-12)


def test_each_part_of_a_mixed_table_adds_the_most_that_it_can():
    assert diagonal(MIXED, scale="minmax") == pytest.approx((1 + 2 + 2) ** 0.5)
    assert diagonal(MIXED, metric="gower") == pytest.approx(1)


def test_distances_and_functions_are_measured_on_the_rows_themselves():
    distances = cdist(NUMBERS, NUMBERS)
    assert diagonal(distances, metric="precomputed") == distances.max()
    assert diagonal([3, 9, 1, 4], metric=lambda a, b: abs(a - b)) == 8
    assert diagonal(["a", "abcd", "xy"], metric="levenshtein") == 4
