"""Finding neighbours. This layer never sees a label."""

from nearkin.kernels.weights import TIE_TOLERANCE
from nearkin.search.index import Places
from nearkin.search.neighbors import Neighbors, chain, merge
from nearkin.search.planner import ALGORITHMS
from nearkin.search.searcher import Searcher

__all__ = ["ALGORITHMS", "TIE_TOLERANCE", "Neighbors", "Places", "Searcher", "chain", "merge"]
