"""The scan for strings."""

import numpy as np

from nearkin.arrays import Ints, aligned, frozen
from nearkin.kernels.collector import Collector
from nearkin.kernels.edit_scan import (
    BLOCK,
    LETTER_KINDS,
    LONGEST_PATTERN,
    Shelf,
    Workbench,
    lane_count,
    scan_edits,
    stock,
)
from nearkin.kernels.edits import Texts
from nearkin.metrics import Strings
from nearkin.metrics.strings import Levenshtein, as_texts, blank_patterns, longest
from nearkin.search.index import Index, collecting_cost


class EditScan(Index):
    """Strings in order of length, with their letters counted. None is over `LONGEST_PATTERN`."""

    algorithm = "brute"

    def __init__(self, points: Strings, metric: Levenshtein) -> None:
        super().__init__(points, metric)
        self.efficient_batch = 4 * lane_count()
        self._shelf, self._longest = _shelve(points), longest(points)
        self._normalized, self._pair_cost = metric.normalized, metric.cost(points)

    def collect(self, queries: Strings, collector: Collector) -> int:  # type: ignore[override]
        lanes = lane_count()
        bench = Workbench(
            blank_patterns(queries, min(longest(queries), LONGEST_PATTERN), np.int16, lanes),
            blank_patterns(queries, self._longest, np.int16, lanes),
            limits=np.empty(lanes, np.int32),
            edits=np.empty(lanes, np.int32),
            survivors=np.empty(lanes, np.int64),
            waiting=np.empty((lanes, lanes), np.int64),
            waiting_counts=np.zeros(lanes, np.int64),
            normalized=self._normalized,
        )
        return scan_edits(bench, _shelve(queries), self._shelf, collector)

    def query_cost(self, k: int) -> float:
        # Words fill one lane and are mostly ruled out; long strings gain only the vector's width.
        speedup = 30 if self._pair_cost < 50 else 7
        return self.size * self._pair_cost / speedup + collecting_cost(k, self.size)

    def order(self, queries: Strings, n_jobs: int | None) -> Ints:  # type: ignore[override]
        """The longest come first, so that no thread is left with them at the end."""
        return np.argsort(-np.diff(queries.starts))


def _shelve(strings: Strings) -> Shelf:
    lengths = np.diff(strings.starts)
    # NumPy sorts 16-bit keys by radix.
    narrow = lengths.astype(np.min_scalar_type(lengths.max()))
    numbers = np.argsort(narrow, kind="stable")
    starts, letters = np.zeros_like(strings.starts), np.empty(len(strings.letters), np.uint32)
    np.cumsum(lengths[numbers], out=starts[1:])
    counts = aligned((-(-len(strings) // BLOCK), LETTER_KINDS, BLOCK), np.uint8, zeroed=True)
    shelf = Shelf(Texts(frozen(letters), frozen(starts)), numbers, counts, np.zeros_like(numbers))
    stock(as_texts(strings), letters, shelf)
    return shelf
