"""Decision trees as a part of the distance: rows are as far apart as the trees that part them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearkin.arrays import Array, Floats, Ints, frozen
from nearkin.kernels.forest import find_leaves
from nearkin.threads import run_spans

_NANOSECONDS_PER_TREE = 40


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, end to end, laid out as `kernels.forest` describes."""

    roots: Ints
    columns: Ints
    cuts: Floats
    children: Ints
    width: int  # of the vectors
    weight: float  # what two rows that no tree keeps together add to the powered distance

    def __post_init__(self) -> None:
        """The kernel trusts these arrays, and they may come from a file."""
        nodes = np.arange(len(self.cuts))
        if not (
            self.columns.shape == self.cuts.shape == self.children.shape == nodes.shape
            and self.roots.ndim == 1
            and len(self.roots) > 0
            and 0 < self.weight < np.inf
            and np.isin(self.roots, nodes).all()
            and ((self.columns >= 0) & (self.columns < self.width)).all()
            and ((self.children == 0) | (self.children > nodes)).all()
            and self.children.max() + 1 < max(2, len(nodes))
        ):
            raise ValueError("its trees are broken")

    def __call__(self, vectors: Array, n_jobs: int | None = None) -> Array:
        """(rows, trees): the leaf of each row in each tree."""
        if vectors.shape[1] != self.width:
            raise ValueError("its trees do not fit its columns")
        rows = frozen(vectors.astype(np.float64, copy=False))
        roots, trees = (
            frozen(self.roots),
            tuple(map(frozen, (self.columns, self.cuts, self.children))),
        )
        leaves = np.empty((len(rows), len(roots)), np.float32)
        cost = _NANOSECONDS_PER_TREE * len(roots)
        run_spans(
            lambda at: find_leaves(rows[at], roots, trees, leaves[at]), len(rows), cost, n_jobs
        )
        return leaves

    def partings(self, leaves: Array, others: Array) -> Floats:
        """(pairs, width): how many trees part each pair of rows by a cut in each column."""
        one, other = leaves.astype(np.int64), others.astype(np.int64)
        pairs, trees = np.nonzero(one != other)
        one, other = one[pairs, trees], other[pairs, trees]
        while (apart := one != other).any():
            later = np.maximum(one, other)
            one, other = np.minimum(one, other), np.where(apart, self._parents[later], later)
        counts = np.zeros((len(leaves), self.width))
        np.add.at(counts, (pairs, self.columns[one]), 1)
        return counts

    @cached_property
    def _parents(self) -> Ints:
        parents, (inner,) = np.zeros_like(self.children), self.children.nonzero()
        parents[self.children[inner]] = parents[self.children[inner] + 1] = inner
        return parents
