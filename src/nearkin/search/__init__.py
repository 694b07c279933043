"""Finding neighbours. This layer never sees a label."""

from nearkin.search.index import Places
from nearkin.search.neighbors import TIE_TOLERANCE, Neighbors, chain, merge
from nearkin.search.planner import ALGORITHMS
from nearkin.search.searcher import Searcher

__all__ = ["ALGORITHMS", "TIE_TOLERANCE", "Neighbors", "Places", "Searcher", "chain", "merge"]
