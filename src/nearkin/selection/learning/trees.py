"""Grows the trees whose leaves become a part of the distance."""

import math

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.features import Forest
from nearkin.kernels.forest import Tree, grow_tree
from nearkin.threads import run_all

_TREES = 64
_LARGEST_UNSPLIT = 3
_MOST_TRIES = 16


def grow_forest(
    vectors: Floats, labels: Ints, random: np.random.Generator, n_jobs: int | None
) -> Forest:
    """The rows must be in random order."""
    rows, width = vectors.shape
    values, classes = np.ascontiguousarray(vectors.T), int(labels.max()) + 1
    tries = min(int(2 * math.sqrt(width)), _MOST_TRIES)

    def grow(seed: int) -> Tree:
        tree = np.empty(2 * rows, np.int64), np.empty(2 * rows), np.empty(2 * rows, np.int64)
        scratch = np.empty((2 * rows, 2), np.int64), np.zeros((2, classes), np.int64)
        order = np.roll(np.arange(rows), seed % rows)
        nodes = grow_tree(values, labels, tries, _LARGEST_UNSPLIT, seed, order, scratch, tree)
        return tree[0][:nodes], tree[1][:nodes], tree[2][:nodes]

    trees = run_all(grow, random.integers(2**62, size=_TREES).tolist(), n_jobs)
    sizes = np.array([len(cuts) for _, cuts, _ in trees])
    roots = sizes.cumsum() - sizes
    columns, cuts, children = map(np.concatenate, zip(*trees, strict=True))
    children += np.repeat(roots, sizes) * (children > 0)
    return Forest(roots, columns, cuts, children, width, weight=1.0)
