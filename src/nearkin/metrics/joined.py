"""One distance over blocks of different kinds."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from nearkin.arrays import Floats
from nearkin.kernels.rulers import PoweredRuler, Ruler, SummedRuler
from nearkin.metrics.base import Metric
from nearkin.metrics.embedding import Embedding
from nearkin.metrics.points import Parts


class Joined(Metric):
    """(sum of weight * distance ** power over the parts) ** (1 / p).

    The first part bounds the whole from below, so its embedding serves for all.
    """

    name = "joined"

    def __init__(
        self,
        metrics: Sequence[Metric],
        weights: Sequence[float],
        powers: Sequence[float],
        p: float,
    ) -> None:
        if min(weights) <= 0 or not 0 < p < np.inf:
            raise ValueError("the parts of a joined metric need positive weights and a finite p")
        self.metrics, self.p, self.power = tuple(metrics), float(p), float(p)
        self.weights, self.powers = tuple(map(float, weights)), tuple(map(float, powers))
        # A power up to 1 of a true metric is a true metric, and so is a p-norm of several.
        self.triangle = p >= 1 and max(powers) <= p and all(part.triangle for part in metrics)

    def check(self, points: Parts) -> None:
        for metric, block in zip(self.metrics, points.blocks, strict=True):
            metric.check(block)

    def ruler(self, queries: Parts, rows: Parts) -> Ruler:
        blocks = zip(self.metrics, queries.blocks, rows.blocks, strict=True)
        rulers = (metric.ruler(own, others) for metric, own, others in blocks)
        parts: list[Ruler] = list(map(PoweredRuler, rulers, self.weights, self.powers, strict=True))
        return PoweredRuler(functools.reduce(SummedRuler, parts), 1.0, 1 / self.p)

    def cost(self, rows: Parts) -> float:
        return sum(m.cost(block) for m, block in zip(self.metrics, rows.blocks, strict=True))

    def embedding(self) -> Embedding | None:
        return _as_bound(self.metrics[0].embedding())

    def box_embedding(self) -> Embedding | None:
        return _as_bound(self.metrics[0].box_embedding())

    def column_terms(self, queries: Parts, rows: Parts) -> Floats:
        """The columns of each part in turn; a part that has no such terms counts as one column."""
        columns = []
        parts = self.metrics, queries.blocks, rows.blocks, self.weights, self.powers
        for metric, own, other, weight, power in zip(*parts, strict=True):
            terms = metric.column_terms(own, other) if power == (metric.power or 1) else None
            whole = metric.between(own, other)[:, None] ** power if terms is None else terms
            columns.append(weight * whole)
        return np.hstack(columns)


def _as_bound(embedding: Embedding | None) -> Embedding | None:
    return embedding and dataclasses.replace(embedding, is_the_metric=False)
