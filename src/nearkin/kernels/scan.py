"""The plain scan: every query against every row, for any ruler."""

from nearkin.kernels.collector import Collector, offer
from nearkin.kernels.compile import kernel
from nearkin.kernels.rulers import Ruler, measure


@kernel
def scan(ruler: Ruler, rows: int, block: int, collector: Collector) -> None:
    """All queries visit one `block` of rows while it is in the cache."""
    for start in range(0, rows, block):
        for query in range(len(collector.sizes)):
            for row in range(start, min(start + block, rows)):
                offer(collector, query, measure(ruler, query, row), row)
