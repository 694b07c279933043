"""Embeddings: coordinates in which a plain norm bounds a metric from below.

For all rows a and b, with `reach` from the metric's ruler,

    norm(place(a) - place(b)) <= reach(distance(a, b)) + error(a) + error(b),

up to a relative rounding error that the indexes allow for. The errors cover what is lost in
computing the coordinates. This is all that the kd-tree and the screen know of a metric.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Floats, Ints, frozen
from nearkin.kernels.cells import LARGEST_COORDINATE, narrow_rows
from nearkin.kernels.directions import directions
from nearkin.kernels.formulas import Formula
from nearkin.metrics.linear import LinearMap, lengths
from nearkin.metrics.points import Parts, Points, take
from nearkin.threads import run_all, spans

EPSILON = float(np.finfo(np.float64).eps)
GOLDEN_SHARE = 0.6180339887498949  # steps of it around a circle fill it most evenly
_CHUNK_VALUES = 1 << 17

type Placed = tuple[Array, Floats]
type Lift = Callable[[Array], Placed]


@dataclass(frozen=True)
class Embedding:
    norm: Formula
    lift: Lift | None = None  # None takes the rows as they are
    is_the_metric: bool = False  # the norm is the distance itself

    def place(self, points: Points, n_jobs: int | None = 1) -> Placed:
        """Coordinates (rows, dimensions) and errors (rows,)."""
        vectors = _vectors_of(points)
        if self.lift is None:
            return frozen(vectors), np.zeros(len(vectors))
        return _lift_in_chunks(self.lift, vectors, n_jobs)

    def placer(self, points: Points, coordinates: Floats, errors: Floats) -> Callable[[], None]:
        """A function that writes where the points lie at the time that it is called."""
        if self.lift is None:
            errors.fill(0)
            return functools.partial(coordinates.__setitem__, slice(None), _vectors_of(points))

        def place() -> None:
            coordinates[:], errors[:] = self.place(points)

        return place

    def followed_by(self, second: Lift) -> Embedding:
        """This embedding, then a lift that lengthens no distance."""
        first = self.lift

        def both(vectors: Array) -> Placed:
            assert first is not None
            midway, errors = first(vectors)
            coordinates, more_errors = second(midway)
            return coordinates, errors + more_errors

        return Embedding(self.norm, second if first is None else both)

    def place_first(self, points: Points) -> Array:
        """One row's coordinates, which show how many there are and of what type."""
        first: Array = self.place(take(points, slice(0, 1)))[0][0]
        return first


def _vectors_of(points: Points) -> Array:
    vectors = points.blocks[0] if isinstance(points, Parts) else points
    assert isinstance(vectors, np.ndarray)
    return vectors


def _lift_in_chunks(lift: Lift, vectors: Array, n_jobs: int | None) -> Placed:
    """Apply a lift to pieces that stay in the cache."""
    first, *others = spans(len(vectors), max(48, _CHUNK_VALUES // vectors.shape[1]))
    head, head_errors = lift(vectors[first])
    if not others:
        return frozen(head), head_errors
    coordinates = np.empty((len(vectors), head.shape[1]), head.dtype)
    errors = np.empty(len(vectors))
    coordinates[first], errors[first] = head, head_errors

    def fill(rows: slice) -> None:
        coordinates[rows], errors[rows] = lift(vectors[rows])

    run_all(fill, others, n_jobs)
    return frozen(coordinates), errors


@dataclass(frozen=True)
class Stretch:
    """Each column times a factor, measured from an origin near the rows."""

    origin: Floats
    factors: Floats

    def __call__(self, vectors: Array) -> Placed:
        placed = (vectors - self.origin) * self.factors
        return placed, 4 * EPSILON * np.abs(placed).sum(axis=1)


@dataclass(frozen=True)
class Direction:
    """Rows as unit vectors, after taking out each row's mean if `centred`."""

    origin: Floats
    centred: bool

    def __call__(self, vectors: Array) -> Placed:
        placed = np.empty(vectors.shape, np.float32), np.empty(len(vectors))
        directions(frozen(vectors), self.centred, self.origin, *placed)
        return placed


@dataclass(frozen=True)
class Whitening:
    """A root of a quadratic form, applied after `stretch` has brought its diagonal to 1."""

    stretch: Stretch
    root: Floats
    deficit: float  # how far below 0 rounding has put an eigenvalue of the form

    def __call__(self, vectors: Array) -> Placed:
        stretched, _ = self.stretch(vectors)
        # The form itself is computed to within about columns**2 * EPSILON * |gap|**2.
        slack = 4 * vectors.shape[1] * np.sqrt(EPSILON) + np.sqrt(self.deficit)
        return LinearMap(self.root)(stretched), slack * lengths(stretched)


def onto_sphere(vectors: Array) -> Placed:
    """(latitude, longitude) as points on the unit sphere."""
    latitude, longitude = vectors.astype(np.float64).T
    ring = np.cos(latitude)
    placed = np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], 1)
    return placed, 64 * EPSILON * (1 + np.abs(longitude))


def scattered(rows: int, size: int) -> Ints:
    """Up to `size` row numbers from all over a table, in mixed order and the same every time."""
    golden_turns = np.arange(min(size, rows)) * GOLDEN_SHARE
    golden_turns -= np.floor(golden_turns)
    return np.argsort(golden_turns) if size >= rows else (golden_turns * rows).astype(np.int64)


def sample_rows(vectors: Array, size: int) -> Array:
    return vectors.take(scattered(len(vectors), size), axis=0)


def middle(vectors: Array) -> Floats:
    """A point among the rows, whatever outliers they have."""
    sample = sample_rows(vectors, 31)
    sample.sort(axis=0)
    median: Floats = sample[len(sample) // 2].astype(np.float64)
    median[~np.isfinite(median)] = 0
    return median


def typical_frame(vectors: Array) -> tuple[Floats, float]:
    """An origin among the rows, and a power of two that brings most of them within 1 of it."""
    origin = middle(vectors)
    spreads = np.sort(np.abs(vectors[:64] - origin).max(axis=1))
    spread = spreads[len(spreads) * 3 // 4] or spreads[-1] or 1
    return origin, 2.0 ** -max(math.frexp(spread)[1], -1000)


def framed(vectors: Array, origin: Array, scale: float) -> Array:
    """(vectors - origin) * scale, clamped so that float32 can square it."""
    with np.errstate(over="ignore"):
        moved: Array = vectors - origin
        moved *= scale
    return moved.clip(-LARGEST_COORDINATE, LARGEST_COORDINATE, out=moved)


def narrowed(vectors: Array, origin: Floats, scale: float) -> tuple[Array, Floats]:
    """`framed` as float32, and the lengths there, which are float32 sums."""
    centred, sizes = np.empty(vectors.shape, np.float32), np.empty(len(vectors))
    narrow_rows(origin, scale, frozen(vectors), centred, sizes)
    return centred, sizes
