"""Small networks, trained by scikit-learn for a budget of steps and kept as arrays."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.features.maps import Network

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BATCH = 64
_MOST_ROWS_TO_REPRODUCE = 20_000
_HIDDEN = 64
_NEVER = -1e3  # the log-odds of a class that the network has not seen


def train_autoencoder(vectors: Array) -> Network:
    """The first half of a network that gives back its input through a narrow layer."""
    from sklearn.neural_network import MLPRegressor

    rows, width = vectors.shape
    sample = vectors[np.random.default_rng(0).permutation(rows)[:_MOST_ROWS_TO_REPRODUCE]]
    middle, outer = int(np.clip(width // 2, min(width, 4), 32)), int(np.clip(2 * width, 32, 128))
    learner = MLPRegressor(
        hidden_layer_sizes=(outer, middle, outer),
        max_iter=min(500, _passes(3000, len(sample))),
        random_state=0,
    )
    first, bias = _train(learner, sample)
    return Network((first, learner.coefs_[1]), (bias, learner.intercepts_[1]))


def train_classifier(
    vectors: Array | csr_array, labels: Ints, weights: Floats, classes: int, seed: int
) -> Network:
    """A network that gives the log-odds of each class."""
    from sklearn.neural_network import MLPClassifier

    passes = int(np.clip(_passes(2000, len(labels)), 10, 200))
    learner = MLPClassifier((_HIDDEN,), alpha=20 / len(labels), max_iter=passes, random_state=seed)
    first, first_bias = _train(learner, vectors, labels, weights / weights.mean())
    last, bias = np.zeros((_HIDDEN, classes)), np.full(classes, _NEVER)
    bias[learner.classes_] = 0
    # Two classes share one output, the log-odds of the second.
    outputs = learner.classes_[-learner.n_outputs_ :]
    last[:, outputs], bias[outputs] = learner.coefs_[1], learner.intercepts_[1]
    return Network((first, last), (first_bias, bias))


def _passes(steps: int, rows: int) -> int:
    return steps * min(_BATCH, rows) // rows


def _train(
    learner: Any,
    vectors: Array | csr_array,
    labels: Ints | None = None,
    weights: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Fit the labels, or else the input itself. Returns the first layer, for unscaled vectors."""
    from sklearn.exceptions import ConvergenceWarning

    (rows, width), inputs = vectors.shape, vectors.astype(np.float64)
    centre, spread = np.zeros(width), 1.0
    if isinstance(inputs, np.ndarray):
        # One spread for all columns suits the optimiser and leaves their proportions as they were.
        centre, spread = inputs.mean(axis=0), float(np.sqrt(inputs.var(axis=0).mean())) or 1.0
        inputs = (inputs - centre) / spread
    targets = labels if labels is not None else inputs if width > 1 else inputs.ravel()
    learner.set_params(batch_size=min(_BATCH, rows), learning_rate_init=0.003)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the number of steps is a budget
        warnings.filterwarnings("ignore", "The number of unique classes")
        learner.fit(inputs, targets, weights)
    first = learner.coefs_[0] / spread
    return first, learner.intercepts_[0] - centre @ first
