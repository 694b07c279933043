"""A first bound for wide data: its main principal axes, and the length of what they leave.

Projection onto orthonormal axes only shortens a difference, and so does replacing the remainder
by its length. The result is therefore another embedding, and much cheaper to screen.
"""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.kernels.product import roundings
from nearkin.metrics.embedding import Placed, narrowed, typical_frame
from nearkin.metrics.linear import LinearMap, lengths
from nearkin.search.placement import Placement
from nearkin.search.workload import Workload

_WIDTHS = (16, 32, 64, 128, 192, 256)
_FEWEST_QUERIES, _FEWEST_COLUMNS = 500, 96
# With this many pairs to search for each axis tried, the trial takes a tenth as long as the search.
_PAIRS_PER_AXIS = 1e6
_SAMPLE, _PROBES = 1536, 64


@dataclass(frozen=True)
class Reduction:
    origin: Floats
    scale: float
    axes: LinearMap  # its last column is 0, and leaves room for the remainder
    skew: float  # how far the axes are from orthonormal
    keeps_remainder: bool

    @classmethod
    def fit(cls, placement: Placement, workload: Workload) -> Reduction | None:
        """The cheapest reduction by a trial on a sample, or None if none would pay."""
        rows, columns, queries, k = placement.rows, placement.columns, workload.queries, workload.k
        widths = [w for w in _WIDTHS if w <= min(columns / 3, rows * queries / _PAIRS_PER_AXIS)]
        if max(widths, default=0) < 1.5 * workload.dimension:
            return None
        if queries < _FEWEST_QUERIES or rows < _SAMPLE or columns < _FEWEST_COLUMNS:
            return None
        sample = placement.sample(_SAMPLE)
        origin, scale = typical_frame(sample[:256])
        if not 1e-9 < scale < 1e9:
            return None
        centred, _ = narrowed(sample, origin, scale)
        axes = _principal_axes(centred[_PROBES:], widths[-1])
        shares = _surviving_shares(centred, axes, widths, k * len(sample) // rows + 1)
        # Nanoseconds for each pair: to screen it, to measure it, and a share of the projection.
        costs = [
            width / 400 + share * (30 + columns / 4) + columns * width / 44 / queries
            for width, share in zip(widths, shares, strict=True)
        ]
        best = int(np.argmin(costs))
        if costs[best] > 0.7 * columns / 300 or shares[best] > 0.012:
            return None
        return cls._onto(axes[:, : widths[best] - 1], centred, origin, scale)

    @classmethod
    def _onto(cls, axes: Array, centred: Array, origin: Array, scale: float) -> Reduction:
        # Turning the axes among themselves evens out their spreads, so that codes resolve them all.
        turn, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(axes.shape[1],) * 2))
        turned = (axes @ turn).astype(np.float32)
        gram = turned.T.astype(np.float64) @ turned
        skew = float(np.linalg.norm(gram - np.eye(len(gram))))
        # A small remainder is a difference of nearly equal squares: more error than use.
        kept = np.median(lengths(centred @ turned) / np.maximum(lengths(centred), 1e-30))
        return cls(
            origin, scale, LinearMap(np.pad(turned, [(0, 0), (0, 1)])), skew, bool(kept < 0.99)
        )

    def __call__(self, vectors: Array) -> Placed:
        centred, whole = narrowed(vectors, self.origin, self.scale)
        reduced = self.axes(centred)
        depth, width = self.axes.depth, self.axes.columns
        drift = 1.01 * ((roundings(depth) + 4) * 2.0**-24 * np.sqrt(width) + self.skew)
        # Squares under 1e-38 vanish in float32.
        errors: Floats = drift * whole + 1e-15
        if self.keeps_remainder:
            remainder = np.sqrt(np.maximum(whole**2 - lengths(reduced) ** 2, 0))
            # The two lengths are float32 sums as well.
            doubt = 2.1 * (drift + (depth + width + 8) * 2.0**-25) * whole**2 + 1e-30
            errors += doubt / np.maximum(remainder, np.sqrt(doubt))
            reduced[:, -1] = remainder
        return reduced / np.float32(self.scale), errors / self.scale


def _principal_axes(sample: Array, count: int) -> Array:
    """By one power step from some of the rows (after Halko, Martinsson and Tropp, 2011)."""
    # Outliers would otherwise claim the axes.
    sizes = lengths(sample)
    sample = (
        sample
        * (1 / np.maximum(sizes, max(2 * np.median(sizes), 1e-9))).astype(np.float32)[:, None]
    )
    basis, _ = np.linalg.qr(sample.T @ (sample @ sample[:count].T))
    projected = sample @ basis
    _, turn = np.linalg.eigh(projected.T @ projected)
    axes: Array = basis @ turn[:, ::-1]
    return axes


def _surviving_shares(centred: Array, axes: Array, widths: list[int], rank: int) -> list[float]:
    """For each width, the share of rows that it cannot rule out for a typical probe."""

    def squared_distances(points: Array) -> Array:
        squares = lengths(points) ** 2
        table: Array = (
            squares[:_PROBES, None] + squares[_PROBES:] - 2 * points[:_PROBES] @ points[_PROBES:].T
        )
        return table

    radii = np.sort(squared_distances(centred), axis=1)[:, min(rank, _PROBES) - 1, None]
    projected, whole = centred @ axes, lengths(centred)
    shares = []
    for width in widths:
        kept = projected[:, : width - 1]
        remainder = np.sqrt(np.maximum(whole**2 - lengths(kept) ** 2, 0))
        shares.append(float((squared_distances(np.c_[kept, remainder]) < radii).mean()))
    return shares
