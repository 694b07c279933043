"""Searching a kd-tree, for any formula whose terms grow with the gap in their column.

Bounds and leaves are compared by key, such as the sum of squares. A tree of one leaf uses no
bounds, and so is a vectorised scan for any formula at all.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.collector import Collector, catch_up, offer_likely, radius
from nearkin.kernels.columns import PANEL_ROWS, Columns, against, against_panel, nearest_in_box
from nearkin.kernels.compile import inline, kernel
from nearkin.kernels.formulas import LARGEST_SAFE_KEY, SMALLEST_SAFE_KEY, Formula
from nearkin.kernels.kd_build import AXIS, CHILD, START, STOP, KdNodes
from nearkin.kernels.lanes import (
    F32,
    F64,
    I32,
    I64,
    Code,
    Lanes,
    Memory,
    Variable,
    as_branch,
    generated,
    lowest_bit,
    minimum,
)
from nearkin.kernels.rulers import EmbeddedRuler, measure, reach

# One column picks the nearer child cheaply, but misleads a query that lies off correlated rows.
# After this many rows, whole boxes decide.
_PATIENCE = 1024
_TOGETHER = 8


class KdQueries(NamedTuple):
    norm: Formula
    coordinates: Floats
    errors: Floats
    row_error: float  # the largest of any row
    keys_are_exact: bool  # a leaf's key gives the very bits that the ruler would


@generated(float)
def _key_limit(code: Code, norm: Formula, bound: Lanes) -> Lanes:
    return norm.key_limit(bound)


@generated(float)
def _distance(code: Code, norm: Formula, key: Lanes) -> Lanes:
    return norm.from_key(key)


@generated(float)
def _edge_key(code: Code, norm: Formula, axis: Lanes, own: Lanes, edge: Lanes) -> Lanes:
    return norm.key(
        Columns(code, lambda *_: own, lambda *_: edge, norm.weights, axis, axis + 1, striped=False)
    )


@generated(float)
def _box_key(code: Code, queries: Any, query: Lanes, boxes: Memory, node: Lanes) -> Lanes:
    nearest = nearest_in_box(queries.coordinates, query, boxes, node)
    norm: Formula = queries.norm
    return norm.key(against(queries.coordinates, query, nearest, norm.weights))


def _panel_reader(tree: Any, start: Lanes, size: Lanes, columns: Lanes) -> Callable[[Lanes], Lanes]:
    values: Memory = tree.values
    if len(values.shape) == 1:
        return lambda column: values.load(start * columns + column * size, PANEL_ROWS)
    places = [start + minimum(size - 1, lane) for lane in range(PANEL_ROWS)]
    firsts = [tree.rows.load(place).to(I64, unsigned=True) * columns for place in places]
    return lambda column: values.code.gather([values.load(first + column) for first in firsts])


@generated(int)
def _panel_keys(
    code: Code,
    queries: Any,
    query: Lanes,
    tree: Any,
    start: Lanes,
    size: Lanes,
    limit: Lanes,
    keys: Memory,
) -> Lanes:
    """Store a panel's keys, and return a bit for each row within the limit."""
    read = _panel_reader(tree, start, size, queries.coordinates.shape[1])
    norm: Formula = queries.norm
    found = norm.key(against_panel(queries.coordinates, query, read, norm.weights))
    keys.store(0, found)
    return found.bits_at_most(limit) & (code.constant(I64, 1) << size) - 1


@generated(int)
def _copies(code: Code, queries: Any, query: Lanes, tree: Any, start: Lanes, size: Lanes) -> Lanes:
    """A bit for each row of a panel that equals the query."""
    read = _panel_reader(tree, start, size, queries.coordinates.shape[1])
    gaps = against_panel(queries.coordinates, query, read, None).total(lambda a, b: abs(a - b))
    return gaps.bits_at_most(code.constant(F64, 0))


@generated(int)
def _still_within(code: Code, keys: Memory, limit: Lanes) -> Lanes:
    return keys.load(0, PANEL_ROWS).bits_at_most(limit)


@generated(int)
def _among_least(code: Code, keys: Memory, marked: Lanes, k: Lanes) -> Lanes:
    """Of the marked keys, those with fewer than k others below them."""
    own = keys.load(0, PANEL_ROWS).to(F32)
    below = Variable(code.constant(I32, 0, PANEL_ROWS))
    left = Variable(marked)
    with code.repeat(lambda: ~left.get().equals(0)):
        other = keys.load(left.get().lowest_bit())
        below.set(below.get() - (own > other.to(F32)).to(I32))
        left.set(left.get() & left.get() - 1)
    return (below.get() < k.to(I32)).mask_bits() & marked


