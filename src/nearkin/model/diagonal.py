"""D of `complement` weights: how far apart the training rows can be."""

import math

import numpy as np

from nearkin.arrays import Floats
from nearkin.metrics import Metric, Objects, Parts, Points, Strings, as_sparse, count, take

# These compare directions or proportions, so a bounding box says nothing about them.
_LARGEST = {"cosine": 2.0, "correlation": 2.0, "haversine": math.pi, "normalized_levenshtein": 1.0}
_GROW_WITH_EVERY_COLUMN = ("chebyshev", "rbf", "nan_euclidean", "hamming", "canberra")


def diagonal(points: Points, metric: Metric) -> float:
    """The distance between the corners of the rows' bounding box, or what stands in for that."""
    if metric.name in _LARGEST:
        return _LARGEST[metric.name]
    if isinstance(points, Strings):
        return float(_distances_from(Strings.of([""]), points, metric).max())
    boxed = metric.power is not None or metric.name in _GROW_WITH_EVERY_COLUMN
    if isinstance(points, Objects | Parts) or not boxed:
        outermost = _distances_from(take(points, slice(0, 1)), points, metric).argmax()
        return float(_distances_from(take(points, np.array([outermost])), points, metric).max())
    if isinstance(points, np.ndarray):
        low, high = np.fmin.reduce(points, keepdims=True), np.fmax.reduce(points, keepdims=True)
    else:
        low, high = (
            as_sparse(end(axis=0).reshape(1, -1), False) for end in (points.min, points.max)
        )
    return float(metric.between(low, high)[0])


def _distances_from(one: Points, points: Points, metric: Metric) -> Floats:
    """With 0 for those that are undefined."""
    rows = np.arange(count(points))
    return np.nan_to_num(metric.between(one, points, (np.zeros_like(rows), rows)), posinf=0)
