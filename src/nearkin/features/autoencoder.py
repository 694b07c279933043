"""Trains a network to give back its input through a narrow layer, and keeps its first half."""

import warnings

import numpy as np

from nearkin.arrays import Array
from nearkin.features.maps import Network

_MOST_ROWS = 20_000
_BATCH = 64
_STEPS = 3000


def train_autoencoder(vectors: Array, seed: int = 0) -> Network:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    rows, width = vectors.shape
    sample = vectors[np.random.default_rng(seed).permutation(rows)[:_MOST_ROWS]].astype(float)
    # One spread for all columns suits the optimiser and leaves their proportions as they were.
    centre, spread = sample.mean(axis=0), float(np.sqrt(sample.var(axis=0).mean())) or 1.0
    sample = (sample - centre) / spread
    middle = int(np.clip(width // 2, min(width, 4), 32))
    outer = int(np.clip(2 * width, 32, 128))
    batch = min(_BATCH, len(sample))
    learner = MLPRegressor(
        hidden_layer_sizes=(outer, middle, outer),
        batch_size=batch,
        learning_rate_init=0.003,
        max_iter=min(500, _STEPS * batch // len(sample)),
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the number of steps is a budget
        learner.fit(sample, sample if width > 1 else sample.ravel())
    first = learner.coefs_[0] / spread
    biases = learner.intercepts_[0] - centre @ first, learner.intercepts_[1]
    return Network((first, learner.coefs_[1]), biases)
