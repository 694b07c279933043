"""Neighbourhood components analysis (Goldberger et al. 2005), by a few steps on small batches.

Each anchor row picks a neighbour at random, a near one more likely, and the map moves so that the
pick is of the anchor's class. The cost hardly grows with the rows. Few steps, and a pull towards
the start that fades as the rows grow, keep a small table from being learned by heart.
"""

import numpy as np

from nearkin.arrays import Array, Floats, Ints

_FEWEST_STEPS, _MOST_STEPS, _ROWS_PER_STEP = 30, 200, 100
_ANCHORS, _CANDIDATES = 64, 400
_RATES = {1: 0.25, 2: 0.15}  # for weights, and for a matrix
_FIRST_SPREAD = 2.0
_SHARPENING_RATE = 0.1
_HOPELESS = 0.1  # an anchor with less chance than this of a right pick is likely mislabelled
_FAINTEST = -18.0  # below e to this power, products would be subnormal, and slow


def neighborhood_components(
    vectors: Floats,
    labels: Ints,
    start: Floats,
    random: np.random.Generator,
    groups: Ints | None = None,
) -> Floats:
    """A weight for each column, or a square matrix, as `start` is. `groups` share a weight."""
    spread = np.sqrt(vectors.var(axis=0).sum())
    if not spread > 0:
        return start
    rows = ((vectors - vectors.mean(axis=0)) * (_FIRST_SPREAD / spread)).astype(np.float32)
    linear, sharpness = start, 1.0
    moves, sharpenings = _Steps(momentum=0.7), _Steps(momentum=0.0)
    steps = min(max(_FEWEST_STEPS, len(rows) // _ROWS_PER_STEP), _MOST_STEPS)
    for step in range(steps):
        drawn = random.choice(len(rows), min(len(rows), _CANDIDATES), replace=False)
        batch, current = rows[drawn], (linear * sharpness).astype(np.float32)
        mapped = batch * current if linear.ndim == 1 else batch @ current
        pulls = _pulls(mapped, labels[drawn])
        slope = (batch * pulls).sum(axis=0) if linear.ndim == 1 else batch.T @ pulls
        slope = slope if groups is None else np.bincount(groups, slope)[groups]
        move = moves.along(slope * sharpness - (linear - start) / len(rows))
        linear = linear + _RATES[linear.ndim] * (1 - 0.8 * step / steps) * move
        linear = linear.clip(min=0) if linear.ndim == 1 else linear
        sharpness *= np.exp(_SHARPENING_RATE * sharpenings.along(np.vdot(pulls, mapped)[None])[0])
    return linear


def _pulls(mapped: Array, labels: Ints) -> Array:
    """The slope, in each mapped row, of the anchors' mean log chance of a right pick."""
    anchors = mapped[:_ANCHORS]
    closeness = 2 * anchors @ mapped.T - (mapped * mapped).sum(axis=1)
    np.fill_diagonal(closeness, -np.inf)
    closeness -= closeness.max(axis=1, keepdims=True)
    picks = np.exp(np.maximum(closeness, _FAINTEST))
    picks /= picks.sum(axis=1, keepdims=True)
    right = picks * (labels[:_ANCHORS, None] == labels)
    chance = right.sum(axis=1, keepdims=True)
    by_distance = (picks * chance - right) / (chance + _HOPELESS)  # each row adds up to 0
    pulls: Array = by_distance.sum(axis=0)[:, None] * mapped - by_distance.T @ anchors
    pulls[:_ANCHORS] -= by_distance @ mapped
    return pulls * (2 / len(anchors))


class _Steps:
    """Adam's steps, with one scale for all entries so that a strong slope stays the stronger."""

    def __init__(self, momentum: float) -> None:
        self._momentum, self._count = momentum, 0
        self._mean: Array | float = 0.0
        self._square = 0.0

    def along(self, slope: Array) -> Array:
        self._count += 1
        self._mean = mean = self._momentum * self._mean + (1 - self._momentum) * slope
        self._square = 0.9 * self._square + 0.1 * float(np.vdot(slope, slope)) / len(slope)
        step: Array = mean / (np.sqrt(self._square / (1 - 0.9**self._count)) + 1e-9)
        return step