@inline
def _fork(
    tree: KdNodes, queries: KdQueries, query: int, node: int, by_boxes: bool
) -> tuple[int, int, float]:
    """A node's nearer child, its other child, and a key that no row of the other is under."""
    child = int(tree.links[node, CHILD])
    if by_boxes:
        left = _box_key(queries, query, tree.boxes, child)
        right = _box_key(queries, query, tree.boxes, child + 1)
        return (child + 1, child, left) if right < left else (child, child + 1, right)
    axis = tree.links[node, AXIS]
    own, left, right = queries.coordinates[query, axis], tree.edges[node, 0], tree.edges[node, 1]
    # Queries come in order, so most go the way that the last one went.
    if as_branch(own - left > right - own):
        return child + 1, child, _edge_key(queries.norm, axis, own, min(left, own))
    return child, child + 1, _edge_key(queries.norm, axis, own, max(right, own))


@inline
def _offer_marked(
    ruler: EmbeddedRuler,
    queries: KdQueries,
    query: int,
    marked: int,
    keys: Floats,
    tree: KdNodes,
    panel: tuple[int, int],
    collector: Collector,
) -> float:
    """Offer some rows of a panel, given by its start and size. Returns the new limit on keys."""
    (start, size), copies = panel, 0
    while marked:
        lane, marked = lowest_bit(marked), marked & marked - 1
        key, row = keys[lane], tree.rows[start + lane]
        is_safe = SMALLEST_SAFE_KEY <= key <= LARGEST_SAFE_KEY
        if key == 0:  # a copy, unless the key has underflowed
            copies = copies or _copies(queries, query, tree, start, size)
            is_safe = copies >> lane & 1 == 1
        if queries.keys_are_exact and is_safe:
            distance = _distance(queries.norm, key)
        else:
            distance = measure(ruler, query, row)
        offer_likely(collector, query, distance, row)
    catch_up(collector, query)
    farthest = radius(collector, query)
    if not queries.keys_are_exact:
        farthest = reach(ruler, farthest) + queries.errors[query] + queries.row_error
    limit: float = _key_limit(queries.norm, farthest)
    return limit


@kernel
def search(
    ruler: EmbeddedRuler,
    tree: KdNodes,
    queries: KdQueries,
    stack: Ints,
    keys: Floats,
    collector: Collector,
) -> int:
    """Returns the rows in the leaves visited. `keys` holds a panel's, then the stack's."""
    links, k, visited = tree.links, collector.k, 0
    for query in range(len(queries.errors)):
        node, top, limit, patience = 0, 0, math.inf, visited + _PATIENCE + 8 * k
        while node >= 0:
            while links[node, CHILD]:
                node, other, bound = _fork(tree, queries, query, node, visited >= patience)
                stack[top], keys[PANEL_ROWS + top] = other, bound
                top += bound <= limit
            stop = links[node, STOP]
            for start in range(links[node, START], stop, PANEL_ROWS):
                size = min(PANEL_ROWS, stop - start)
                visited += size
                marked = _panel_keys(queries, query, tree, start, size, limit, keys)
                while marked:
                    # With no radius yet, the nearest rows go first and rule out the rest.
                    is_first = limit == math.inf and k < size
                    chosen = _among_least(keys, marked, k) if is_first else marked
                    limit = _offer_marked(
                        ruler, queries, query, chosen, keys, tree, (start, size), collector
                    )
                    marked ^= chosen
                    if marked:
                        marked &= _still_within(keys, limit)
            node = -1
            while top and node < 0:
                top -= 1
                may_matter = keys[PANEL_ROWS + top] <= limit
                if may_matter and _box_key(queries, query, tree.boxes, stack[top]) <= limit:
                    node = stack[top]
    return visited


@generated(None)
def _descend(
    code: Code, tree: Any, coordinates: Memory, first: Lanes, levels: Lanes, homes: Memory
) -> None:
    """Several descents at once keep the processor busy while each waits for its next node."""
    queries = [minimum(first + i, homes.shape[0] - 1) for i in range(_TOGETHER)]
    nodes = [Variable(code.constant(I64, 0)) for _ in queries]

    def link(node: Variable, field: int) -> Lanes:
        number: Lanes = tree.links.load(4 * node.get() + field)
        return number.to(I64, unsigned=True)

    with code.loop(0, levels):
        for query, node in zip(queries, nodes, strict=True):
            own = coordinates.load(query * coordinates.shape[1] + link(node, AXIS)).to(F64)
            side = (own > tree.edges.load(2 * node.get())).to(I64, unsigned=True)
            child = link(node, CHILD)
            node.set(child + side + (node.get() - side & (child - 1).shift_signed(63)))
    for query, node in zip(queries, nodes, strict=True):
        homes.store(query, link(node, START).to(I32))


@kernel
def find_homes(tree: KdNodes, coordinates: Array, levels: int, homes: Array) -> None:
    """Where each query falls among the rows, so many levels down. A leaf leads to itself."""
    for first in range(0, len(homes), _TOGETHER):
        _descend(tree, coordinates, first, levels, homes)
