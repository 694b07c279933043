"""The screened scan: tiles rule out nearly every pair, and the ruler measures the rest.

A query visits its home cell first, then the cells near it, then whichever others its radius
still reaches. All queries that need a cell visit it together, rounded around its centre. Rows
that pass the test wait on a list, so that memory can fetch them while the tiles go on.

For a large k, most rows that are measured would later be pushed out by nearer ones. So at home a
query bets on its final radius, from the rows seen so far. The few that lose start again.
"""

import math
from typing import Any, NamedTuple

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.codings import SLACK, Rounded, coding_for
from nearkin.kernels.collector import (
    Collector,
    catch_up,
    has_lost,
    narrow,
    offer_likely,
    radius,
    restart,
)
from nearkin.kernels.compile import inline, kernel, subroutine
from nearkin.kernels.lanes import (
    F32,
    I64,
    Code,
    Lanes,
    Memory,
    generated,
    lowest_bit,
    minimum,
)
from nearkin.kernels.marks import MARK_ROWS, cut_for, first_bits, marks
from nearkin.kernels.rounding import Frames, Group, Panels
from nearkin.kernels.rulers import EmbeddedRuler, measure, prefetch, reach
from nearkin.kernels.tile import ERROR, LIMIT, SQUARE, STEP, TILE_QUERIES, sweep

GATE_LANES = 16
# Beyond any distance between clamped coordinates, and still finite when squared in float32.
_ENDLESS_REACH = 2.0**60


class Workspace(NamedTuple):
    """Scratch space for one batch. A slot is a query's place among those visiting a cell."""

    reaches: Array  # (queries,) float32
    gates: Array  # (queries,) float32: the farthest cell to visit in this stage
    visitors: Ints  # (slots,)
    scratch: Array  # for `Group`
    codes: Array  # (groups, words, group rows * word bytes)
    biases: Array  # (groups, blocks, group rows) int32
    terms: Array  # (5, slots) float32
    values: Array  # float32, as `marks` needs them
    least: Array  # (tile queries,) float32
    waiting: Ints  # (capacity, 2): slot and row
    distances: Floats  # (capacity,)


@generated(int)
def _round_visitors(
    code: Code, frames: Any, cell: Lanes, placed: Any, work: Any, slot: Lanes, count: Lanes
) -> Lanes:
    """Round the next group of visitors, and return its size."""
    coding = coding_for(frames.norm)
    queries = [work.visitors.load(minimum(slot + i, count - 1)) for i in range(coding.group_rows)]
    group = Group(code, frames, cell, placed, queries, work.scratch)
    rounded = group.write(work.codes, slot, coding.query_shift, work.biases)
    limit = coding.limit(rounded, code.gather([work.reaches.load(query) for query in queries]))
    for line, term in enumerate([*rounded, coding.gain(rounded), limit]):
        work.terms.store(line * work.terms.shape[1] + slot, term)
    return code.constant(I64, coding.group_rows)


@generated(None)
def _tighten(code: Code, norm: Any, work: Any, slot: Lanes, bound: Lanes) -> None:
    kept = (work.terms.load(line * work.terms.shape[1] + slot) for line in (STEP, ERROR, SQUARE))
    limit = coding_for(norm).limit(Rounded(*kept), bound.to(F32))
    work.terms.store(LIMIT * work.terms.shape[1] + slot, limit)


@generated(int)
def _admitted(
    code: Code, bounds: Memory, cell: Lanes, gates: Memory, first: Lanes, queries: Lanes
) -> Lanes:
    """A bit for each query from `first` on that must visit the cell now."""
    least = bounds.load(cell * bounds.shape[1] + first, GATE_LANES)
    return first_bits((least <= gates.load(first, GATE_LANES)).mask_bits(), queries - first)


@inline
def _enlist(
    ruler: EmbeddedRuler,
    rows: Array,
    start: int,
    size: int,
    work: Workspace,
    slot: int,
    high: float,
    end: int,
) -> int:
    """Put a query's rows with values up to `high` on the waiting list. Returns its new length."""
    values, line = work.values, slot % TILE_QUERIES
    for first in range(0, size, MARK_ROWS):
        bits = marks(values, line, first, size, high)
        while bits:
            place = first + lowest_bit(bits)
            bits &= bits - 1
            row = rows[start + place]
            prefetch(ruler, row)
            work.waiting[end, 0], work.waiting[end, 1] = slot, row
            values[line, place] = math.inf
            end += 1
    return end


