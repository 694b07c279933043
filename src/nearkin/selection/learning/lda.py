"""Shrunken linear discriminants."""

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.features import Projection


def discriminant_axes(vectors: Floats, labels: Ints) -> Projection:
    labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)[1:]
    means = np.zeros((len(sizes), vectors.shape[1]))
    np.add.at(means, labels, vectors)
    means /= sizes[:, None]
    residuals = vectors - means[labels]
    spreads, axes = np.linalg.eigh(residuals.T @ residuals / len(vectors))
    whitening = axes / np.sqrt(0.8 * spreads + 0.2 * (spreads.mean() or 1))
    between = (means - vectors.mean(axis=0)) * np.sqrt(sizes)[:, None] @ whitening
    directions = np.linalg.svd(between, full_matrices=False)[2][: max(1, len(sizes) - 1)]
    return Projection(np.ascontiguousarray(whitening @ directions.T))
