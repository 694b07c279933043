"""The screened scan: tiles rule out nearly every pair, and the ruler measures the rest.

A query visits its home cell first, then the cells near it, then whichever others its radius
still reaches. All queries that need a cell visit it together, rounded around its centre.

For a large k, most rows that are measured would later be pushed out by nearer ones. So at home a
query bets on its final radius, from the rows seen so far. The few that lose start again.
"""

import math
from typing import Any

from nearkin.arrays import Array, Floats
from nearkin.kernels.codings import coding_for
from nearkin.kernels.collector import Collector, has_lost, narrow, restart
from nearkin.kernels.compile import inline, kernel, subroutine
from nearkin.kernels.lanes import I64, Code, Lanes, Memory, generated, lowest_bit, minimum
from nearkin.kernels.marks import MARK_ROWS, cut_for, first_bits
from nearkin.kernels.rounding import Frames, Group, Panels
from nearkin.kernels.rulers import EmbeddedRuler
from nearkin.kernels.shortlist import (
    ENDLESS_REACH,
    Workspace,
    clear_doubts,
    enlist,
    follow_radius,
    settle,
    sift,
)
from nearkin.kernels.tile import LIMIT, TILE_QUERIES, sweep

GATE_LANES = 16


@generated(int)
def _round_visitors(
    code: Code, frames: Any, cell: Lanes, placed: Any, work: Any, slot: Lanes, count: Lanes
) -> Lanes:
    """Round the next group of visitors, and return its size."""
    coding = coding_for(frames.norm)
    queries = [work.visitors.load(minimum(slot + i, count - 1)) for i in range(coding.group_rows)]
    group = Group(code, frames, cell, placed, queries, work.scratch)
    rounded = group.write(work.codes, slot, coding.query_shift, work.biases)
    reaches = code.gather([work.reaches.load(query) for query in queries])
    limits = coding.limits(rounded, reaches, work.scratch.shape[0].splat(coding.group_rows))
    for line, term in enumerate([*rounded, coding.gain(rounded), *limits]):
        work.terms.store(line * work.terms.shape[1] + slot, term)
    return code.constant(I64, coding.group_rows)


@generated(int)
def _admitted(
    code: Code, bounds: Memory, cell: Lanes, gates: Memory, first: Lanes, queries: Lanes
) -> Lanes:
    """A bit for each query from `first` on that must visit the cell now."""
    least = bounds.load(cell * bounds.shape[1] + first, GATE_LANES)
    return first_bits((least <= gates.load(first, GATE_LANES)).mask_bits(), queries - first)


@inline
def _likely_most(k: int, share: float) -> int:
    """More of the k nearest than a random `share` of the rows holds, but 2 times in 1,000."""
    mean = k * min(share, 1.0)
    return min(k, int(mean + 3 * math.sqrt(mean * (1 - mean / k)) + 2.5))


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
        follow_radius(ruler, frames, work, slot, collector)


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
    measured = end = doubted = 0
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
                if work.reaches[work.visitors[slot]] == ENDLESS_REACH and 2 * rank < size:
                    # With no radius yet, the best-looking rows go first and rule out the rest.
                    cut = cut_for(work.values, line, size, work.least[line], rank)
                    end, doubted = enlist(
                        ruler, panels.rows, start, size, work, slot, cut, (end, doubted)
                    )
                    measured += settle(ruler, frames, work, end, collector)
                    end = 0
                    _bet(ruler, frames, work, slot, rank, collector)
                limit = work.terms[LIMIT, slot]
                end, doubted = enlist(
                    ruler, panels.rows, start, size, work, slot, limit, (end, doubted)
                )
            is_full = doubted + block > len(work.doubts)
            if is_full or end + block > len(work.waiting) or (end and slot == count - 1):
                measured += settle(ruler, frames, work, end, collector)
                end = 0
            if is_full:
                doubted = sift(work, doubted)
                if 2 * (doubted + block) > len(work.doubts):
                    measured += clear_doubts(ruler, frames, panels.rows, work, doubted, collector)
                    doubted = 0
        for slot in range(count if rank < k and passed else 0):
            _bet(ruler, frames, work, slot, rank, collector)
    doubted = sift(work, doubted)
    if doubted:
        measured += clear_doubts(ruler, frames, panels.rows, work, doubted, collector)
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
                work.reaches[query], work.gates[query] = ENDLESS_REACH, -math.inf
            else:
                if stage == 1 and panels.shuffled and has_lost(collector, query):
                    restart(collector, query)
                    work.reaches[query], bounds[homes[query], query] = ENDLESS_REACH, -math.inf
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