@inline
def _follow_radius(
    ruler: EmbeddedRuler, frames: Frames, work: Workspace, slot: int, collector: Collector
) -> None:
    query = work.visitors[slot]
    bound = reach(ruler, radius(collector, query)) * (1 + SLACK) * frames.scale
    work.reaches[query] = bound = min(bound + 1e-30, _ENDLESS_REACH)
    work.gates[query] = min(work.gates[query], bound)
    _tighten(frames.norm, work, slot, bound)


@inline
def _likely_most(k: int, share: float) -> int:
    """More of the k nearest than a random `share` of the rows holds, but 2 times in 1,000."""
    mean = k * min(share, 1.0)
    return min(k, int(mean + 3 * math.sqrt(mean * (1 - mean / k)) + 2.5))


@subroutine
def _settle(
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
            _follow_radius(ruler, frames, work, slot, collector)
    return end


@subroutine
def _bet(
    ruler: EmbeddedRuler,
    frames: Frames,
    work: Workspace,
    slot: int,
    rank: int,
    collector: Collector,
) -> None:
    if rank < collector.k:
        narrow(collector, work.visitors[slot], rank)
        _follow_radius(ruler, frames, work, slot, collector)


@inline
def _visit(
    ruler: EmbeddedRuler,
    frames: Frames,
    panels: Panels,
    cell: int,
    work: Workspace,
    count: int,
    bets: bool,
    collector: Collector,
) -> int:
    """Take the rounded visitors through one cell, block by block."""
    block, k = work.values.shape[1] - MARK_ROWS, collector.k
    stop = panels.starts[cell + 1]
    measured = end = 0
    for start in range(panels.starts[cell], stop, block):
        size, passed = min(block, stop - start), (start - panels.starts[cell]) // block
        # A bet is renewed each time that the rows seen have doubled.
        renews = bets and passed & (passed + 1) == 0
        rank = _likely_most(k, (passed + 1) * block / panels.sizes[cell]) if renews else k
        for slot in range(count):
            line = slot % TILE_QUERIES
            if line == 0:
                sweep(frames.norm, panels, start, start + size, work, slot)
            if work.least[line] <= work.terms[LIMIT, slot]:
                if work.reaches[work.visitors[slot]] == _ENDLESS_REACH and 2 * rank < size:
                    # With no radius yet, the best-looking rows go first and rule out the rest.
                    cut = cut_for(work.values, line, size, work.least[line], rank)
                    end = _enlist(ruler, panels.rows, start, size, work, slot, cut, end)
                    measured += _settle(ruler, frames, work, end, collector)
                    end = 0
                    _bet(ruler, frames, work, slot, rank, collector)
                end = _enlist(
                    ruler, panels.rows, start, size, work, slot, work.terms[LIMIT, slot], end
                )
            if end + block > len(work.waiting) or (end and slot == count - 1):
                measured += _settle(ruler, frames, work, end, collector)
                end = 0
        for slot in range(count if rank < k and passed else 0):
            _bet(ruler, frames, work, slot, rank, collector)
    return measured


@kernel
def screen(
    ruler: EmbeddedRuler,
    frames: Frames,
    panels: Panels,
    placed: tuple[Array, Floats],
    homes: Array,
    bounds: Array,
    work: Workspace,
    collector: Collector,
) -> int:
    """Search, given `bound_cells`' bounds. Returns the number of pairs measured."""
    queries, cells, measured = len(collector.sizes), len(panels.sizes), 0
    for stage in range(3):
        for query in range(queries):
            if stage == 0:
                work.reaches[query], work.gates[query] = _ENDLESS_REACH, -math.inf
            else:
                if stage == 1 and panels.shuffled and has_lost(collector, query):
                    restart(collector, query)
                    work.reaches[query], bounds[homes[query], query] = _ENDLESS_REACH, -math.inf
                near = bounds[cells, query] if stage == 1 else math.inf
                work.gates[query] = min(near, work.reaches[query])
        for cell in range(cells):
            count = 0
            for first in range(0, queries, GATE_LANES):
                bits = _admitted(bounds, cell, work.gates, first, queries)
                while bits:
                    work.visitors[count] = query = first + lowest_bit(bits)
                    bounds[cell, query], bits, count = math.inf, bits & bits - 1, count + 1
            if count == 0 or panels.sizes[cell] == 0:
                continue
            slot = 0
            while slot < count:
                slot += _round_visitors(frames, cell, placed, work, slot, count)
            bets = stage == 0 and panels.shuffled
            measured += _visit(ruler, frames, panels, cell, work, count, bets, collector)
    return measured
