"""Grows randomised decision trees, and finds the leaf of each row.

A tree is three arrays over its nodes, the root first. A row goes to the node `children[node]`
if its value in the column `columns[node]` is at most `cuts[node]`, and else to the next one.
A leaf has the child 0.

Each cut is the best of a few drawn at random (Geurts et al. 2006). A draw falls between two rows
of different classes (Cutler and Zhao 2001), so skewed columns need no scaling.
"""

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.compile import inline, kernel

type Tree = tuple[Ints, Floats, Ints]  # columns, cuts, children

_ROWS_TO_JUDGE = 128  # the rows are in random order, so a large node's first are a sample
_DRAWS_PER_TRY = 16


@kernel
def grow_tree(
    values: Floats,
    labels: Ints,
    tries: int,
    smallest: int,
    seed: int,
    rows: Ints,
    scratch: tuple[Ints, Ints],
    tree: Tree,
) -> int:
    """Split `rows`, which is reordered, until each leaf is pure or small. Returns the nodes used.

    values: (columns, all rows).
    scratch: (nodes, 2), for each node's run of `rows`; zeros (2, classes).
    """
    runs, counts = scratch
    columns, cuts, children = tree
    runs[0, 0], runs[0, 1] = 0, len(rows)
    node, nodes = 0, 1
    while node < nodes:
        start, stop = runs[node, 0], runs[node, 1]
        own = rows[start:stop]
        column, cut = -1, 0.0
        if len(own) > smallest and _is_mixed(labels, own):
            sample, draws = own[:_ROWS_TO_JUDGE], seed + node * tries * _DRAWS_PER_TRY
            column, cut = _best_cut(values, labels, sample, tries, draws, counts)
        columns[node], cuts[node], children[node] = max(column, 0), cut, 0
        if column >= 0:
            middle = start + _partition(values[column], cut, own)
            runs[nodes, 0], runs[nodes, 1] = start, middle
            runs[nodes + 1, 0], runs[nodes + 1, 1] = middle, stop
            children[node] = nodes
            nodes += 2
        node += 1
    return nodes


@kernel
def find_leaves(vectors: Floats, roots: Ints, trees: tuple[Array, ...], leaves: Array) -> None:
    """leaves[row, tree], where the trees lie end to end with their nodes numbered throughout."""
    columns, cuts, children = trees
    for tree in range(len(roots)):
        for row in range(len(vectors)):
            node = roots[tree]
            while children[node]:
                node = children[node] + (vectors[row, columns[node]] > cuts[node])
            leaves[row, tree] = node


@inline
def _is_mixed(labels: Ints, rows: Ints) -> bool:
    place = 1
    while place < len(rows) and labels[rows[place]] == labels[rows[0]]:
        place += 1
    return place < len(rows)


@inline
def _best_cut(
    values: Floats, labels: Ints, rows: Ints, tries: int, seed: int, counts: Ints
) -> tuple[int, float]:
    """The column is -1 if no draw tells two rows apart."""
    best, best_column, best_cut, tried = 0.0, -1, 0.0, 0
    for draw in range(tries * _DRAWS_PER_TRY):
        bits = _scramble(seed + draw)
        one, other = rows[_pick(bits, 0, len(rows))], rows[_pick(bits, 1, len(rows))]
        column = _pick(bits, 2, len(values))
        first, second = values[column, one], values[column, other]
        cut = first + (second - first) * (_pick(bits, 3, 1024) + 0.5) / 1024
        if (labels[one] != labels[other]) & ((first > cut) != (second > cut)):
            purity = _purity(values[column], cut, labels, rows, counts)
            if purity > best:
                best, best_column, best_cut = purity, column, cut
            tried += 1
            if tried == tries:
                break
    return best_column, best_cut


@inline
def _purity(values: Floats, cut: float, labels: Ints, rows: Ints, counts: Ints) -> float:
    """Gini's measure of the two sides. The work follows the rows, not the number of classes."""
    for row in rows:
        counts[int(values[np.uint64(row)] > cut), np.uint64(labels[np.uint64(row)])] += 1
    below = above = squares_below = squares_above = 0
    every_class = counts.shape[1] <= len(rows)
    for place in range(counts.shape[1] if every_class else len(rows)):
        label = place if every_class else labels[rows[place]]
        low, high = counts[0, label], counts[1, label]
        below, squares_below = below + low, squares_below + low * low
        above, squares_above = above + high, squares_above + high * high
        counts[0, label] = counts[1, label] = 0
    return squares_below / below + squares_above / above


@inline
def _partition(values: Floats, cut: float, rows: Ints) -> int:
    below = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[place], rows[below] = rows[below], row
        below += values[row] <= cut
    return below


@inline
def _scramble(number: int) -> np.uint64:
    """64 random bits for each number: SplitMix64."""
    bits = np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def _pick(bits: np.uint64, quarter: int, choices: int) -> int:
    """A number below `choices`, from one quarter of the bits."""
    return int(np.int64((bits >> np.uint64(16 * quarter)) & np.uint64(0xFFFF))) * choices >> 16
