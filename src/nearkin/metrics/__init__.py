"""What each distance is, and what it allows an index to assume."""

from nearkin.metrics.base import Metric
from nearkin.metrics.catalog import EDIT_METRICS, METRIC_NAMES, make_metric
from nearkin.metrics.joined import Joined
from nearkin.metrics.points import (
    Objects,
    Parts,
    Points,
    Strings,
    as_vectors,
    concatenate,
    count,
    take,
)
from nearkin.metrics.sparse import as_sparse

__all__ = [
    "EDIT_METRICS",
    "METRIC_NAMES",
    "Joined",
    "Metric",
    "Objects",
    "Parts",
    "Points",
    "Strings",
    "as_sparse",
    "as_vectors",
    "concatenate",
    "count",
    "make_metric",
    "take",
]
