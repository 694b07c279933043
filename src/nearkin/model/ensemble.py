"""A neural classifier to blend with the vote. It is only arrays, so a model file can hold it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.arrays import Floats
from nearkin.features import Network
from nearkin.metrics import Parts, Points
from nearkin.metrics.points import is_sparse


@dataclass(frozen=True, eq=False)
class Perceptron:
    network: Network  # from the vectors of the points to a log-odds for each class
    part: float  # of the whole vote

    def __post_init__(self) -> None:
        if not 0 <= self.part < 1:
            raise ValueError("the network's part of the vote must be from 0 to under 1")

    def shares(self, points: Points) -> Floats:
        logits = self.network(network_input(points), 1)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        shares: Floats = odds / odds.sum(axis=1, keepdims=True)
        return shares


def network_input(points: Points) -> Any:
    """The first part of the points, dense or sparse."""
    first = points.blocks[0] if isinstance(points, Parts) else points
    if not (isinstance(first, np.ndarray) or is_sparse(first)):
        raise ValueError("ensemble='mlp' needs columns of numbers or categories, or prose.")
    return first
