"""The vote, slowly and by the book: one query's distances to every training row go in."""

import math
from itertools import groupby
from statistics import NormalDist

import numpy as np

from nearkin.search.neighbors import Neighbors

CLOSE = 1e-10


def place_weights(weighting, d, beyond, columns=1, diagonal=math.inf):
    k = len(d)
    i = np.arange(1, k + 1)
    u = d / beyond if beyond else np.zeros(k)
    q = NormalDist().inv_cdf(1 - 1 / (2 * (k + 1)))
    a = 2 / columns
    formulas = {
        "uniform": lambda: np.ones(k),
        "distance": lambda: 1 / d if d.all() else d == 0,
        "inverse_square": lambda: 1 / d**2 if d.all() else d == 0,
        "inverse_shifted": lambda: 1 / (1 + d),
        "complement": lambda: np.maximum(0, 1 - d / diagonal),
        "reverse": lambda: d[::-1],
        "centroid": lambda: np.cumsum(1 / i[::-1])[::-1],
        "rank": lambda: k + 1 - i,
        "dudani": lambda: (d[-1] - d) / ((d[-1] - d[0]) or 1),
        "triangular": lambda: 1 - u,
        "epanechnikov": lambda: 1 - u**2,
        "biweight": lambda: (1 - u**2) ** 2,
        "triweight": lambda: (1 - u**2) ** 3,
        "cosine": lambda: np.cos(np.pi * u / 2) * (u < 1),
        "gaussian": lambda: np.exp(-((q * u) ** 2) / 2),
        "optimal": lambda: 1 + (1 - (i ** (1 + a) - (i - 1) ** (1 + a)) / k**a) / a,
    }
    weights = weighting(d[None])[0] if callable(weighting) else formulas[weighting]()
    return weights / weights.sum() if weights.any() else np.full(k, 1 / k)


def row_weights(distances, k, weighting, ties, **shape):
    """Each training row's part of the vote. Ties must be exact here."""
    order = [row for row in np.argsort(distances, kind="stable") if distances[row] < math.inf]
    d = distances[order]
    k = min(k, len(d))
    if ties == "all":
        k = int((d <= d[k - 1]).sum())
    beyond = d[k] if k < len(d) else d[-1] * (k + 1) / k
    weights = np.zeros(len(distances))
    weights[order[:k]] = place_weights(weighting, d[:k], beyond, **shape)
    if ties != "first":
        for _, group in groupby(order, key=distances.__getitem__):
            rows = list(group)
            weights[rows] = weights[rows].mean()
    return weights


def leaders(votes, among):
    return [label for label in among if votes[label] >= max(votes[among]) * (1 - CLOSE)]


def winner(distances, labels, weights, tie_break, sizes):
    def votes_within(limit):
        return np.bincount(labels, weights * (distances <= limit), len(sizes))

    still = tied = leaders(votes_within(math.inf), list(range(len(sizes))))
    if tie_break == "lowest":
        return tied[0]
    levels = np.unique(distances[np.isin(labels, tied) & (weights > 0)])
    if tie_break == "nearest":
        still = [label for label in tied if votes_within(levels[0])[label] > 0]
    else:
        for level in levels[::-1]:
            if len(still) > 1:
                still = leaders(votes_within(level), tied)
    return max(still, key=lambda label: (sizes[label], -label))


def listed(distances, labels=None):
    """Every row as `Neighbors`. With labels, equally far rows of one class are one entry."""
    starts, entries = [0], []
    for line in np.atleast_2d(np.asarray(distances, float)):
        groups = {}
        for row in np.argsort(line, kind="stable"):
            groups.setdefault((line[row], row if labels is None else labels[row]), []).append(row)
        entries += [(distance, rows[0], len(rows)) for (distance, _), rows in groups.items()]
        starts.append(len(entries))
    return Neighbors(np.array(starts), *map(np.array, zip(*entries, strict=True)))
