"""The scan for strings."""

import numpy as np

from nearkin.arrays import Ints, aligned, frozen
from nearkin.kernels.collector import Collector
from nearkin.kernels.edit_scan import GROUP, EditSearch, lane_count, scan_edits
from nearkin.kernels.edits import Texts
from nearkin.kernels.shelves import BLOCK, LETTER_KINDS, Shelf, stock
from nearkin.metrics import Strings
from nearkin.metrics.strings import Levenshtein, as_texts, blank_patterns
from nearkin.search.index import Index, collecting_cost

_LONG_STRING, _FEW_ROWS = 600, 24


class EditScan(Index):
    """Strings in order of length, with their letters counted."""

    algorithm = "brute"
    efficient_batch = 4 * GROUP

    def __init__(self, points: Strings, metric: Levenshtein) -> None:
        super().__init__(points, metric)
        self._shelf = _shelve(points)
        lengths = np.diff(self._shelf.texts.starts)
        self._longest, self._word = int(lengths[-1]), _word_for(lengths)
        self._normalized, self._pair_cost = metric.normalized, metric.cost(points)

    def collect(self, queries: Strings, collector: Collector) -> int:  # type: ignore[override]
        lanes = lane_count(np.iinfo(self._word).bits)
        search = EditSearch(
            _shelve(queries),
            self._shelf,
            self._normalized,
            blank_patterns(queries, self._longest, self._word, lanes),
            edits=np.empty(lanes, np.int32),
            survivors=np.empty(GROUP, np.int64),
            waiting=np.empty((GROUP + 1, lanes), np.int64),
            waiting_counts=np.zeros(GROUP + 1, np.int64),
        )
        return scan_edits(search, collector)

    def query_cost(self, k: int) -> float:
        # Words fill one lane and are mostly ruled out; long strings gain only the vector's width.
        speedup = 30 if self._pair_cost < 50 else 7
        return self.size * self._pair_cost / speedup + collecting_cost(k, self.size)

    def order(self, queries: Strings, n_jobs: int | None) -> Ints:  # type: ignore[override]
        """The longest come first, so that no thread is left with them at the end."""
        return np.argsort(-np.diff(queries.starts))


def _word_for(lengths: Ints) -> type[np.signedinteger]:
    """The type of a lane, for rows of these sorted lengths.

    Narrow words follow the band most closely. But one word is quicker than two, and with few lanes
    a long comparison ends sooner and few rows leave none empty.
    """
    usual = lengths[len(lengths) * 3 // 4]
    if usual > _LONG_STRING or lengths[-1] > np.iinfo(np.int16).max or len(lengths) <= _FEW_ROWS:
        return np.int64
    return np.int32 if 16 < usual <= 32 else np.int16


def _shelve(strings: Strings) -> Shelf:
    lengths = strings.starts[1:] - strings.starts[:-1]
    # NumPy sorts 16-bit keys by radix.
    numbers = lengths.astype(np.min_scalar_type(lengths.max())).argsort(kind="stable")
    starts, letters = np.empty_like(strings.starts), np.empty_like(strings.letters)
    counts = aligned((-(-len(strings) // BLOCK), LETTER_KINDS, BLOCK), np.uint8, zeroed=True)
    shelf = Shelf(Texts(frozen(letters), frozen(starts)), numbers, counts, np.empty_like(numbers))
    stock(as_texts(strings), starts, letters, shelf)
    return shelf
