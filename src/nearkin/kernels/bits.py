"""A scan of rows as sets, 64 columns to a word, where counting bits replaces a formula's totals."""

from typing import Any, NamedTuple

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.collector import Collector, offer, radius
from nearkin.kernels.compile import kernel
from nearkin.kernels.lanes import (
    F64,
    I32,
    I64,
    Code,
    Lanes,
    Memory,
    Variable,
    generated,
    lowest_bit,
)

PANEL = 16
_CACHED_WORDS = 2048


class Sets(NamedTuple):
    words: Ints  # (panels, words, PANEL)
    sizes: Floats  # (panels * PANEL,)
    rows: int


@generated(int)
def _nonzero_bits(code: Code, vectors: Memory, first: Lanes) -> Lanes:
    return (~vectors.load(first, 64).equals(0)).mask_bits()


@kernel
def pack(vectors: Array, sets: Sets) -> bool:
    """Fill in `sets`, which comes as zeros. Returns whether every value is 0 or 1."""
    columns, others = vectors.shape[1], 0
    for row in range(len(vectors)):
        size = 0
        for column in range(columns):
            size += vectors[row, column] != 0
            others += (vectors[row, column] != 0) & (vectors[row, column] != 1)
        sets.sizes[row] = size
        for word in range(columns // 64):
            bits = _nonzero_bits(vectors, row * columns + 64 * word)
            sets.words[row // PANEL, word, row % PANEL] = bits
        if columns % 64:
            bits = 0
            for bit in range(columns % 64):
                bits |= (vectors[row, (columns & -64) + bit] != 0) << bit
            sets.words[row // PANEL, columns // 64, row % PANEL] = bits
    return others == 0


class SetScan(NamedTuple):
    formula: Any  # one with a `compare`
    columns: float
    queries: Sets
    rows: Sets
    distances: Floats  # (PANEL,): the last ones computed


@generated(int)
def _measure_panel(code: Code, scan: Any, query: Lanes, panel: Lanes, limit: Lanes) -> Lanes:
    """Returns a bit for each row that is within the limit."""
    depth = scan.rows.words.shape[1] * PANEL
    own = query // PANEL * depth + (query & (PANEL - 1))
    shared = Variable(code.constant(I64, 0, PANEL))
    with code.loop(0, depth, PANEL) as word:
        common = scan.rows.words.load(panel * depth + word, PANEL) & scan.queries.words.load(
            own + word
        )
        shared.set(shared.get() + common.apply("ctpop"))
    both = shared.get().to(I32).to(F64)
    only_a = scan.queries.sizes.load(query) - both
    only_b = scan.rows.sizes.load(panel * PANEL, PANEL) - both
    distances: Lanes = scan.formula.compare(both, only_a, only_b, scan.columns)
    scan.distances.store(0, distances)
    return distances.bits_at_most(limit)


@kernel
def scan_sets(scan: SetScan, collector: Collector) -> None:
    """All queries visit one block of panels while it is in the cache."""
    panels, words, _ = scan.rows.words.shape
    block = 1 + _CACHED_WORDS // ((words + 1) * PANEL)
    for start in range(0, panels, block):
        for query in range(scan.queries.rows):
            for panel in range(start, min(start + block, panels)):
                near = _measure_panel(scan, query, panel, radius(collector, query))
                while near:
                    lane, near = lowest_bit(near), near & (near - 1)
                    if panel * PANEL + lane < scan.rows.rows:
                        offer(collector, query, scan.distances[lane], panel * PANEL + lane)
