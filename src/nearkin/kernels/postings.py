"""A scan of sparse rows through an inverted index: for each column, the rows with a value there.

The lists of a query's columns give its overlap with every row, and each row has a size.

- Cosine and the set distances are functions of the overlap and the two sizes. These are added up in
  the ruler's order, so the result has the ruler's bits.
- Euclid and Manhattan are the two sizes less twice the overlap: |a - b|^2 = |a|^2 + |b|^2 - 2ab.
  The subtraction can lose every digit, so this is only a lower bound, and the ruler measures the
  rows that it leaves.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels import formulas
from nearkin.kernels.collector import Collector, catch_up, offer, radius
from nearkin.kernels.columns import Terms
from nearkin.kernels.compile import inline, kernel
from nearkin.kernels.lanes import F64, I64, Code, Lanes, generated, lowest_bit, maximum, minimum
from nearkin.kernels.rulers import measure, reach
from nearkin.kernels.sparse import SparseRows

STRIDE = 16
EXACT = (formulas.Cosine, formulas.Jaccard)
BOUNDED = (formulas.Euclidean, formulas.SquaredEuclidean, formulas.Manhattan)


class Postings(NamedTuple):
    """A common column has a full list, with a value for every row, which is read in vectors."""

    starts: Ints  # (columns + 1,)
    rows: Array  # uint32
    values: Floats
    sizes: Floats  # one for each row, padded with NaN to a whole stride


class PostingScan(NamedTuple):
    """The two sides, and scratch space."""

    ruler: Any
    postings: Postings
    queries: SparseRows  # with columns and values as the postings have them
    query_sizes: Floats
    overlaps: Floats  # zeros, one for each of the postings' sizes
    keys: Floats  # as many: the distances, or their bounds


@kernel
def count_columns(columns: Array, counts: Ints) -> None:
    for column in columns:
        counts[column] += 1


@kernel
def invert(matrix: SparseRows, postings: Postings, ends: Ints) -> None:
    """Deal the values out to the lists that have room. `ends` comes as a copy of their starts."""
    for row in range(len(matrix.starts) - 1):
        for place in range(matrix.starts[row], matrix.starts[row + 1]):
            column = matrix.columns[place]
            first = postings.starts[column]
            room = postings.starts[column + 1] - first
            if room:
                target = first + row if room == len(postings.sizes) else ends[column]
                postings.rows[target], postings.values[target] = row, matrix.values[place]
                ends[column] += 1


@generated(None)
def _add_overlaps(code: Code, scan: Any, place: Lanes) -> None:
    """What one value of a query shares with each row that has its column."""
    postings, overlaps = scan.postings, scan.overlaps
    column, own = scan.queries.columns.load(place).to(I64), scan.queries.values.load(place)
    first, stop = postings.starts.load(column), postings.starts.load(column + 1)

    def add(row: Lanes, value: Lanes) -> None:
        if isinstance(scan.ruler.formula, formulas.Manhattan):
            shared = abs(minimum(maximum(value, minimum(own, 0)), maximum(own, 0)))
        else:
            shared = own * value
        overlaps.store(row, overlaps.load(row, value.width) + shared)

    is_full = (stop - first).equals(overlaps.shape[0])
    with code.when(is_full), code.loop(first, stop, STRIDE) as entry:
        add(entry - first, postings.values.load(entry, STRIDE))
    with code.when(~is_full), code.loop(first, stop) as entry:
        add(postings.rows.load(entry).to(I64, unsigned=True), postings.values.load(entry))


@dataclass
class _KnownTotals:
    """Stands in for `Columns`, under a formula that asks for the overlap and the two sizes."""

    known: list[Lanes]
    count: Lanes

    def totals(self, terms: Terms, size: int) -> list[Lanes]:
        return self.known


@generated(None)
def _settle_keys(code: Code, scan: Any, query: Lanes, first: Lanes) -> None:
    """Turn a stride of overlaps into keys, and leave zeros for the next query."""
    formula, columns = scan.ruler.formula, scan.ruler.width.to(F64)
    overlaps, own = scan.overlaps.load(first, STRIDE), scan.query_sizes.load(query)
    sizes = scan.postings.sizes.load(first, STRIDE)
    if isinstance(formula, EXACT):
        totals: Any = _KnownTotals([overlaps, own, sizes], columns)
        keys = sizes.equals(sizes).choose(formula.distance(totals), math.nan)
    else:
        # A sum of n terms errs by at most n * 2**-53 of their magnitudes. The sizes, the overlap
        # and the ruler's own sum together have magnitudes of at most four times the two sizes.
        keys = (own + sizes) * (1 - (columns + 8) * 2.0**-50) - 2 * overlaps
    scan.keys.store(first, keys)
    scan.overlaps.store(first, code.constant(F64, 0, STRIDE))


@generated(int)
def _between(code: Code, scan: Any, first: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """A bit for each row of a stride whose key is above `low` and not above `high`."""
    keys: Lanes = scan.keys.load(first, STRIDE)
    return ((keys > low) & (keys <= high)).mask_bits()


@generated(int)
def _below(code: Code, scan: Any, first: Lanes, high: Lanes) -> Lanes:
    keys: Lanes = scan.keys.load(first, STRIDE)
    return (keys < high).mask_bits()


@inline
def _find_overlaps(scan: PostingScan, query: int) -> None:
    for place in range(scan.queries.starts[query], scan.queries.starts[query + 1]):
        _add_overlaps(scan, place)


@kernel
def add_keys(scan: PostingScan, weight: float, totals: Floats) -> None:
    """totals[query, row] += weight * key, where `totals` has room for the padding too."""
    for query in range(len(totals)):
        _find_overlaps(scan, query)
        for first in range(0, len(scan.keys), STRIDE):
            _settle_keys(scan, query, first)
        own = totals[query]
        for row in range(len(scan.keys)):
            own[row] += weight * scan.keys[row]


@inline
def _replace_top(heap: Floats, key: float) -> None:
    # Each level is rewritten whether or not the new key sinks that far: no branch to mispredict.
    place, child, above = 0, 1, heap[0]
    while child < len(heap) - 1:
        left, right = heap[child], heap[child + 1]
        larger = max(left, right)
        heap[place] = min(above, max(larger, key))
        above, place = larger, child + (right > left)
        child = 2 * place + 1
    heap[place] = min(above, key)


@inline
def _kth_key(scan: PostingScan, query: int, heap: Floats) -> float:
    """Work out all keys, and return the k-th lowest."""
    for place in range(len(heap)):
        heap[place] = -math.inf if place == len(heap) - 1 else math.inf
    _find_overlaps(scan, query)
    for first in range(0, len(scan.keys), STRIDE):
        _settle_keys(scan, query, first)
        chosen = _below(scan, first, heap[0])
        while chosen:
            key, chosen = scan.keys[first + lowest_bit(chosen)], chosen & (chosen - 1)
            if key < heap[0]:
                _replace_top(heap, key)
    kth: float = heap[0]
    return kth


@kernel
def scan_postings(
    scan: PostingScan, exact: bool, squared: bool, heap: Floats, collector: Collector
) -> int:
    """The k lowest keys nearly always settle the radius, which leaves little to a second pass.

    `heap` is scratch space, for k keys and a sentinel.
    """
    measured = 0
    for query in range(len(scan.query_sizes)):
        low, high = -math.inf, _kth_key(scan, query, heap)
        for _ in range(2):
            for first in range(0, len(scan.keys), STRIDE):
                chosen = _between(scan, first, low, high)
                while chosen:
                    row, chosen = first + lowest_bit(chosen), chosen & (chosen - 1)
                    distance = scan.keys[row] if exact else measure(scan.ruler, query, row)
                    offer(collector, query, distance, row)
                    measured += 1
            catch_up(collector, query)
            low, high = high, radius(collector, query)
            if not exact:
                limit = reach(scan.ruler, high)
                high = (limit * limit if squared else limit) + formulas.SMALLEST_SAFE_KEY
    return measured
