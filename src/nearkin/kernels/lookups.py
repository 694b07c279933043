"""Distances that the user has already worked out: a table of them, or a sparse graph."""

import math
from typing import NamedTuple

from nearkin.arrays import Array
from nearkin.kernels.collector import Collector, offer
from nearkin.kernels.compile import kernel
from nearkin.kernels.rulers import measure
from nearkin.kernels.sparse import SparseRows


class TableRuler(NamedTuple):
    table: Array  # (queries, rows)

    def measure(self, query: int, row: int) -> float:
        distance: float = self.table[query, row] + 0.0
        return distance


class GraphRuler(NamedTuple):
    """A pair that the graph does not store is infinitely far apart."""

    graph: SparseRows

    def measure(self, query: int, row: int) -> float:
        starts, columns, values = self.graph
        low, high = starts[query], starts[query + 1]
        while low < high:
            middle = (low + high) // 2
            if columns[middle] == row:
                return float(values[middle])
            low, high = (middle + 1, high) if columns[middle] < row else (low, middle)
        return math.inf


@kernel
def scan_graph(ruler: GraphRuler, collector: Collector) -> None:
    """The stored pairs. A search that looks past them finds the first other rows, at infinity."""
    starts, columns, values = ruler.graph
    for query in range(len(collector.sizes)):
        for place in range(starts[query], starts[query + 1]):
            offer(collector, query, values[place], columns[place])
        lacking, row = collector.k - (starts[query + 1] - starts[query]), 0
        while lacking > 0:
            if measure(ruler, query, row) == math.inf:
                offer(collector, query, math.inf, row)
                lacking -= 1
            row += 1
