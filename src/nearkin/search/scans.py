"""Which kind of scan suits a metric."""

from nearkin.metrics import Metric, Points, Strings, count
from nearkin.metrics.points import is_sparse
from nearkin.metrics.precomputed import Precomputed
from nearkin.metrics.strings import Levenshtein
from nearkin.search.bit_scan import BitScan
from nearkin.search.edit_scan import EditScan
from nearkin.search.index import Index, Scan
from nearkin.search.joined_scan import JoinedScan
from nearkin.search.sparse_scans import GraphScan, InvertedScan, PartlyInvertedScan

# In nanoseconds: a search that is over before any other scan could be set up.
_BRIEF_SEARCH = 100_000
_SHELVING = 6  # for each letter
_FEW_QUERIES = 16


def best_scan(points: Points, metric: Metric, queries: int) -> type[Index]:
    """The fastest index that looks at every row, for about so many queries."""
    if isinstance(metric, Precomputed):
        return GraphScan if is_sparse(points) else Scan
    plain_cost = queries * count(points) * metric.cost(points)
    if plain_cost < _BRIEF_SEARCH:
        return Scan
    if isinstance(metric, Levenshtein) and isinstance(points, Strings):
        return EditScan if plain_cost > _BRIEF_SEARCH + _SHELVING * len(points.letters) else Scan
    if JoinedScan.suits(points, metric):
        return JoinedScan
    if InvertedScan.suits(metric):
        return PartlyInvertedScan if queries < _FEW_QUERIES else InvertedScan
    return BitScan if BitScan.suits(points, metric) and queries > 1 else Scan
