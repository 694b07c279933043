"""What the planner knows of a job: its sizes, and from a sample, how the rows are spread."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats
from nearkin.metrics import Points, count, take
from nearkin.metrics.embedding import Embedding, framed, scattered, typical_frame

_SAMPLE, _PROBES = 400, 16
_NEAR_RANK, _FAR_RANK = 2, 10
# Nanoseconds of tiles, under which no look at the rows and no finer preparation would pay.
_LARGE_JOB = 1.5e6
# Narrow rows are looked at for blur alone, and only where any index takes far longer to build.
_MANY_ROWS = 200_000
# Codes tell squared distances apart to about this share. A sample shows some blur by mere chance.
_RESOLUTION, _STRAY_SHARE = 0.04, 0.02


@dataclass(frozen=True)
class Workload:
    rows: int
    columns: int  # of the embedding
    queries: int
    k: int
    # How many dimensions the rows fill around each other, which can be far fewer than the columns.
    dimension: float
    # The distance to the nearest of a few hundred rows over that to a typical one. Near 1, as for
    # noise in many dimensions, no partition of the rows rules any out.
    contrast: float
    # The share of the rows that codes cannot tell apart, because the queries lie far from them all.
    blur: float = 0.0

    @property
    def is_large(self) -> bool:
        return self.rows * self.queries * tile_cost(self.columns) > _LARGE_JOB

    @classmethod
    def of(
        cls, points: Points, embedding: Embedding, queries: int, k: int, asked: Points | None = None
    ) -> Workload:
        """`asked` holds some of the queries. Without it they are taken to be like the rows."""
        rows, columns = count(points), embedding.dimensions(points)
        is_narrow = columns < 4
        fewest_rows = _MANY_ROWS if is_narrow else _SAMPLE
        unseen = cls(rows, columns, queries, k, columns, 0.0)
        if rows < fewest_rows or not unseen.is_large:
            return unseen
        placed, _ = embedding.place(take(points, scattered(rows, _SAMPLE)))
        frame = typical_frame(placed)
        sample = framed(placed, *frame)
        squares = np.einsum("ij,ij->i", sample, sample)
        products = np.einsum("ij,kj->ik", sample[:_PROBES], sample[_PROBES:])
        ranked = np.sort(squares[:_PROBES, None] + squares[_PROBES:] - 2 * products, axis=1)
        blur = 0.0
        if asked is not None and count(asked):
            probes, _ = embedding.place(take(asked, scattered(count(asked), _PROBES)))
            blur = _blur(framed(probes, *frame), sample, ranked)
        if is_narrow:
            return cls(rows, columns, queries, k, columns, 0.0, blur)
        nearest, near, far, typical = np.maximum(
            ranked[:, [0, _NEAR_RANK, _FAR_RANK, _SAMPLE // 2]], 1e-30
        ).T
        # In D dimensions the rows within r grow as r ** D.
        growth = max(float(np.log(far / near).mean()) / 2, 1e-3)
        dimension = math.log((_FAR_RANK + 0.5) / (_NEAR_RANK + 0.5)) / growth
        contrast = float(np.sqrt(nearest / typical).mean())
        return cls(rows, columns, queries, k, min(dimension, columns), contrast, blur)


def tile_cost(columns: int) -> float:
    """Nanoseconds to screen one pair."""
    return 0.12 + columns / 170


def _blur(probes: Floats, sample: Floats, between_rows: Floats) -> float:
    """The share of squared distances between rows that are lost beside a typical query's least."""
    partial = np.einsum("ij,ij->i", sample, sample) - 2 * np.einsum("ij,kj->ik", probes, sample)
    least = np.sort(partial.min(axis=1) + np.einsum("ij,ij->i", probes, probes))
    lost = between_rows < _RESOLUTION * least[len(least) // 2]
    return max(0.0, float(lost.mean()) - _STRAY_SHARE)
