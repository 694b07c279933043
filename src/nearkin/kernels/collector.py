"""What is kept of the rows that a search meets: the k nearest, and those tied with the k-th.

An index asks `radius` how far a row may lie and still matter, and hands such rows to `offer`,
each at most once and in any order. They go on an unsorted list, which is sorted once, at the end.
For a small k the radius follows every row. For a larger one that would cost more than it saves,
so the radius is narrowed only when the list has grown.

The lists have a fixed capacity. When ties overflow one, `finish` says so, and the caller runs
that query again with more room.
"""

import math
from typing import NamedTuple

from nearkin.arrays import Floats, Ints
from nearkin.kernels.compile import inline, kernel, subroutine
from nearkin.kernels.lanes import Code, Lanes, Memory, generated, maximum, minimum
from nearkin.kernels.sorting import Spare, bound_rank, count_within, deal, sort

SMALL_K = 12
# Rows on the list, rows cut off it, and the length at which it is next narrowed.
SIZES = LISTED, CUT_OFF, DUE = range(3)
_LEAST_CUT = -1


class Collector(NamedTuple):
    k: int
    # A bound on the k-th distance, and for a small k the k - 1 before it, falling. Then a sentinel,
    # and the least distance cut off.
    tops: Floats  # (queries, 3 or k + 2)
    distances: Floats  # (queries, capacity)
    rows: Ints  # (queries, capacity)
    sizes: Ints  # (queries, SIZES)
    stretch: float  # 1 + the tolerance for ties, or 1 when ties are not wanted


@kernel
def clear(collector: Collector) -> None:
    for query in range(len(collector.sizes)):
        restart(collector, query)


@inline
def restart(collector: Collector, query: int) -> None:
    tops, sizes = collector.tops[query], collector.sizes[query]
    for place in range(len(tops)):
        tops[place] = -1.0 if place == len(tops) - 2 else math.inf
    sizes[LISTED], sizes[CUT_OFF], sizes[DUE] = 0, 0, _due(collector, 0)


@inline
def _due(collector: Collector, size: int) -> int:
    k, capacity = collector.k, int(collector.rows.shape[1])
    return capacity if k <= SMALL_K else min(capacity, max(size, k) + k)


@inline
def radius(collector: Collector, query: int) -> float:
    """Rows farther than this no longer matter. Rows at exactly this distance still do."""
    kth: float = collector.tops[query, 0]
    return kth * collector.stretch


@inline
def offer(collector: Collector, query: int, distance: float, row: int) -> None:
    if distance <= radius(collector, query):
        offer_likely(collector, query, distance, row)


@inline
def offer_likely(collector: Collector, query: int, distance: float, row: int) -> None:
    """The same for a row that may well be kept: no branch waits for its distance."""
    size = collector.sizes[query, LISTED]
    collector.distances[query, size], collector.rows[query, size] = distance, row
    collector.sizes[query, LISTED] = size + (distance <= radius(collector, query))
    if collector.k <= SMALL_K:
        _insert(collector.tops, query, distance)
    if size + 1 == collector.sizes[query, DUE]:
        narrow(collector, query, collector.k)


@generated(None)
def _insert(code: Code, tops: Memory, query: Lanes, distance: Lanes) -> None:
    """Each place takes the middle one of its own value, the next and the new."""
    first = query * tops.shape[1]
    with code.loop(first, first + tops.shape[1] - 2) as place:
        tops.store(place, minimum(maximum(tops.load(place + 1), distance), tops.load(place)))


@inline
def catch_up(collector: Collector, query: int) -> None:
    """For an index to call between offers, so that the radius does not lag far behind."""
    k, size = collector.k, collector.sizes[query, LISTED]
    has_grown = size + 3 * k // 4 >= collector.sizes[query, DUE]
    if k > SMALL_K and size >= k and (has_grown or radius(collector, query) == math.inf):
        narrow(collector, query, k)


@subroutine
def narrow(collector: Collector, query: int, rank: int) -> None:
    """Shrink the radius to about the `rank`-th distance so far, and make room on the list.

    A rank under k is a bet that the k-th distance will end up no greater. Whoever bets must ask
    `has_lost` when all rows have been met.
    """
    k, tops, sizes = collector.k, collector.tops[query], collector.sizes[query]
    distances, rows = collector.distances[query], collector.rows[query]
    if sizes[LISTED] >= rank:
        tops[0] = min(tops[0], bound_rank(distances, sizes[LISTED], rank))
    size = _prune(collector, query)
    if 4 * size > 3 * len(rows):
        sort(distances, rows, size, size)
        tops[0] = min(tops[0], distances[k - 1])
        size = count_within(distances, size, radius(collector, query))
    if 4 * size > 3 * len(rows):
        tops[_LEAST_CUT] = min(tops[_LEAST_CUT], distances[k])
        sizes[CUT_OFF], size = sizes[CUT_OFF] + size - k, k
    sizes[LISTED], sizes[DUE] = size, _due(collector, size)


@inline
def has_lost(collector: Collector, query: int) -> bool:
    """Whether a bet has left fewer than k rows. If not, it has hidden none that matters."""
    kth: float = collector.tops[query, 0]
    within: int = count_within(collector.distances[query], collector.sizes[query, LISTED], kth)
    return kth < math.inf and within < collector.k


@inline
def _prune(collector: Collector, query: int) -> int:
    distances, rows = collector.distances[query], collector.rows[query]
    limit, kept = radius(collector, query), 0
    for place in range(collector.sizes[query, LISTED]):
        distance = distances[place]
        distances[kept], rows[kept] = distance, rows[place]
        kept += distance <= limit
    return kept


@kernel
def finish(
    collector: Collector, starts: Ints, distances: Floats, rows: Ints, needs: Ints, spare: Spare
) -> tuple[int, bool]:
    """Sort each list and pack them end to end; the outputs may be the lists' own memory.

    `needs` gets the capacity that each query must have on a second run, or 0 if it is complete.
    Returns the number of entries, and whether any query needs a second run.
    """
    k, with_ties = collector.k, collector.stretch > 1
    starts[0] = end = most = 0
    for query in range(len(needs)):
        own_distances, own_rows = collector.distances[query], collector.rows[query]
        size = _prune(collector, query)
        sort(own_distances, own_rows, size, deal(own_distances, own_rows, size, spare))
        limit = own_distances[k - 1] * collector.stretch if size >= k else math.inf
        cut_off = collector.sizes[query, CUT_OFF]
        lost = with_ties and cut_off > 0 and collector.tops[query, _LEAST_CUT] <= limit
        needs[query] = 3 * (len(own_rows) + cut_off) // 2 if lost else 0
        most = max(most, needs[query])
        for place in range(size if with_ties else min(size, k)):
            distance = own_distances[place]
            distances[end], rows[end] = distance, own_rows[place]
            end += distance <= limit
        starts[query + 1] = end
    return end, most > 0
