"""What is kept of the rows that a search meets: the k nearest, and those tied with the k-th.

An index asks `radius` how far a row may lie and still matter, and hands such rows to `offer`,
each at most once and in any order. A max-heap of the k smallest distances gives the radius. The
rows go on an unsorted list, which is pruned when full and sorted once, at the end.

The lists have a fixed capacity. When ties overflow one, `finish` says so, and the caller runs
that query again with more room.
"""

import math
from typing import NamedTuple, TypeAlias

from nearkin.arrays import Floats, Ints
from nearkin.kernels.compile import inline, kernel, subroutine
from nearkin.kernels.lanes import Code, Lanes, Memory, generated, maximum, minimum

_SHORT_HEAP, _SHORT_LIST, _HALVINGS = 12, 16, 7
# Room for one list's distances and rows, and a count for each entry and one more.
Spare: TypeAlias = tuple[Floats, Ints, Ints]


class Collector(NamedTuple):
    heaps: Floats  # (queries, k + 2): the heap, a sentinel, then the least distance cut off
    distances: Floats  # (queries, capacity)
    rows: Ints  # (queries, capacity)
    sizes: Ints  # (queries, 2): rows on the list, and rows cut off it
    stretch: float  # 1 + the tolerance for ties, or 1 when ties are not wanted


@inline
def wanted(collector: Collector) -> int:
    """k"""
    return int(collector.heaps.shape[1] - 2)


@kernel
def clear(collector: Collector) -> None:
    for query in range(len(collector.heaps)):
        restart(collector, query)


@inline
def restart(collector: Collector, query: int) -> None:
    heaps, k = collector.heaps, wanted(collector)
    for place in range(k):
        heaps[query, place] = math.inf
    heaps[query, k], heaps[query, k + 1] = -1.0, math.inf
    collector.sizes[query, 0] = collector.sizes[query, 1] = 0


@inline
def radius(collector: Collector, query: int) -> float:
    """Rows farther than this no longer matter. Rows at exactly this distance still do."""
    kth: float = collector.heaps[query, 0]
    return kth * collector.stretch


@inline
def offer(collector: Collector, query: int, distance: float, row: int) -> None:
    if distance <= radius(collector, query):
        offer_likely(collector, query, distance, row)


@inline
def offer_likely(collector: Collector, query: int, distance: float, row: int) -> None:
    """The same for a row that may well be kept: no branch waits for its distance."""
    size, k = collector.sizes[query, 0], wanted(collector)
    if size == collector.rows.shape[1]:
        size = _make_room(collector, query)
    collector.distances[query, size], collector.rows[query, size] = distance, row
    collector.sizes[query, 0] = size + (distance <= radius(collector, query))
    if k <= _SHORT_HEAP:
        _insert(collector.heaps, query, distance)
    elif distance < collector.heaps[query, 0]:
        # The first k rows fill the heap from its leaves, where they have little way to sink.
        sink(collector.heaps, query, max(k - 1 - size, 0), distance)


@generated(None)
def _insert(code: Code, heaps: Memory, query: Lanes, distance: Lanes) -> None:
    """A short heap is kept in falling order. Each place takes the middle one of three values."""
    first = query * heaps.shape[1]
    with code.loop(first, first + heaps.shape[1] - 2) as place:
        heaps.store(place, minimum(maximum(heaps.load(place + 1), distance), heaps.load(place)))


@inline
def sink(heaps: Floats, query: int, place: int, distance: float) -> None:
    """Replace the value at `place` by a smaller one."""
    # Each level is rewritten whether or not the new value sinks that far: no branch to mispredict.
    k, child, above = heaps.shape[1] - 2, 2 * place + 1, heaps[query, place]
    while child < k:
        left, right = heaps[query, child], heaps[query, child + 1]
        larger = max(left, right)
        heaps[query, place] = min(above, max(larger, distance))
        above, place = larger, child + (right > left)
        child = 2 * place + 1
    heaps[query, place] = min(above, distance)


@subroutine
def bet(collector: Collector, query: int, rank: int) -> None:
    """Assume that the k-th distance will end up no greater than about the `rank`-th so far.

    The radius shrinks at once. Whoever bets must ask `has_lost` when all rows have been met.
    """
    distances, size = collector.distances, collector.sizes[query, 0]
    low, high = math.inf, 0.0
    for place in range(size):
        low, high = min(low, distances[query, place]), max(high, distances[query, place])
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        enough = _count_within(collector, query, middle) >= rank
        low, high = (low, middle) if enough else (middle, high)
    if size >= rank and high < collector.heaps[query, 0]:
        for place in range(wanted(collector)):
            collector.heaps[query, place] = high
        collector.sizes[query, 0] = 0
        for place in range(size):
            offer(collector, query, distances[query, place], collector.rows[query, place])


