"""What an index must do."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from nearkin.arrays import Ints
from nearkin.kernels.collector import Collector
from nearkin.kernels.scan import scan
from nearkin.metrics import Metric, Points, count

type Places = slice | Ints

# The index of a larger table must add well under its size, even at some cost in speed.
MOST_COPIED_BYTES = 1 << 27


class Index(ABC):
    """Rows arranged for search. Once built it never changes, so threads can share it."""

    # The value of `algorithm` that this index answers to.
    algorithm: ClassVar[str]
    # A batch of fewer queries than this wastes much of the work done for it.
    efficient_batch: int = 1

    def __init__(self, points: Points, metric: Metric) -> None:
        self.points, self.metric, self.size = points, metric, count(points)

    @abstractmethod
    def collect(self, queries: Points, collector: Collector) -> int:
        """Offer every row within each query's radius. Returns the distances computed."""

    def bind(self, queries: Points, collector: Collector) -> Callable[[], int]:
        """`collect`, ready to be called again and again as float64 `queries` are overwritten."""
        return functools.partial(self.collect, queries, collector)

    @abstractmethod
    def query_cost(self, k: int) -> float:
        """About how many nanoseconds one query takes."""

    def order(self, queries: Points, n_jobs: int | None) -> Ints | None:
        """An order of the queries that puts similar ones in the same batch, if that helps."""
        return None


class Scan(Index):
    """No index at all: it costs nothing to build, and works for every metric."""

    algorithm = "brute"
    efficient_batch = 16

    def __init__(self, points: Points, metric: Metric) -> None:
        super().__init__(points, metric)
        self._pair_cost = metric.cost(points)

    def collect(self, queries: Points, collector: Collector) -> int:
        # Time is a fair measure of the bytes read, and so of what fits in the cache.
        block = max(16, int(8_000 / self._pair_cost))
        scan(self.metric.ruler(queries, self.points), self.size, block, collector)
        return self.size * len(collector.sizes)

    def query_cost(self, k: int) -> float:
        return self.size * self._pair_cost + collecting_cost(k, self.size)


def collecting_cost(k: int, rows: float) -> float:
    """Of rows met in random order, about k (1 + ln(rows / k)) are among the best k so far."""
    return k * (1 + math.log(max(1, rows / k))) * (12 + 3 * math.log2(k))
