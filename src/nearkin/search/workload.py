"""What the planner knows of a job: its sizes, and from a sample, how the rows are spread."""

import math
from dataclasses import dataclass, replace

import numpy as np

from nearkin.arrays import Floats
from nearkin.kernels.codings import DotCoding
from nearkin.metrics import Points, count, take
from nearkin.metrics.embedding import Embedding, framed, scattered, typical_frame
from nearkin.metrics.linear import lengths, project

_SAMPLE, _PROBES = 400, 16
_NEAR_RANK, _FAR_RANK = 2, 10
# Nanoseconds of tiles, and more for each column, under which no look at the rows and no finer
# preparation would pay.
_LARGE_JOB, _LOOK_PER_COLUMN = 1.5e6, 8_000
# Noise in more columns than this is all blur, which is then the safe guess without a look.
_BLURRY_COLUMNS = 2_000
# Narrow rows are looked at for blur alone, and only where any index takes far longer to build.
_MANY_ROWS = 200_000
# With so many queries on so few columns, the choice of index matters even in a small job.
_MANY_QUERIES, _TREE_COLUMNS = 800, 12
_STRAY_SHARE = 0.02  # a sample shows some blur by mere chance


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
    itemsize: int = 8  # of a coordinate
    # The least contrast at any row tried. A small, distant clump shows here, and needs a cell.
    sharpest_contrast: float = 0.0

    @property
    def size(self) -> int:
        """The bytes of all coordinates."""
        return self.rows * self.columns * self.itemsize

    @property
    def is_large(self) -> bool:
        tiles = self.rows * self.queries * tile_cost(self.columns)
        return tiles > _LARGE_JOB + _LOOK_PER_COLUMN * self.columns

    @classmethod
    def of(
        cls, points: Points, embedding: Embedding, queries: int, k: int, asked: Points | None = None
    ) -> Workload:
        """`asked` holds some of the queries. Without it they are taken to be like the rows."""
        first = embedding.place_first(points)
        rows, columns = count(points), len(first)
        is_narrow = columns < 4
        fewest_rows = _MANY_ROWS if is_narrow else _SAMPLE
        blur = float(columns > _BLURRY_COLUMNS)
        unseen = cls(rows, columns, queries, k, columns, 0.0, blur, first.itemsize)
        may_want_a_tree = queries >= _MANY_QUERIES and columns <= _TREE_COLUMNS
        if rows < fewest_rows or not (unseen.is_large or may_want_a_tree):
            return unseen
        placed, _ = embedding.place(take(points, scattered(rows, _SAMPLE)))
        frame = typical_frame(placed)
        sample = framed(placed, *frame)
        blur = 0.0
        if asked is not None and count(asked):
            probes, _ = embedding.place(take(asked, scattered(count(asked), _PROBES)))
            blur = _blur(framed(probes, *frame), sample)
        if is_narrow:
            return replace(unseen, blur=blur)
        ranked = np.sort(_squared_distances(sample[:_PROBES], sample[_PROBES:]), axis=1)
        nearest, near, far, typical = np.maximum(
            ranked[:, [0, _NEAR_RANK, _FAR_RANK, _SAMPLE // 2]], 1e-30
        ).T
        # In D dimensions the rows within r grow as r ** D.
        # By the median, since a probe in a clump that the sample hardly sees is far off.
        growth = max(float(np.sort(np.log(far / near))[_PROBES // 2]) / 2, 1e-3)
        dimension = math.log((_FAR_RANK + 0.5) / (_NEAR_RANK + 0.5)) / growth
        contrasts = np.sqrt(nearest / typical)
        return replace(
            unseen,
            dimension=min(dimension, columns),
            contrast=float(contrasts.mean()),
            sharpest_contrast=float(contrasts.min()),
            blur=blur,
        )


def tile_cost(columns: int) -> float:
    """Nanoseconds to screen one pair."""
    return 0.15 + columns / 140


def _blur(probes: Floats, sample: Floats) -> float:
    """The share of the rows that a typical query finds about as near as the nearest."""
    squares = _squared_distances(probes, sample)
    resolution = 2 * DotCoding().typical_error  # the share by which squared distances must differ
    alike = squares < (1 + resolution) * squares.min(axis=1, keepdims=True)
    return max(0.0, float(np.sort(alike.mean(axis=1))[len(probes) // 2]) - _STRAY_SHARE)


def _squared_distances(probes: Floats, sample: Floats) -> Floats:
    """Not by BLAS, whose threads would spin on beside the search's own."""
    products = project(sample, probes.T, n_jobs=1).T
    squares: Floats = lengths(probes)[:, None] ** 2 + lengths(sample) ** 2 - 2 * products
    return squares
