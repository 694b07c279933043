"""Counting and sorting within one query's list of distances and rows.

Comparisons of distances are as good as random, so the work is done by counting, in vector lanes,
and the branches of the final insertion sort find little left to mispredict.
"""

import math

from nearkin.arrays import Floats, Ints
from nearkin.kernels.compile import inline, subroutine
from nearkin.kernels.lanes import (
    F64,
    I64,
    Code,
    Lanes,
    Memory,
    Variable,
    generated,
    maximum,
    minimum,
)

LIST_LANES = 8  # a list's capacity is a multiple of this
_SHORT_LIST = 96
# Room for one list's distances, rows and buckets, and a count for each entry and one more.
type Spare = tuple[Floats, Ints, Ints, Ints]


def _counts_within(distances: Memory, size: Lanes, limits: Lanes) -> Lanes:
    """For each limit, how many of the first `size` distances are at most that."""
    counts = Variable(distances.code.constant(I64, 0, limits.width))
    with distances.code.loop(0, size) as place:
        counts.set(counts.get() + (distances.load(place) <= limits).to(I64, unsigned=True))
    return counts.get()


@generated(int)
def count_within(code: Code, distances: Memory, size: Lanes, limit: Lanes) -> Lanes:
    return _counts_within(distances, size, limit)


@generated(float)
def bound_rank(code: Code, distances: Memory, size: Lanes, rank: Lanes) -> Lanes:
    """A value that `rank` of the distances, or a few more, are within. `rank` is at most `size`."""
    low, high = Variable(code.constant(F64, math.inf)), Variable(code.constant(F64, 0))
    with code.loop(0, size) as place:
        low.set(minimum(distances.load(place), low.get()))
        high.set(maximum(distances.load(place), high.get()))
    shares = (code.count(LIST_LANES) + 1).to(F64) * (1 / (LIST_LANES + 1))
    with code.loop(0, (size > 64).choose(3, 2).to(I64)):
        limits = low.get() + (high.get() - low.get()) * shares
        enough = _counts_within(distances, size, limits) >= rank
        high.set(enough.choose(limits, high.get()).reduce(minimum))
        low.set(enough.choose(low.get(), limits).reduce(maximum))
    return high.get()


@generated(None)
def _rank(code: Code, distances: Memory, size: Lanes, ends: Memory) -> None:
    """For each distance, where it and its equals end once the list is sorted."""
    with code.loop(0, size, LIST_LANES) as first:
        ends.store(first, _counts_within(distances, size, distances.load(first, LIST_LANES)))


@inline
def _spread(distances: Floats, size: int, ends: Ints, counts: Ints) -> None:
    """As `_rank`, but as if the distances in each of `size` equal ranges were the same."""
    low, high = math.inf, 0.0
    for place in range(size):
        low, high = min(low, distances[place]), max(high, distances[place])
        counts[place] = 0
    is_spread = 1e-290 < high - low < math.inf
    rate = (size - 1) / (high - low)
    for place in range(size):
        ends[place] = bucket = int((distances[place] - low) * rate) if is_spread else 0
        counts[bucket] += 1
    for bucket in range(1, size):
        counts[bucket] += counts[bucket - 1]
    for place in range(size):
        ends[place] = counts[ends[place]]


@inline
def deal(distances: Floats, rows: Ints, size: int, spare: Spare) -> int:
    """Nearly sort a list. Returns about how far an entry may still be from its place."""
    kept_distances, kept_rows, ends, taken = spare
    if size <= _SHORT_LIST:
        _rank(distances, size, ends)
    else:
        _spread(distances, size, ends, taken)
    _set_aside(distances, rows, size, spare)
    fullest = 0
    for place in range(size - 1, -1, -1):
        end = ends[place]
        taken[end] = ahead = taken[end] + 1
        distances[end - ahead], rows[end - ahead] = kept_distances[place], kept_rows[place]
        fullest = max(fullest, ahead)
    return fullest // 3


@generated(None)
def _set_aside(
    code: Code, distances: Memory, rows: Memory, size: Lanes, spare: tuple[Memory, ...]
) -> None:
    """Copy a list, and clear the counts."""
    kept_distances, kept_rows, _, taken = spare
    with code.loop(0, size, LIST_LANES) as first:
        kept_distances.store(first, distances.load(first, LIST_LANES))
        kept_rows.store(first, rows.load(first, LIST_LANES))
        taken.store(first + 1, code.constant(I64, 0, LIST_LANES))


@subroutine
def sort(distances: Floats, rows: Ints, size: int, disorder: int) -> None:
    """Shell's sort by (distance, row), for entries about `disorder` from their places."""
    gap = 1
    while gap * 9 < disorder:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, size):
            distance, row, place = distances[start], rows[start], start
            while place >= gap:
                other, other_row = distances[place - gap], rows[place - gap]
                if (other < distance) | ((other == distance) & (other_row < row)):
                    break
                distances[place], rows[place] = other, other_row
                place -= gap
            distances[place], rows[place] = distance, row
        gap //= 3
