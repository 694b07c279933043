"""The rows that a tile lets through, on their way to the ruler.

They wait on a list, so that memory can fetch them while the tiles go on. Those that pass only by
the allowance for rounding are doubtful. They are put off to the end of the cell, when the radius
has shrunk and rules out most of them.
"""

import math
from typing import Any, NamedTuple

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.codings import SLACK, Rounded, coding_for
from nearkin.kernels.collector import Collector, catch_up, offer_likely, radius
from nearkin.kernels.compile import inline, subroutine
from nearkin.kernels.lanes import F32, Code, Lanes, generated, lowest_bit
from nearkin.kernels.marks import MARK_ROWS, marks
from nearkin.kernels.rounding import Frames
from nearkin.kernels.rulers import EmbeddedRuler, measure, prefetch, reach
from nearkin.kernels.tile import ERROR, LIKELY, LIMIT, SQUARE, STEP, TILE_QUERIES

_FETCHED_AHEAD = 32
# Beyond any distance between clamped coordinates, and still finite when squared in float32.
ENDLESS_REACH = 2.0**60


class Workspace(NamedTuple):
    """Scratch space for one batch. A slot is a query's place among those visiting a cell."""

    reaches: Array  # (queries,) float32
    gates: Array  # (queries,) float32: the farthest cell to visit in this stage
    visitors: Ints  # (slots,)
    scratch: Array  # for `Group`
    codes: Array  # (groups, words, group rows * word bytes)
    biases: Array  # (groups, blocks, group rows) int32
    terms: Array  # (terms, slots) float32
    values: Array  # float32, as `marks` needs them
    least: Array  # (tile queries,) float32
    waiting: Ints  # (capacity, 2): slot and row
    distances: Floats  # (capacity,)
    doubtful: Array  # (room, 2) int32: slot and place among the panels
    doubts: Array  # (room,) float32: their values


@generated(None)
def _tighten(code: Code, norm: Any, work: Any, slot: Lanes, bound: Lanes) -> None:
    kept = (work.terms.load(line * work.terms.shape[1] + slot) for line in (STEP, ERROR, SQUARE))
    limits = coding_for(norm).limits(Rounded(*kept), bound.to(F32), work.scratch.shape[0])
    for line, limit in zip((LIMIT, LIKELY), limits, strict=True):
        work.terms.store(line * work.terms.shape[1] + slot, limit)


@inline
def _wait(ruler: EmbeddedRuler, work: Workspace, end: int, slot: int, row: int) -> int:
    prefetch(ruler, row)
    work.waiting[end, 0], work.waiting[end, 1] = slot, row
    return end + 1


@inline
def enlist(
    ruler: EmbeddedRuler,
    rows: Array,
    start: int,
    size: int,
    work: Workspace,
    slot: int,
    high: float,
    ends: tuple[int, int],
) -> tuple[int, int]:
    """List a query's rows with values up to `high`, as waiting or doubtful.

    `ends` are the lengths of the two lists. Returns the new ones.
    """
    values, line, (end, doubted) = work.values, slot % TILE_QUERIES, ends
    for first in range(0, size, MARK_ROWS):
        bits = marks(values, line, first, size, high)
        while bits:
            place = first + lowest_bit(bits)
            bits &= bits - 1
            if values[line, place] <= work.terms[LIKELY, slot]:
                end = _wait(ruler, work, end, slot, rows[start + place])
            else:
                work.doubtful[doubted, 0], work.doubtful[doubted, 1] = slot, start + place
                work.doubts[doubted] = values[line, place]
                doubted += 1
            values[line, place] = math.inf
    return end, doubted


@inline
def follow_radius(
    ruler: EmbeddedRuler, frames: Frames, work: Workspace, slot: int, collector: Collector
) -> None:
    query = work.visitors[slot]
    bound = reach(ruler, radius(collector, query)) * (1 + SLACK) * frames.scale
    work.reaches[query] = bound = min(bound + 1e-30, ENDLESS_REACH)
    work.gates[query] = min(work.gates[query], bound)
    _tighten(frames.norm, work, slot, bound)


@subroutine
def settle(
    ruler: EmbeddedRuler, frames: Frames, work: Workspace, end: int, collector: Collector
) -> int:
    """Measure the waiting rows, and only then look at the results, so that the work overlaps."""
    waiting, distances = work.waiting, work.distances
    for place in range(end):
        distances[place] = measure(ruler, work.visitors[waiting[place, 0]], waiting[place, 1])
    for place in range(end):
        slot = waiting[place, 0]
        offer_likely(collector, work.visitors[slot], distances[place], waiting[place, 1])
        if place + 1 == end or waiting[place + 1, 0] != slot:
            catch_up(collector, work.visitors[slot])
            follow_radius(ruler, frames, work, slot, collector)
    return end


@inline
def sift(work: Workspace, doubted: int) -> int:
    """Drop the doubtful rows that the radius now rules out. Returns how many are left."""
    doubtful, doubts, kept = work.doubtful, work.doubts, 0
    for entry in range(doubted):
        slot, place, value = doubtful[entry, 0], doubtful[entry, 1], doubts[entry]
        doubtful[kept, 0], doubtful[kept, 1], doubts[kept] = slot, place, value
        kept += value <= work.terms[LIMIT, slot]
    return kept


@subroutine
def clear_doubts(
    ruler: EmbeddedRuler,
    frames: Frames,
    rows: Array,
    work: Workspace,
    doubted: int,
    collector: Collector,
) -> int:
    """Measure the doubtful rows. The waiting list must be empty."""
    for first in range(0, doubted, _FETCHED_AHEAD):
        end = 0
        for entry in range(first, min(first + _FETCHED_AHEAD, doubted)):
            end = _wait(ruler, work, end, work.doubtful[entry, 0], rows[work.doubtful[entry, 1]])
        settle(ruler, frames, work, end, collector)
    return doubted
