"""Scalings of number columns. Each works cell by cell, so a row is the same in any batch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.features.summary import Summary, or_one
from nearkin.threads import run_all

_MOST_KNOTS = 1000


@dataclass(frozen=True, eq=False)
class Affine:
    """(x - centre) * factor."""

    centre: Floats
    factor: Floats

    def __call__(self, numbers: Array) -> Floats:
        with np.errstate(over="ignore"):  # the metric refuses infinity, and says why
            scaled: Floats = numbers - self.centre
            scaled *= self.factor
        return scaled

    def typical(self, summary: Summary) -> tuple[Floats, Floats]:
        """The middle of each column before scaling, and its spread afterwards."""
        return summary.mean, or_one(summary.deviation) * self.factor


@dataclass(frozen=True, eq=False)
class Ranks:
    """A value's share of the way through the training values, from 0 to 1."""

    knots: Floats  # (columns, evenly spaced quantiles)

    def __call__(self, numbers: Array) -> Floats:
        pairs = zip(numbers.T, self._curves, strict=True)
        ranks = np.stack([np.interp(column, *curve) for column, curve in pairs], axis=1)
        return np.where(np.isfinite(numbers), ranks, numbers)

    def typical(self, summary: Summary) -> tuple[Floats, Floats]:
        return np.median(self.knots, axis=1), np.full(len(self.knots), 12**-0.5)

    @cached_property
    def _curves(self) -> list[tuple[Floats, Floats]]:
        """Equal values share the middle of the ranks that they cover."""
        steps = max(1, self.knots.shape[1] - 1)
        runs = (np.unique(knots, return_index=True, return_counts=True) for knots in self.knots)
        return [(values, (first + (counts - 1) / 2) / steps) for values, first, counts in runs]


def fit_scaling(
    scale: str | Floats, summary: Summary, sample: Array, ignores_shifts: bool, n_jobs: int | None
) -> Affine | Ranks:
    """A named scaling or given divisors. Only `robust` and `quantile` read the sample of rows."""
    if not isinstance(scale, str) or scale in ("standard", "minmax"):
        scaling = affine_scaling(scale, summary, ignores_shifts)
    elif scale == "robust":
        first, median, third = _quantiles(sample, np.array([0.25, 0.5, 0.75]), n_jobs).T
        scaling = Affine(median, 1 / or_one(robust_spread(first, third, summary)))
    else:
        return Ranks(_quantiles(sample, np.linspace(0, 1, min(len(sample), _MOST_KNOTS)), n_jobs))
    return _exact_on_whole_numbers(scaling, summary) if ignores_shifts else scaling


def affine_scaling(scale: str | Floats, summary: Summary, ignores_shifts: bool = False) -> Affine:
    """`standard`, `minmax` or given divisors."""
    low = np.nan_to_num(summary.low)
    if not isinstance(scale, str):
        # Where the metric cannot tell, an offset goes first, since it would cost precision.
        return Affine(low * ignores_shifts, 1 / scale)
    if scale == "standard":
        return Affine(summary.mean, 1 / or_one(summary.deviation))
    return Affine(low, 1 / or_one(summary.high - summary.low))


def robust_spread(first: Floats, third: Floats, summary: Summary) -> Floats:
    """The distance between the quartiles, or the deviation where one value fills it."""
    return np.where(third > first, third - first, summary.deviation)


def _quantiles(numbers: Array, shares: Floats, n_jobs: int | None) -> Floats:
    def of_column(column: int) -> Floats:
        values = np.sort(numbers[:, column])  # blanks sort last
        values = values[: np.searchsorted(values, np.nan)]
        if not len(values):
            return np.zeros(len(shares))
        quantiles: Floats = np.interp(shares * (len(values) - 1), np.arange(len(values)), values)
        return quantiles

    found = run_all(of_column, range(numbers.shape[1]), n_jobs if len(numbers) > 10_000 else 1)
    return np.reshape(found, (-1, len(shares)))


def _exact_on_whole_numbers(scaling: Affine, summary: Summary) -> Affine:
    """Keep equal steps equal in columns of whole numbers with a wide range, such as Unix times.

    There, rounding the product would move a step of 1 by more than the tolerance for ties. So the
    factor gives up as many of its 53 bits as the range takes, and the product is exact.
    """
    range_bits = np.frexp(np.nan_to_num(summary.high - summary.low))[1]
    wide = summary.whole & (range_bits > 16) & (range_bits <= 32)
    if not wide.any():
        return scaling
    kept = 53 - np.minimum(range_bits, 32)
    fraction, exponent = np.frexp(scaling.factor)
    factor = np.ldexp(np.rint(np.ldexp(fraction, kept)), exponent - kept)
    centre = np.where(wide, np.rint(scaling.centre), scaling.centre)
    return Affine(centre, np.where(wide, factor, scaling.factor))
