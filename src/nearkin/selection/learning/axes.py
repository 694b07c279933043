"""Projections that have a closed form."""

import numpy as np

from nearkin.arrays import Floats, Ints


def discriminant_axes(vectors: Floats, labels: Ints) -> Floats:
    """(columns, axes): Fisher's directions, along which the classes lie apart for their spread.

    The spread within classes is shrunk towards a sphere, the more the fewer rows there are.
    """
    rows, columns = vectors.shape
    order = np.argsort(labels, kind="stable")
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    centred = vectors[order] - vectors.mean(axis=0)
    means = np.add.reduceat(centred, starts) / sizes[:, None]
    residuals = centred - np.repeat(means, sizes, axis=0)
    spreads, axes = np.linalg.eigh(residuals.T @ residuals / rows)
    shrinkage = columns / (columns + rows)
    whitening = axes / np.sqrt((1 - shrinkage) * spreads + shrinkage * (spreads.mean() or 1))
    between = (means * np.sqrt(sizes)[:, None]) @ whitening
    directions = np.linalg.svd(between, full_matrices=False)[2][: max(1, len(sizes) - 1)]
    discriminants: Floats = whitening @ directions.T
    return discriminants


def principal_axes(vectors: Floats, most: int) -> Floats:
    """(columns, axes): the directions of most spread, or the columns themselves if they are few."""
    if vectors.shape[1] <= most:
        return np.eye(vectors.shape[1])
    centred = vectors - vectors.mean(axis=0)
    axes: Floats = np.linalg.eigh(centred.T @ centred)[1][:, -most:]
    return axes
