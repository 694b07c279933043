"""D of `complement` weights: how far apart the training rows can be."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nearkin.arrays import Floats
from nearkin.metrics import (
    Joined,
    Metric,
    Parts,
    Points,
    Strings,
    as_sparse,
    concatenate,
    count,
    take,
)
from nearkin.metrics.callables import UserMetric

#: Takes a function that picks a few extreme rows, and gives its picks from all the training rows.
type Picker = Callable[[Callable[[Points], Points]], Points]

# These compare directions, proportions or sets, so a bounding box says nothing about them.
_LARGEST = {
    **dict.fromkeys(("cosine", "correlation", "yule"), 2.0),
    **dict.fromkeys(("jaccard", "dice", "rogerstanimoto", "russellrao"), 1.0),
    **dict.fromkeys(("sokalmichener", "sokalsneath", "normalized_levenshtein"), 1.0),
    "haversine": math.pi,
}


def diagonal(points: Points, metric: Metric) -> float:
    """The distance between the corners of the rows' bounding box, or what stands in for that."""
    return diagonal_by(lambda pick: pick(points), metric)


def diagonal_by(picked: Picker, metric: Metric) -> float:
    """The same for rows that may lie in many places."""
    if not isinstance(metric, UserMetric):
        return _across(picked(_corners), metric)
    # A function is shown only the user's own items, and no corner is one.
    start = picked(functools.partial(_farthest, picked(_first), metric))
    end = picked(functools.partial(_farthest, start, metric))
    return float(_distances_from(start, end, metric)[0])


def _corners(points: Any) -> Points:
    """Two rows, the lowest and the highest. Of strings, the empty one and the longest."""
    if isinstance(points, Parts):
        return Parts(tuple(map(_corners, points.blocks)))
    if isinstance(points, Strings):
        return Strings.of(["", " " * int(np.diff(points.starts).max())])
    if isinstance(points, np.ndarray):
        return np.stack([np.fmin.reduce(points), np.fmax.reduce(points)])
    ends = (end(axis=0).reshape(1, -1) for end in (points.min, points.max))
    return concatenate([as_sparse(end, False) for end in ends])


def _across(corners: Any, metric: Metric) -> float:
    if isinstance(metric, Joined):
        parts = np.array(list(map(_across, corners.blocks, metric.metrics, strict=True)))
        return float((parts**metric.powers @ metric.weights) ** (1 / metric.p))
    if metric.name == "precomputed":
        return float(corners.max())
    if metric.name in _LARGEST:
        return _LARGEST[metric.name]
    return float(metric.between(_first(corners), take(corners, slice(1, 2)))[0])


def _first(points: Points) -> Points:
    return take(points, slice(0, 1))


def _farthest(start: Points, metric: Metric, points: Points) -> Points:
    return take(points, np.array([_distances_from(start, points, metric).argmax()]))


def _distances_from(one: Points, points: Points, metric: Metric) -> Floats:
    """With 0 for those that are undefined."""
    rows = np.arange(count(points))
    return np.nan_to_num(metric.between(one, points, (np.zeros_like(rows), rows)), posinf=0)
