"""A coarse partition of the rows by k-means, which lets the screen pass over whole cells."""

import itertools
import math
import threading

import numpy as np

from nearkin.arrays import Array, Floats, Ints, frozen
from nearkin.kernels import formulas
from nearkin.kernels.cells import BLOCK_ROWS, Centres, Located, locate
from nearkin.metrics.embedding import GOLDEN_SHARE, Placed, framed, typical_frame
from nearkin.metrics.linear import LinearMap
from nearkin.metrics.vectors import FormulaMetric
from nearkin.search.copies import sort_into_groups
from nearkin.search.placement import Placement

_SAMPLE_PER_CELL, _ROUNDS = 12, 2
NO_MARGINS = np.empty((0, 0), np.float32)
_DUAL_NORMS: dict[type[formulas.Formula], formulas.Formula] = {
    formulas.Euclidean: formulas.Euclidean(),
    formulas.Manhattan: formulas.Chebyshev(),
    formulas.Chebyshev: formulas.Manhattan(),
}


class Partition:
    """Centres, and the means to find the one nearest to a point."""

    def __init__(self, origin: Floats, scale: float, centres: Array) -> None:
        self.points = centres.astype(np.float32)
        strips = LinearMap(-2 * self.points.T).strips
        self.count, self.padded = len(centres), strips.shape[0] * strips.shape[2]
        sizes = np.zeros((2, self.padded), np.float32)
        squares = np.square(self.points, dtype=np.float64).sum(axis=1)
        sizes[0] = np.inf
        sizes[:, : self.count] = squares, np.sqrt(squares)
        self.centres = Centres(origin, scale, strips, sizes)

    @classmethod
    def fit(cls, placement: Placement, cells: int) -> Partition:
        """A few rounds of Lloyd's algorithm on a sample. Poor centres cost time, never a row."""
        sample = placement.sample(max(15, _SAMPLE_PER_CELL * cells))
        origin, scale = typical_frame(sample)
        in_frame = framed(sample, origin, scale)
        partition = cls(origin, scale, in_frame[:cells])
        for _ in range(_ROUNDS if cells > 1 else 0):
            homes = partition.homes((frozen(sample), np.zeros(len(sample))))
            starts, order = sort_into_groups(homes, partition.count)
            sizes = np.diff(starts)
            sums = np.add.reduceat(in_frame[order], starts[:-1][sizes > 0])
            partition = cls(origin, scale, sums / sizes[sizes > 0, None])
        return partition

    def room_to_locate(self, points: int) -> Located:
        return Located(
            np.empty((points, self.points.shape[1]), np.float32),
            np.empty((points, self.padded), np.float32),
            np.empty(points, np.float32),
        )

    def homes(self, placed: Placed, margins: Array = NO_MARGINS) -> Array:
        homes = np.empty(len(placed[0]), np.int32)
        locate(self.centres, placed, self.room_to_locate(BLOCK_ROWS), homes, margins)
        return homes

    def divide(self, placement: Placement, shuffled: bool) -> tuple[Ints, Array, Array]:
        """Where each cell starts, the rows cell by cell, and the walls between the cells."""
        if self.count == 1:
            no_walls = np.zeros((1, 2, self.padded), np.float32)
            order = (
                _mixed(placement.rows) if shuffled else np.arange(placement.rows, dtype=np.int32)
            )
            return np.array([0, placement.rows]), order, no_walls
        homes = np.empty(placement.rows, np.int32)
        margins = np.full((self.count, self.padded), np.inf, np.float32)
        lock = threading.Lock()

        def work(rows: slice) -> None:
            own = margins.copy()
            homes[rows] = self.homes(placement[rows], own)
            with lock:
                np.minimum(margins, own, out=margins)

        placement.run(work, len(homes), 1, locating_cost(placement.columns, self.count))
        walls = self._walls(margins, placement.embedding.norm)
        if not shuffled:
            return *sort_into_groups(homes, self.count, np.int32), walls
        mixed = _mixed(placement.rows)
        starts, order = sort_into_groups(homes[mixed], self.count, np.int32)
        return starts, mixed[order], walls

    def _walls(self, margins: Array, norm: formulas.Formula) -> Array:
        """What `separations` needs. A linear function changes at the dual norm of its gradient."""
        dual = FormulaMetric("dual", self.points, _DUAL_NORMS[type(norm)])
        home, cell = np.indices((self.count, self.count)).reshape(2, -1)
        rates = 2.001 * dual.between(self.points, self.points, (home, cell)).reshape(self.count, -1)
        walls = np.zeros((self.count, 2, self.padded), np.float32)
        walls[:, 0, : self.count] = margins[:, : self.count].T
        walls[:, 1, : self.count] = np.divide(1, rates, np.zeros_like(rates), where=rates > 1e-15)
        return walls


def _mixed(rows: int) -> Array:
    """Every row number once, in steps of about the golden share of the table."""
    stride = next(
        s for s in itertools.count(1 + int(rows * GOLDEN_SHARE)) if math.gcd(s, rows) == 1
    )
    numbers = np.arange(rows)
    numbers *= stride
    return np.remainder(numbers, rows, out=numbers).astype(np.int32)


def locating_cost(columns: int, cells: int) -> float:
    """Nanoseconds to find one point's home."""
    return 30 + 0.25 * columns + max(cells, 16) * (0.35 + columns / 44)
