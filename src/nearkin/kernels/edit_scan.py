"""A scan under edit distance that rules most rows out, and measures the rest in vector lanes.

Rows lie in blocks, in order of length. A group of queries works outward from its own length.
Two bounds come first: the difference in length, and the query's letters that a row lacks, each of
which costs an edit. Where many pairs survive, the queries are the patterns and each row is run
against them all. Where few do, each query saves up its survivors until they fill the lanes.
"""

from typing import Any, NamedTuple, TypeAlias

from nearkin.arrays import Array, Ints
from nearkin.kernels.collector import Collector, offer, radius
from nearkin.kernels.compile import inline, kernel, subroutine
from nearkin.kernels.edits import Patterns, Texts, length_of, scaled, toggle, wipe
from nearkin.kernels.lanes import (
    I8,
    I32,
    Code,
    Lanes,
    Variable,
    generated,
    lowest_bit,
    minimum,
)
from nearkin.kernels.myers import Extent, excess
from nearkin.kernels.processor import host

BLOCK = 64
LETTER_KINDS = 32  # a letter's kind is its code point modulo this
LANE_BITS = 16
LONGEST_PATTERN = 2 ** (LANE_BITS - 1) - 1
_MOST_COUNTED = 255
# The time to load a letter into a lane, over the time to run one word of all lanes past a letter.
_LOAD_COST = 0.5

Group: TypeAlias = tuple[int, int]  # the first query on its shelf, and the one past the last


