"""The memory behind a collector, and reading it out as `Neighbors`."""

from collections.abc import Callable

import numpy as np

from nearkin.arrays import Ints
from nearkin.kernels.collector import SIZES, SMALL_K, Collector, clear, finish
from nearkin.kernels.compile import bind
from nearkin.kernels.sorting import LIST_LANES
from nearkin.kernels.weights import TIE_TOLERANCE
from nearkin.search.neighbors import Neighbors

# The runs found and, if ties overflowed the lists, the capacity that each query needs, or 0.
type Gathered = tuple[Neighbors, Ints | None]


def least_capacity(k: int) -> int:
    return 2 * k + 22


class Lists:
    """Room for the neighbours of some queries. It may be used again and again."""

    def __init__(self, queries: int, k: int, capacity: int, *, ties: bool) -> None:
        capacity += -capacity % LIST_LANES
        # The allocator keeps one large block for the next batch; two it would give back.
        block = np.empty((2, queries, capacity))
        distances, rows = block[0], block[1].view(np.int64)
        tops = np.empty((queries, 2 + (k if k <= SMALL_K else 1)))
        sizes = np.empty((queries, len(SIZES)), np.int64)
        self.collector = Collector(int(k), tops, distances, rows, sizes, 1 + TIE_TOLERANCE * ties)
        self._starts, self._needs = np.empty(queries + 1, np.int64), np.empty(queries, np.int64)
        self._distances, self._rows = distances.ravel(), rows.ravel()
        spare = np.empty(capacity), *np.empty((3, capacity + 1), np.int64)
        outputs = self._starts, self._distances, self._rows, self._needs, spare
        self._clear, self._finish = (
            bind(clear, self.collector),
            bind(finish, self.collector, *outputs),
        )

    def gather[Result](self, fill: Callable[[], Result]) -> tuple[Neighbors, Ints | None, Result]:
        """Let `fill` offer rows to the collector. Returns what `gather` does, and its result."""
        self._clear()
        result = fill()
        end, overflowed = self._finish()
        counts = np.empty(end, np.int64)
        counts.fill(1)
        runs = self._starts.copy(), self._distances[:end].copy(), self._rows[:end].copy()
        return Neighbors(*runs, counts), self._needs if overflowed else None, result


def gather(
    fill: Callable[[Collector], object], queries: int, k: int, capacity: int, *, ties: bool
) -> Gathered:
    lists = Lists(queries, k, capacity, ties=ties)
    return lists.gather(lambda: fill(lists.collector))[:2]
