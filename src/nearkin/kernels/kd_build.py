"""Building a kd-tree. Only row numbers move until the end, when each leaf copies its rows.

A node is split near the median of its widest column, both judged from a sample. Nothing relies
on a split being clean: every bound that a search uses is measured from the rows afterwards.
"""

from typing import NamedTuple

from nearkin.arrays import Array, Floats
from nearkin.kernels.columns import PANEL_ROWS
from nearkin.kernels.compile import inline, kernel

# The fields of a node. A leaf's child is 0; the right child follows the left.
START, STOP, CHILD, AXIS = range(4)
FEWEST_ROWS = 8  # in a leaf, which bounds the number of nodes
# Past this depth nodes are simply halved, so no tree is deeper than twice as much.
UNEVEN_DEPTH = 48
LARGEST_SAMPLE = 31


class KdNodes(NamedTuple):
    links: Array  # (nodes, 4) int32
    edges: Floats  # (nodes, 2): along the axis, where the left child ends and the right begins
    boxes: Array  # (nodes, 2, columns)
    rows: Array  # (rows,) int32, leaf by leaf
    # Flat: panels of up to PANEL_ROWS rows, each column by column, padded at the end. Or, to save
    # the memory of a copy, the matrix of coordinates itself.
    values: Array


@inline
def _widest(coordinates: Array, gains: Floats, rows: Array, start: int, stop: int, gap: int) -> int:
    axis, widest = 0, -1.0
    for column in range(coordinates.shape[1]):
        low = high = coordinates[rows[start], column]
        for place in range(start + gap, stop, gap):
            value = coordinates[rows[place], column]
            low, high = min(low, value), max(high, value)
        width = (high - low) * gains[column]
        axis, widest = (column if width > widest else axis), max(width, widest)
    return axis


@inline
def _cut(
    coordinates: Array, axis: int, rows: Array, start: int, stop: int, gap: int, sample: Floats
) -> float:
    """The sampled value that has nearest to half of the sample below it."""
    size = 0
    for place in range(start, stop, gap):
        sample[size] = coordinates[rows[place], axis]
        size += 1
    cut, least_miss = sample[0], size
    for candidate in range(size):
        below = 0
        for other in range(size):
            below += sample[other] < sample[candidate]
        miss = abs(2 * below - size)
        cut, least_miss = (sample[candidate] if miss < least_miss else cut), min(miss, least_miss)
    return float(cut)


@kernel
def split(
    coordinates: Array,
    gains: Floats,
    tree: KdNodes,
    root: int,
    free: int,
    leaf_rows: int,
    sample: Floats,
    stack: Array,
) -> int:
    """Split `root` down to leaves of `leaf_rows`, using nodes `free` onward. Returns the end."""
    links, rows = tree.links, tree.rows
    stack[0, 0], stack[0, 1], top = root, 0, 1
    while top:
        top -= 1
        node, depth = stack[top, 0], stack[top, 1]
        start, stop = links[node, START], links[node, STOP]
        links[node, CHILD] = links[node, AXIS] = 0
        if stop - start <= leaf_rows:
            continue
        size = stop - start
        gap = size // (LARGEST_SAMPLE if size > 2000 else 15 if size > 150 else 8) + 1
        axis = _widest(coordinates, gains, rows, start, stop, gap)
        cut = _cut(coordinates, axis, rows, start, stop, gap, sample)
        middle = start
        for place in range(start, stop):
            row = rows[place]
            rows[place] = rows[middle]
            rows[middle] = row
            middle += coordinates[row, axis] < cut
        if middle == start or depth >= UNEVEN_DEPTH:
            middle = (start + stop) // 2
        middle = min(max(middle, start + FEWEST_ROWS), stop - FEWEST_ROWS)
        links[node, CHILD], links[node, AXIS] = free, axis
        links[free, START], links[free, STOP] = start, middle
        links[free + 1, START], links[free + 1, STOP] = middle, stop
        for side in range(2):
            stack[top + side, 0], stack[top + side, 1] = free + 1 - side, depth + 1
        top, free = top + 2, free + 2
    return free


@kernel
def fill(coordinates: Array, tree: KdNodes, first: int, stop_node: int) -> None:
    """Measure these nodes' boxes, children before parents. Copy their rows, if there is room."""
    links, boxes, columns = tree.links, tree.boxes, coordinates.shape[1]
    for node in range(stop_node - 1, first - 1, -1):
        child, stop = links[node, CHILD], links[node, STOP]
        for column in range(columns):
            if child:
                low = min(boxes[child, 0, column], boxes[child + 1, 0, column])
                high = max(boxes[child, 1, column], boxes[child + 1, 1, column])
            else:
                low = high = coordinates[tree.rows[stop - 1], column]
                for start in range(links[node, START], stop, PANEL_ROWS):
                    size = min(PANEL_ROWS, stop - start)
                    for lane in range(size):
                        value = coordinates[tree.rows[start + lane], column]
                        if len(tree.values):
                            tree.values[start * columns + column * size + lane] = value
                        low, high = min(low, value), max(high, value)
            boxes[node, 0, column], boxes[node, 1, column] = low, high
        if child:
            axis = links[node, AXIS]
            tree.edges[node, 0], tree.edges[node, 1] = (
                boxes[child, 1, axis],
                boxes[child + 1, 0, axis],
            )