@inline
def has_lost(collector: Collector, query: int) -> bool:
    """Whether a bet has left fewer than k rows. If not, it has hidden none that matters."""
    kth: float = collector.heaps[query, 0]
    return kth < math.inf and _count_within(collector, query, kth) < wanted(collector)


@inline
def _count_within(collector: Collector, query: int, limit: float) -> int:
    distances, count = collector.distances[query], 0
    for place in range(collector.sizes[query, 0]):
        count += distances[place] <= limit
    return count


@subroutine
def _make_room(collector: Collector, query: int) -> int:
    size: int = _prune(collector, query)
    if 4 * size <= 3 * collector.rows.shape[1]:
        return size
    _sort(collector, query, size, size)
    heaps, k = collector.heaps, wanted(collector)
    heaps[query, k + 1] = min(heaps[query, k + 1], collector.distances[query, k])
    collector.sizes[query, 1] += size - k
    return int(k)


@inline
def _prune(collector: Collector, query: int) -> int:
    distances, rows = collector.distances, collector.rows
    limit, kept = radius(collector, query), 0
    for place in range(collector.sizes[query, 0]):
        distance = distances[query, place]
        distances[query, kept], rows[query, kept] = distance, rows[query, place]
        kept += distance <= limit
    return kept


@subroutine
def _sort(collector: Collector, query: int, size: int, disorder: int) -> None:
    """Shell's sort by (distance, row), for entries about `disorder` from their places."""
    distances, rows = collector.distances, collector.rows
    gap = 1
    while gap * 9 < disorder:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, size):
            distance, row, place = distances[query, start], rows[query, start], start
            while place >= gap:
                other, other_row = distances[query, place - gap], rows[query, place - gap]
                if (other < distance) | ((other == distance) & (other_row < row)):
                    break
                distances[query, place], rows[query, place] = other, other_row
                place -= gap
            distances[query, place], rows[query, place] = distance, row
        gap //= 3


@inline
def _deal(collector: Collector, query: int, size: int, spare: Spare) -> int:
    """Nearly sort a list, into as many equal ranges as it has entries. Returns the disorder."""
    distances, rows = collector.distances, collector.rows
    kept_distances, kept_rows, ends = spare
    low, high = math.inf, 0.0
    for place in range(size):
        kept_distances[place], kept_rows[place] = distances[query, place], rows[query, place]
        low, high = min(low, distances[query, place]), max(high, distances[query, place])
        ends[place + 1] = 0
    if not 1e-290 < high - low < math.inf:
        return size
    rate, fullest, ends[0] = (size - 1) / (high - low), 0, 0
    for place in range(size):
        ends[int((kept_distances[place] - low) * rate) + 1] += 1
    for place in range(size):
        fullest = max(fullest, ends[place + 1])
        ends[place + 1] += ends[place]
    for place in range(size):
        bucket = int((kept_distances[place] - low) * rate)
        to, ends[bucket] = ends[bucket], ends[bucket] + 1
        distances[query, to], rows[query, to] = kept_distances[place], kept_rows[place]
    return int(fullest // 3)


@kernel
def finish(
    collector: Collector, starts: Ints, distances: Floats, rows: Ints, needs: Ints, spare: Spare
) -> tuple[int, bool]:
    """Sort each list and pack them end to end; the outputs may be the lists' own memory.

    `needs` gets the capacity that each query must have on a second run, or 0 if it is complete.
    Returns the number of entries, and whether any query needs a second run.
    """
    k, with_ties = wanted(collector), collector.stretch > 1
    starts[0] = end = most = 0
    for query in range(len(needs)):
        size = _prune(collector, query)
        disorder = _deal(collector, query, size, spare) if size > _SHORT_LIST else size
        _sort(collector, query, size, disorder)
        cut_off = collector.sizes[query, 1]
        lost = (
            with_ties and cut_off > 0 and collector.heaps[query, k + 1] <= radius(collector, query)
        )
        needs[query] = 3 * (collector.rows.shape[1] + cut_off) // 2 if lost else 0
        most = max(most, needs[query])
        for place in range(size if with_ties else min(size, k)):
            distances[end], rows[end] = (
                collector.distances[query, place],
                collector.rows[query, place],
            )
            end += 1
        starts[query + 1] = end
    return end, most > 0