def lane_count() -> int:
    return min(BLOCK, host().vector_bits * host().tile_vectors // LANE_BITS)


class Shelf(NamedTuple):
    """Strings in order of length."""

    texts: Texts
    numbers: Ints  # the place that each had before
    counts: Array  # (blocks, LETTER_KINDS, BLOCK) bytes: its letters of each kind
    kinds: Ints  # a bit for each kind that it has


class Workbench(NamedTuple):
    """Scratch space for a group of queries, one in each lane."""

    queries: Patterns
    rows: Patterns
    limits: Array  # int32: the most edits that still matter to each query in this block
    edits: Array  # int32: the distances last computed
    survivors: Ints  # a bit for each row of this block
    waiting: Ints  # (lanes, lanes): rows that are still to be measured
    waiting_counts: Ints
    normalized: bool


@kernel
def stock(texts: Texts, letters: Array, shelf: Shelf) -> None:
    """Fill in a shelf that has only its numbers and starts. `letters` are its own, writable."""
    for text in range(len(shelf.numbers)):
        source, target = texts.starts[shelf.numbers[text]], shelf.texts.starts[text]
        kinds = 0
        for place in range(length_of(shelf.texts, text)):
            letters[target + place] = letter = texts.letters[source + place]
            cell = text // BLOCK, letter % LETTER_KINDS, text % BLOCK
            shelf.counts[cell] = min(shelf.counts[cell] + 1, _MOST_COUNTED)
            kinds |= 1 << cell[1]
        shelf.kinds[text] = kinds


@generated(int)
def _lacking_at_most(
    code: Code, most: Lanes, queries: Any, query: Lanes, rows: Any, block: Lanes
) -> Lanes:
    """A bit for each row of the block that lacks no more than so many of the query's letters."""
    own = query // BLOCK * (LETTER_KINDS * BLOCK) + (query & (BLOCK - 1))
    lacking, kinds = Variable(code.constant(I8, 0, BLOCK)), Variable(queries.kinds.load(query))
    with code.repeat(lambda: kinds.get() > 0):
        line = ((kinds.get() - 1) & ~kinds.get()).apply("ctpop") * BLOCK  # of the lowest bit
        held = rows.counts.load(block * (LETTER_KINDS * BLOCK) + line, BLOCK)
        short_by = queries.counts.load(own + line).apply("usub.sat", held)
        lacking.set(lacking.get().apply("uadd.sat", short_by))
        kinds.set(kinds.get() & (kinds.get() - 1))
    beyond = lacking.get().apply("usub.sat", minimum(most, _MOST_COUNTED).to(I8))
    return beyond.equals(0).mask_bits()


@generated(int)
def _bit_count(code: Code, bits: Lanes) -> Lanes:
    return bits.apply("ctpop")


@generated(None)
def _wipe(code: Code, patterns: Any, texts: Any, text: Lanes) -> None:
    wipe(code, patterns, texts, text, lane_count())


@generated(int)
def _run(code: Code, bench: Any, patterns: Any, extent: Extent, texts: Any, text: Lanes) -> Lanes:
    """Work out `bench.edits`. Returns a bit for each lane that is within its limit."""
    own_length = texts.starts.load(text + 1) - texts.starts.load(text)
    edits = excess(code, patterns, extent, texts, text, lane_count()).to(I32) + own_length.to(I32)
    bench.edits.store(0, edits)
    within: Lanes = edits <= bench.limits.load(0, lane_count())
    return within.mask_bits()


@inline
def _limit(bench: Workbench, queries: Shelf, query: int, longest: int, collector: Collector) -> int:
    """The most edits that can put a row of at most that length within the query's radius."""
    longer = max(length_of(queries.texts, query), longest, 1)
    reach = radius(collector, queries.numbers[query]) * (1 + 1e-12)
    return int(min(reach * longer if bench.normalized else reach, longer))


@subroutine
def _measure_waiting(
    bench: Workbench, lane: int, queries: Shelf, query: int, rows: Shelf, collector: Collector
) -> None:
    waiting, shortest, longest = bench.waiting_counts[lane], LONGEST_PATTERN, 0
    bench.waiting_counts[lane] = 0
    for place in range(waiting):
        length = length_of(rows.texts, bench.waiting[lane, place])
        shortest, longest = min(shortest, length), max(longest, length)
    _wipe(bench.rows, queries.texts, query)
    for place in range(waiting):
        toggle(bench.rows, place, rows.texts, bench.waiting[lane, place])
    limit = _limit(bench, queries, query, longest, collector)
    _run(bench, bench.rows, Extent(shortest, longest, limit), queries.texts, query)
    for place in range(waiting):
        row = bench.waiting[lane, place]
        _offer(bench, place, queries, query, rows, row, collector)
        if longest > LANE_BITS:  # beyond what the next wipe reaches
            toggle(bench.rows, place, rows.texts, row)


@inline
def _offer(
    bench: Workbench,
    lane: int,
    queries: Shelf,
    query: int,
    rows: Shelf,
    row: int,
    collector: Collector,
) -> None:
    length, other_length = length_of(queries.texts, query), length_of(rows.texts, row)
    distance = scaled(bench.edits[lane], length, other_length, bench.normalized)
    offer(collector, queries.numbers[query], distance, rows.numbers[row])


@inline
def _screen(
    bench: Workbench, queries: Shelf, group: Group, rows: Shelf, block: int, collector: Collector
) -> tuple[int, int]:
    """Set each query's limit and survivors. Returns all survivors' bits, and the pairs left."""
    size = min(BLOCK, len(rows.numbers) - block * BLOCK)
    shortest = length_of(rows.texts, block * BLOCK)
    longest = length_of(rows.texts, block * BLOCK + size - 1)
    present, any_query, pairs = ~(-2 << (size - 1)), 0, 0
    for query in range(group[0], group[1]):
        length, survivors = length_of(queries.texts, query), 0
        limit = _limit(bench, queries, query, longest, collector)
        spare = limit - max(0, shortest - length)
        if spare >= max(0, length - longest):
            survivors = present & _lacking_at_most(spare, queries, query, rows, block)
        bench.limits[query - group[0]], bench.survivors[query - group[0]] = limit, survivors
        any_query |= survivors
        pairs += _bit_count(survivors)
    return any_query, pairs


@inline
def _search_block(
    bench: Workbench, queries: Shelf, group: Group, rows: Shelf, block: int, collector: Collector
) -> int:
    first, stop = group
    needed, pairs = _screen(bench, queries, group, rows, block, collector)
    longest = length_of(queries.texts, stop - 1)
    row_cost = 1 + (longest - 1) // LANE_BITS
    typical_words = length_of(queries.texts, (first + stop) // 2) / LANE_BITS
    pair_cost = _LOAD_COST + typical_words / len(bench.limits)
    if longest <= LONGEST_PATTERN and _bit_count(needed) * row_cost < pairs * pair_cost:
        limit = 0
        for lane in range(stop - first):
            limit = max(limit, bench.limits[lane])
        extent = Extent(length_of(queries.texts, first), longest, limit)
        while needed:
            row, needed = block * BLOCK + lowest_bit(needed), needed & (needed - 1)
            within = _run(bench, bench.queries, extent, rows.texts, row)
            while within:
                lane, within = lowest_bit(within), within & (within - 1)
                _offer(bench, lane, queries, first + lane, rows, row, collector)
    elif pairs:
        for lane in range(stop - first):
            survivors = bench.survivors[lane]
            while survivors:
                bench.waiting[lane, bench.waiting_counts[lane]] = block * BLOCK + lowest_bit(
                    survivors
                )
                bench.waiting_counts[lane] += 1
                survivors &= survivors - 1
                if bench.waiting_counts[lane] == len(bench.limits):
                    _measure_waiting(bench, lane, queries, first + lane, rows, collector)
    return pairs


@inline
def _toggle_group(bench: Workbench, queries: Shelf, group: Group) -> None:
    for lane in range(len(bench.limits)):
        bench.limits[lane] = -1
        query = group[0] + lane
        if query < group[1] and length_of(queries.texts, query) <= LONGEST_PATTERN:
            toggle(bench.queries, lane, queries.texts, query)


@kernel
def scan_edits(bench: Workbench, queries: Shelf, rows: Shelf, collector: Collector) -> int:
    """Returns the number of pairs that the bounds left to be measured."""
    measured, blocks, lanes = 0, len(rows.counts), len(bench.limits)
    for first in range(0, len(queries.numbers), lanes):
        group = first, min(first + lanes, len(queries.numbers))
        _toggle_group(bench, queries, group)
        length, above = length_of(queries.texts, (group[0] + group[1]) // 2), 0
        while above < blocks and length_of(rows.texts, above * BLOCK) < length:
            above += 1
        below = above - 1
        for _ in range(blocks):
            goes_up = below < 0 or (
                above < blocks
                and length_of(rows.texts, above * BLOCK) - length
                < length - length_of(rows.texts, below * BLOCK)
            )
            block = above if goes_up else below
            above, below = above + goes_up, below - (not goes_up)
            measured += _search_block(bench, queries, group, rows, block, collector)
        for lane in range(group[1] - first):
            if bench.waiting_counts[lane]:
                _measure_waiting(bench, lane, queries, first + lane, rows, collector)
        _toggle_group(bench, queries, group)
    return measured
