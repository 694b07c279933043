"""A scan of sparse rows through an inverted index: for each column, the rows with a value there.

A sum over columns is what each row would give against an empty one, less an overlap to which only
shared columns add: |a - b|^2 = |a|^2 + |b|^2 - 2ab, and likewise for Manhattan. The subtraction
can lose every digit, so this gives only a lower bound, and the ruler measures the rows it leaves.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.collector import Collector, offer, radius, sink
from nearkin.kernels.compile import inline, kernel
from nearkin.kernels.formulas import SMALLEST_SAFE_KEY
from nearkin.kernels.lanes import I64, Code, Lanes, Memory, generated, lowest_bit, maximum, minimum
from nearkin.kernels.rulers import measure, reach

STRIDE = 16


class Postings(NamedTuple):
    """A common column has a full list, with a value for every row, which is read in vectors."""

    starts: Ints  # (columns + 1,)
    rows: Array  # uint32
    values: Floats
    sizes: Floats  # each row's sum against an empty one, padded with NaN to a whole stride


class Probes(NamedTuple):
    """The queries, scaled and numbered as the postings are, with scratch space."""

    columns: Ints
    values: Floats
    sizes: Floats
    overlaps: Floats  # one for each of the postings' sizes
    heap: Floats  # (1, k + 2)


@kernel
def invert(starts: Array, lists: Ints, values: Floats, postings: Postings, ends: Ints) -> None:
    """Deal the values out to their lists. `ends` comes in as a copy of the lists' starts."""
    for row in range(len(starts) - 1):
        for place in range(starts[row], starts[row + 1]):
            own = lists[place]
            is_full = postings.starts[own + 1] - postings.starts[own] == len(postings.sizes)
            target = postings.starts[own] + row if is_full else ends[own]
            postings.rows[target], postings.values[target] = row, values[place]
            ends[own] += 1


@generated(None)
def _add_overlaps(
    code: Code, postings: Any, column: Lanes, own: Lanes, squared: Lanes, overlaps: Memory
) -> None:
    """Half of what this column takes off the two sizes, for each row that has it."""
    first, stop = postings.starts.load(column), postings.starts.load(column + 1)
    is_full, low, high = (stop - first).equals(overlaps.shape[0]), minimum(own, 0), maximum(own, 0)

    def add(overlap: Callable[[Lanes], Lanes], row: Lanes, place: Lanes, width: int) -> None:
        overlaps.store(row, overlaps.load(row, width) + overlap(postings.values.load(place, width)))

    for applies, overlap in (
        (squared, lambda value: own * value),
        (~squared, lambda value: abs(minimum(maximum(value, low), high))),
    ):
        with code.when(applies & is_full), code.loop(first, stop, STRIDE) as place:
            add(overlap, place - first, place, STRIDE)
        with code.when(applies & ~is_full), code.loop(first, stop) as place:
            add(overlap, postings.rows.load(place).to(I64, unsigned=True), place, 1)


@generated(int)
def _between(
    code: Code, own: Lanes, sizes: Memory, overlaps: Memory, first: Lanes, low: Lanes, high: Lanes
) -> Lanes:
    """A bit for each row of a stride whose bound is above `low` and not above `high`."""
    bounds = _bound(own, sizes.load(first, STRIDE), overlaps.load(first, STRIDE))
    within: Lanes = (bounds > low) & (bounds <= high)
    return within.mask_bits()


@inline
def _bound(own_size: Any, size: Any, overlap: Any) -> Any:
    return own_size + size - 2 * overlap


@inline
def _kth_bound(own: float, sizes: Floats, overlaps: Floats, heap: Floats) -> float:
    for place in range(heap.shape[1]):
        heap[0, place] = -math.inf if place == heap.shape[1] - 2 else math.inf
    for first in range(0, len(sizes), STRIDE):
        chosen = _between(own, sizes, overlaps, first, -math.inf, heap[0, 0])
        while chosen:
            row, chosen = first + lowest_bit(chosen), chosen & (chosen - 1)
            bound = _bound(own, sizes[row], overlaps[row])
            if bound < heap[0, 0]:
                sink(heap, 0, 0, bound)
    kth: float = heap[0, 0]
    return kth


@kernel
def scan_postings(
    ruler: Any,
    postings: Postings,
    probes: Probes,
    squared: bool,
    unshared: float,
    collector: Collector,
) -> int:
    """`unshared` is the distance between any rows without overlap, or -1 if that varies."""
    measured, sizes, overlaps = 0, postings.sizes, probes.overlaps
    for query in range(len(probes.sizes)):
        for row in range(len(overlaps)):
            overlaps[row] = 0
        for place in range(ruler.queries.starts[query], ruler.queries.starts[query + 1]):
            _add_overlaps(postings, probes.columns[place], probes.values[place], squared, overlaps)
        # The k lowest bounds nearly always settle the radius, which leaves little to a second pass.
        own = probes.sizes[query]
        low, high = -math.inf, _kth_bound(own, sizes, overlaps, probes.heap)
        for _ in range(2):
            for first in range(0, len(sizes), STRIDE):
                chosen = _between(own, sizes, overlaps, first, low, high)
                while chosen:
                    row, chosen = first + lowest_bit(chosen), chosen & (chosen - 1)
                    known = unshared >= 0 and overlaps[row] == 0
                    offer(collector, query, unshared if known else measure(ruler, query, row), row)
                    measured += not known
            limit = reach(ruler, radius(collector, query))
            low, high = high, (limit * limit if squared else limit) + SMALLEST_SAFE_KEY
    return measured
