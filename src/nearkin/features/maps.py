"""Learned maps of the dense block: only arrays, and the same bits for a row in any batch."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.metrics.linear import project
from nearkin.metrics.points import is_sparse


@dataclass(frozen=True, eq=False)
class ColumnWeights:
    """Multiplies each dense column by its factor."""

    factors: Floats

    def __call__(self, vectors: Array, n_jobs: int | None = None) -> Floats:
        return np.multiply(vectors, self.factors, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Projection:
    """`vectors @ matrix`."""

    matrix: Floats  # (dense columns, axes)

    def __call__(self, vectors: Array, n_jobs: int | None = None) -> Floats:
        return project(vectors, self.matrix, n_jobs)


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers with a ReLU between each two, and none after the last."""

    weights: tuple[Floats, ...]  # each (inputs, outputs)
    biases: tuple[Floats, ...]

    def __call__(self, vectors: Array, n_jobs: int | None = None) -> Floats:
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            inputs = np.maximum(vectors, 0) if layer else vectors
            vectors = inputs @ weights if is_sparse(inputs) else project(inputs, weights, n_jobs)
            vectors += biases
        return vectors


type Map = ColumnWeights | Projection | Network
