"""A flat map of any points that keeps the model's own distances as well as it can.

This is landmark multidimensional scaling (de Silva and Tenenbaum): a few rows are placed by their
distances to each other, and any point by its distances to those. It asks for nothing but distances,
so it serves strings and objects too. For Euclid it gives the landmarks' principal components.
"""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from nearkin.arrays import Floats, Ints
from nearkin.metrics import Points, count, take
from nearkin.search import Searcher

_FEWEST_LANDMARKS, _MOST_LANDMARKS = 12, 150
_NANOSECONDS_FOR_A_POINT = 100e3


@dataclass(frozen=True)
class FlatMap:
    searcher: Searcher
    landmarks: Ints
    ceiling: float  # stands in for a distance that is undefined or not stored
    centre: Floats  # the mean squared distance to each landmark
    axes: Floats  # (landmarks, dimensions)
    spreads: Floats  # each axis's share of the landmarks' spread

    @classmethod
    def fit(cls, searcher: Searcher, dimensions: int) -> FlatMap:
        affordable = _NANOSECONDS_FOR_A_POINT / searcher.metric.cost(searcher.points)
        size = min(len(searcher), int(np.clip(affordable, _FEWEST_LANDMARKS, _MOST_LANDMARKS)))
        landmarks = np.random.default_rng(0).choice(len(searcher), size, replace=False)
        distances = _distances(searcher, take(searcher.points, landmarks), landmarks)
        ceiling = float(distances[np.isfinite(distances)].max(initial=0)) or 1.0
        squares = np.square(np.nan_to_num(distances, posinf=ceiling) / ceiling)
        squares = (squares + squares.T) / 2
        centre = squares.mean(axis=0)
        products = (centre + centre[:, None] - squares - centre.mean()) / 2
        with threadpool_limits(1):  # on a busy machine, threads make so small a job far slower
            values, vectors = np.linalg.eigh(products)
        chosen = np.argsort(-values)[:dimensions]
        chosen = chosen[values[chosen] > 1e-10]
        axes, spreads = np.zeros((size, dimensions)), np.zeros(dimensions)
        axes[:, : len(chosen)] = vectors[:, chosen] / np.sqrt(values[chosen])
        spreads[: len(chosen)] = values[chosen] / values[values > 0].sum()
        return cls(searcher, landmarks, ceiling, centre, axes, spreads)

    def __call__(self, points: Points) -> Floats:
        """(points, dimensions), for points as the searcher takes them."""
        distances = _distances(self.searcher, points, self.landmarks)
        squares = np.square(np.nan_to_num(distances, posinf=self.ceiling) / self.ceiling)
        places: Floats = (self.centre - squares) @ self.axes * (self.ceiling / 2)
        return places


def _distances(searcher: Searcher, points: Points, rows: Ints) -> Floats:
    pairs = np.repeat(np.arange(count(points)), len(rows)), np.tile(rows, count(points))
    return searcher.metric.between(points, searcher.points, pairs).reshape(-1, len(rows))
