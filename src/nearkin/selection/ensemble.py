"""Trains the network of `ensemble="mlp"`, and finds the part of the vote that it has earned."""

from dataclasses import replace

import numpy as np

from nearkin import progress
from nearkin.arrays import Floats, Ints
from nearkin.features import Network, Table
from nearkin.features.networks import train_classifier
from nearkin.metrics import Points, take
from nearkin.model import Model
from nearkin.model.ensemble import Perceptron, network_input
from nearkin.selection.trials import Learn
from nearkin.selection.validation import Validation, only, row_weights
from nearkin.voting import Voters

_MOST_ROWS = 50_000
_LARGEST_PART = 0.8  # the neighbours always have a say


def fit_ensemble(
    model: Model, fit: Learn, table: Table, validation: Validation, seed: int, n_jobs: int | None
) -> Perceptron:
    """The part is that of least Brier loss on the test rows, where the loss is a parabola in it."""
    if len(model.outputs) > 1 or not model.features.settings.fills_blanks:
        raise ValueError(
            "ensemble='mlp' needs one column of labels, and a metric on ordinary columns."
        )
    (voters,), (weights,) = model.outputs, row_weights(model.outputs, model.vote_settings)
    gain, size = 0.0, 0.0
    with progress.task("Training the network", len(validation.splits) + 1) as advance:
        for train, test in validation.splits:
            features, points = fit(train)
            k = min(model.vote_settings.n_neighbors, len(train))
            settings, search = replace(model.vote_settings, n_neighbors=k), model.rows.settings
            fold = Model.from_parts(features, points, [only(voters, train)], settings, search)
            vote = fold.shares(table.take(test), n_jobs)
            network = _train_network(points, voters, train, weights, seed)
            step = Perceptron(network, 0).shares(take(points, test)) - vote
            towards_truth = step[np.arange(len(test)), voters.labels[test]]
            gain += float(weights[test] @ (towards_truth - (step * vote).sum(axis=1)))
            size += float(weights[test] @ (step * step).sum(axis=1))
            advance(1)
        network = _train_network(model.rows.points, voters, np.arange(len(model)), weights, seed)
        advance(1)
    return Perceptron(network, round(float(np.clip(gain / (size or 1), 0, _LARGEST_PART)), 2))


def _train_network(
    points: Points, voters: Voters, rows: Ints, weights: Floats, seed: int
) -> Network:
    """On some of the rows. `weights` are for all of them."""
    rows = np.random.default_rng(seed).permutation(rows[weights[rows] > 0])[:_MOST_ROWS]
    vectors, classes = network_input(take(points, rows)), len(voters.classes)
    return train_classifier(vectors, voters.labels[rows], weights[rows], classes, seed)
