"""A scan under edit distance that rules most rows out, and measures the rest in vector lanes.

Rows lie in blocks, in order of length. A group of queries works outward from its own length.
Two bounds come first: the difference in length, and the query's letters that a row lacks, each of
which costs an edit. The rows that survive are loaded as patterns, one in each lane. Where many do,
adjacent rows are loaded once for the whole group. Where few do, each query saves up its own
until they fill the lanes.
"""

from typing import Any, NamedTuple

from nearkin.arrays import Array, Ints
from nearkin.kernels.collector import Collector, catch_up, offer, radius
from nearkin.kernels.compile import inline, kernel, subroutine
from nearkin.kernels.edits import Patterns, length_of, scaled, toggle
from nearkin.kernels.lanes import (
    I32,
    Code,
    Lanes,
    bits_of,
    count_bits,
    generated,
    lowest_bit,
)
from nearkin.kernels.myers import Extent, excess
from nearkin.kernels.processor import host
from nearkin.kernels.shelves import BLOCK, Shelf, lacking_at_most

GROUP = 64  # the most queries that work together
# The time to load a letter into a lane, over the time to run one word of all lanes past a letter.
_LOAD_COST = 1.2

type Group = tuple[int, int]  # the first query on its shelf, and the one past the last


def lane_count(word_bits: int) -> int:
    return min(BLOCK, host().vector_bits * host().tile_vectors // word_bits)


class EditSearch(NamedTuple):
    """The two sides, and scratch space."""

    queries: Shelf
    rows: Shelf
    normalized: bool
    patterns: Patterns
    edits: Array  # (lanes,) int32: the distances last computed
    survivors: Ints  # (GROUP,): a bit for each row of this block
    waiting: Ints  # (GROUP + 1, lanes): each query's saved rows, and last the group's shared ones
    waiting_counts: Ints  # (GROUP + 1,)


@generated(int)
def _count_edits(code: Code, search: Any, extent: Extent, query: Lanes) -> Lanes:
    """Work out `search.edits`. Returns a bit for each lane that is within the limit."""
    texts, lanes = search.queries.texts, lane_count(bits_of(search.patterns.masks.element))
    length = texts.starts.load(query + 1) - texts.starts.load(query)
    edits = excess(code, search.patterns, extent, texts, query, lanes).to(I32) + length.to(I32)
    search.edits.store(0, edits)
    within: Lanes = edits <= extent.limit.to(I32)
    return within.mask_bits()


@generated(None)
def _clear_words(code: Code, patterns: Any, words: Lanes) -> None:
    masks, lanes = patterns.masks, lane_count(bits_of(patterns.masks.element))
    zero = code.constant(masks.element, 0, lanes)
    with code.loop(0, words) as word:
        patterns.filled.store(word * lanes, zero)
        with code.loop(0, masks.shape[0]) as slot:
            masks.store((slot * masks.shape[1] + word) * lanes, zero)


@inline
def _words(search: EditSearch, length: int) -> int:
    return -(-length // (8 * search.patterns.masks.itemsize))


@inline
def _limit(search: EditSearch, query: int, longest: int, collector: Collector) -> int:
    """The most edits that can put a row of at most that length within the query's radius."""
    longer = max(length_of(search.queries.texts, query), longest, 1)
    reach = radius(collector, search.queries.numbers[query]) * (1 + 1e-12)
    return int(min(reach * longer if search.normalized else reach, longer))


@subroutine
def _measure(search: EditSearch, line: int, first: int, askers: int, collector: Collector) -> None:
    """Empty one line of waiting rows, for the queries that have a bit, counted from `first`."""
    rows, queries, patterns = search.rows, search.queries, search.patterns
    waiting = search.waiting[line, : search.waiting_counts[line]]
    search.waiting_counts[line] = 0
    shortest = longest = length_of(rows.texts, waiting[0])
    for lane in range(len(waiting)):
        toggle(patterns, lane, rows.texts, waiting[lane])
        length = length_of(rows.texts, waiting[lane])
        shortest, longest = min(shortest, length), max(longest, length)
    while askers:
        query, askers = first + lowest_bit(askers), askers & (askers - 1)
        extent = Extent(shortest, longest, _limit(search, query, longest, collector))
        within = _count_edits(search, extent, query) & _low_bits(len(waiting))
        while within:
            lane, within = lowest_bit(within), within & (within - 1)
            lengths = length_of(queries.texts, query), length_of(rows.texts, waiting[lane])
            distance = scaled(search.edits[lane], *lengths, search.normalized)
            offer(collector, queries.numbers[query], distance, rows.numbers[waiting[lane]])
            catch_up(collector, queries.numbers[query])
    if len(patterns.masks) * _words(search, longest) < len(waiting) * longest:
        _clear_words(patterns, _words(search, longest))
    else:
        for lane in range(len(waiting)):
            toggle(patterns, lane, rows.texts, waiting[lane])


@inline
def _low_bits(count: int) -> int:
    """From 1 to 64 of them."""
    return ~(-2 << (count - 1))


@inline
def _screen(search: EditSearch, group: Group, block: int, collector: Collector) -> int:
    """Set each query's survivors. Returns the number of pairs left."""
    queries, rows, pairs = search.queries, search.rows, 0
    size = min(BLOCK, len(rows.numbers) - block * BLOCK)
    shortest = length_of(rows.texts, block * BLOCK)
    longest = length_of(rows.texts, block * BLOCK + size - 1)
    for query in range(group[0], group[1]):
        length, survivors = length_of(queries.texts, query), 0
        spare = _limit(search, query, longest, collector) - max(0, shortest - length)
        if spare >= max(0, length - longest):
            survivors = _low_bits(size) & lacking_at_most(spare, queries, query, rows, block)
        search.survivors[query - group[0]] = survivors
        pairs += count_bits(survivors)
    return pairs


@inline
def _share_rows(search: EditSearch, group: Group, start: int, collector: Collector) -> None:
    """Fill the lanes with the rows from `start`, for those queries that gain by it."""
    lanes = len(search.edits)
    size = min(lanes, len(search.rows.numbers) - start)
    bits = _low_bits(size) << start % BLOCK
    run_cost = _words(search, length_of(search.rows.texts, start + size - 1))
    saved_cost = _LOAD_COST + run_cost / lanes  # of a row that waits for its own query
    askers, gain = 0, -_LOAD_COST * size
    for member in range(group[1] - group[0]):
        own_gain = count_bits(search.survivors[member] & bits) * saved_cost - run_cost
        askers, gain = askers | (own_gain > 0) << member, gain + max(own_gain, 0)
    if gain <= 0:
        return
    for member in range(group[1] - group[0]):
        search.survivors[member] &= ~(bits * (askers >> member & 1))
    for lane in range(size):
        search.waiting[GROUP, lane] = start + lane
    search.waiting_counts[GROUP] = size
    _measure(search, GROUP, group[0], askers, collector)


@inline
def _save_rows(search: EditSearch, group: Group, block: int, collector: Collector) -> None:
    for member in range(group[1] - group[0]):
        survivors = search.survivors[member]
        while survivors:
            row, survivors = block * BLOCK + lowest_bit(survivors), survivors & (survivors - 1)
            search.waiting[member, search.waiting_counts[member]] = row
            search.waiting_counts[member] += 1
            if search.waiting_counts[member] == len(search.edits):
                _measure(search, member, group[0] + member, 1, collector)


@inline
def _search_group(search: EditSearch, group: Group, collector: Collector) -> int:
    texts, blocks, measured = search.rows.texts, len(search.rows.counts), 0
    length, above = length_of(search.queries.texts, (group[0] + group[1]) // 2), 0
    while above < blocks and length_of(texts, above * BLOCK) < length:
        above += 1
    below = above - 1
    for _ in range(blocks):
        goes_up = below < 0 or (
            above < blocks
            and length_of(texts, above * BLOCK) - length < length - length_of(texts, below * BLOCK)
        )
        block = above if goes_up else below
        above, below = above + goes_up, below - (not goes_up)
        pairs = _screen(search, group, block, collector)
        if pairs > len(search.edits):
            stop = min((block + 1) * BLOCK, len(search.rows.numbers))
            for start in range(block * BLOCK, stop, len(search.edits)):
                _share_rows(search, group, start, collector)
        if pairs:
            _save_rows(search, group, block, collector)
        measured += pairs
    for member in range(group[1] - group[0]):
        if search.waiting_counts[member]:
            _measure(search, member, group[0] + member, 1, collector)
    return measured


@kernel
def scan_edits(search: EditSearch, collector: Collector) -> int:
    """Returns the number of pairs that the bounds left to be measured."""
    texts, queries = search.queries.texts, len(search.queries.numbers)
    measured = first = 0
    while first < queries:
        stop, longest = first + 1, 3 * length_of(texts, first) // 2 + 2
        while stop < min(first + GROUP, queries) and length_of(texts, stop) <= longest:
            stop += 1
        measured += _search_group(search, (first, stop), collector)
        first = stop
    return measured
