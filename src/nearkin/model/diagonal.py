"""D of `complement` weights: how far apart the training rows can be."""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from nearkin.arrays import Floats
from nearkin.metrics import (
    Metric,
    Objects,
    Parts,
    Points,
    Strings,
    as_sparse,
    concatenate,
    count,
    take,
)

#: Takes a function that picks a few extreme rows, and gives its picks from all the training rows.
Picker: TypeAlias = Callable[[Callable[[Points], Points]], Points]

# These compare directions or proportions, so a bounding box says nothing about them.
_LARGEST = {"cosine": 2.0, "correlation": 2.0, "haversine": math.pi, "normalized_levenshtein": 1.0}
_GROW_WITH_EVERY_COLUMN = ("chebyshev", "rbf", "nan_euclidean", "hamming", "canberra")


def diagonal(points: Points, metric: Metric) -> float:
    """The distance between the corners of the rows' bounding box, or what stands in for that."""
    return diagonal_by(lambda pick: pick(points), metric)


def diagonal_by(picked: Picker, metric: Metric) -> float:
    """The same for rows that may lie in many places."""
    if metric.name in _LARGEST:
        return _LARGEST[metric.name]
    start = picked(_first)
    boxed = metric.power is not None or metric.name in _GROW_WITH_EVERY_COLUMN
    if isinstance(start, Strings):
        start = Strings.of([""])
    elif isinstance(start, Objects | Parts) or not boxed:
        start = picked(functools.partial(_farthest, start, metric))
    else:
        corners = picked(_corners)
        return float(metric.between(_first(corners), take(corners, slice(1, 2)))[0])
    end = picked(functools.partial(_farthest, start, metric))
    return float(_distances_from(start, end, metric)[0])


def _first(points: Points) -> Points:
    return take(points, slice(0, 1))


def _corners(points: Any) -> Points:
    if isinstance(points, np.ndarray):
        return np.stack([np.fmin.reduce(points), np.fmax.reduce(points)])
    ends = (end(axis=0).reshape(1, -1) for end in (points.min, points.max))
    return concatenate([as_sparse(end, False) for end in ends])


def _farthest(start: Points, metric: Metric, points: Points) -> Points:
    return take(points, np.array([_distances_from(start, points, metric).argmax()]))


def _distances_from(one: Points, points: Points, metric: Metric) -> Floats:
    """With 0 for those that are undefined."""
    rows = np.arange(count(points))
    return np.nan_to_num(metric.between(one, points, (np.zeros_like(rows), rows)), posinf=0)
