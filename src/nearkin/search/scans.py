"""Which kind of scan suits a metric."""

from nearkin.metrics import Metric, Points
from nearkin.search.index import Index, Scan


def best_scan(points: Points, metric: Metric, queries: int) -> type[Index]:
    """The fastest index that looks at every row, for about so many queries."""
    return Scan
