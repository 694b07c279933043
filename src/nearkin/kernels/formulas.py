"""The distances between vectors, each written once as totals over columns.

The methods run at compile time, on `Lanes`. A formula gives a key, which is a cheap stand-in
that grows with the distance (the sum of squares, for Euclid), and converts both ways.
"""

import dataclasses
import math
from typing import Any, NamedTuple

from nearkin.kernels.columns import Columns
from nearkin.kernels.lanes import F64, Lanes, Variable, maximum, minimum
from nearkin.kernels.powers import power

# Outside this range a sum of powers may have lost its terms to underflow or overflow.
SMALLEST_SAFE_KEY, LARGEST_SAFE_KEY = 1e-280, 1e300


class Formula(NamedTuple):
    """The base of all formulas."""

    weights: Any = None  # one for each column, or None
    parameter: Any = 0.0

    def key(self, columns: Columns) -> Lanes:
        raise NotImplementedError

    def from_key(self, key: Lanes) -> Lanes:
        return key

    def to_key(self, distance: Lanes) -> Lanes:
        return distance

    def key_limit(self, distance: Lanes) -> Lanes:
        """The largest key of a row within `distance`, in whatever order its terms are added."""
        return self.to_key(distance * (1 + 1e-9)) * (1 + 1e-9) + SMALLEST_SAFE_KEY

    def distance(self, columns: Columns) -> Lanes:
        return self.from_key(self.key(columns))

    def reach(self, radius: Lanes, columns: Lanes) -> Lanes:
        """How far apart two rows within `radius` can lie in the metric's embedding."""
        return radius


class Manhattan(Formula):
    def key(self, columns: Columns) -> Lanes:
        return columns.total(lambda a, b: abs(a - b))


class Chebyshev(Formula):
    def key(self, columns: Columns) -> Lanes:
        return columns.total(lambda a, b: abs(a - b), maximum)


class Minkowski(Formula):
    """(sum of |a - b| ** p) ** (1 / p), with p as the parameter."""

    def to_key(self, distance: Lanes) -> Lanes:
        return power(distance, self.parameter)

    def from_key(self, key: Lanes) -> Lanes:
        return key.apply("pow", 1 / self.parameter)

    def key(self, columns: Columns) -> Lanes:
        guarded = dataclasses.replace(columns, weigh=_times_weight)
        return guarded.total(lambda a, b: self.to_key(abs(a - b)))

    def distance(self, columns: Columns) -> Lanes:
        key = self.key(columns)
        distance = Variable(self.from_key(key))
        with columns.code.when((key < SMALLEST_SAFE_KEY) | (key > LARGEST_SAFE_KEY), likely=False):
            largest = Chebyshev().key(dataclasses.replace(columns, weigh=_if_weighted))
            with columns.code.when(largest > 0):
                plain = dataclasses.replace(columns, striped=False, weigh=_times_weight)
                scaled = plain.total(lambda a, b: self.to_key(abs(a - b) / largest))
                distance.set(largest * self.from_key(scaled))
        return distance.get()


class WholeMinkowski(Minkowski):
    """For a whole p, repeated squaring is many times faster than `pow`."""

    def to_key(self, distance: Lanes) -> Lanes:
        code = distance.code
        product, square = Variable(code.constant(F64, 1, distance.width)), Variable(distance)
        left = Variable(self.parameter)
        with code.repeat(lambda: left.get() > 0):
            with code.when((left.get() & 1) > 0):
                product.set(product.get() * square.get())
            square.set(square.get() * square.get())
            left.set(left.get() >> 1)
        return product.get()

    def from_key(self, key: Lanes) -> Lanes:
        return key.apply("pow", 1 / self.parameter.to(F64))


class Euclidean(Minkowski):
    def to_key(self, distance: Lanes) -> Lanes:
        return _square(distance)

    def from_key(self, key: Lanes) -> Lanes:
        return key.apply("sqrt")

    def key(self, columns: Columns) -> Lanes:
        return columns.total(lambda a, b: _square(a - b))


class SquaredEuclidean(Formula):
    def key(self, columns: Columns) -> Lanes:
        return Euclidean().key(columns)

    def reach(self, radius: Lanes, columns: Lanes) -> Lanes:
        return _root(radius + SMALLEST_SAFE_KEY)


class RadialBasis(Formula):
    """sqrt(2 - 2 exp(-gamma d^2)), with gamma as the parameter."""

    def key(self, columns: Columns) -> Lanes:
        exponent = -1 * self.parameter * Euclidean().key(columns)
        return _root(-2 * columns.code.call("expm1", F64, exponent))

    def reach(self, radius: Lanes, columns: Lanes) -> Lanes:
        # The distance levels off at sqrt(2), where the reach becomes infinite.
        share = minimum(_square(radius) * (0.5 + 1e-14) + SMALLEST_SAFE_KEY, 1)
        return _root(-1 * radius.code.call("log1p", F64, -1 * share) / self.parameter)


class Cosine(Formula):
    def key(self, columns: Columns) -> Lanes:
        ab, aa, bb = columns.totals(lambda a, b: (a * b, a * a, b * b), size=3)
        # sqrt(aa * aa) is exactly aa, so a row is at 0 from its copy.
        return minimum(maximum(1 - ab / _root(aa * bb), 0), 2)

    def reach(self, radius: Lanes, columns: Lanes) -> Lanes:
        """The chord between unit vectors, widened by the rounding error of the formula."""
        return _root(2 * (radius + (columns + 8) * 2.0**-51))


class Correlation(Cosine):
    def key(self, columns: Columns) -> Lanes:
        sum_a, sum_b = columns.totals(lambda a, b: (a, b), size=2)
        mean_a, mean_b = sum_a / columns.count, sum_b / columns.count
        centred = dataclasses.replace(
            columns,
            read_query=lambda *place: columns.read_query(*place) - mean_a,
            read_row=lambda *place: columns.read_row(*place) - mean_b,
        )
        return super().key(centred)


class Canberra(Formula):
    def key(self, columns: Columns) -> Lanes:
        return columns.total(lambda a, b: _ratio(abs(a - b), abs(a) + abs(b)))


class BrayCurtis(Formula):
    def key(self, columns: Columns) -> Lanes:
        return _ratio(*columns.totals(lambda a, b: (abs(a - b), abs(a + b)), size=2))


class NanEuclidean(Formula):
    """Euclid over the columns that both rows have, scaled up to all columns."""

    def key(self, columns: Columns) -> Lanes:
        def terms(a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
            square = _square(a - b)
            present = square.equals(square)
            return present.choose(square, 0), present.choose(1, 0)

        squares, shared = columns.totals(terms, size=2)
        return (shared > 0).choose(squares * columns.count / shared, math.inf)

    def from_key(self, key: Lanes) -> Lanes:
        return _root(key)

    def to_key(self, distance: Lanes) -> Lanes:
        return _square(distance)


class Hamming(Formula):
    """The share of the columns that differ. The parameter is their total weight."""

    def key(self, columns: Columns) -> Lanes:
        total_weight: Lanes = self.parameter
        return columns.total(lambda a, b: a.equals(b).choose(0, 1)) / total_weight

    def compare(self, both: Lanes, only_a: Lanes, only_b: Lanes, columns: Lanes) -> Lanes:
        """The same for unweighted rows of 0 and 1, from the counts that `Jaccard` uses."""
        return (only_a + only_b) / columns


class Jaccard(Formula):
    """Rows as sets of their non-zero columns. The other set distances differ only in `compare`."""

    def key(self, columns: Columns) -> Lanes:
        def terms(a: Lanes, b: Lanes) -> list[Lanes]:
            in_a, in_b = ~a.equals(0), ~b.equals(0)
            return [mask.choose(1, 0) for mask in (in_a & in_b, in_a, in_b)]

        both, size_a, size_b = columns.totals(terms, size=3)
        return self.compare(both, size_a - both, size_b - both, columns.count)

    def compare(self, both: Lanes, only_a: Lanes, only_b: Lanes, columns: Lanes) -> Lanes:
        return _ratio(only_a + only_b, both + only_a + only_b)


class Dice(Jaccard):
    def compare(self, both: Lanes, only_a: Lanes, only_b: Lanes, columns: Lanes) -> Lanes:
        return _ratio(only_a + only_b, 2 * both + only_a + only_b)


class RogersTanimoto(Jaccard):
    def compare(self, both: Lanes, only_a: Lanes, only_b: Lanes, columns: Lanes) -> Lanes:
        return _ratio(2 * (only_a + only_b), columns + only_a + only_b)


class RussellRao(Jaccard):
    def compare(self, both: Lanes, only_a: Lanes, only_b: Lanes, columns: Lanes) -> Lanes:
        return _ratio(columns - both, columns)


class SokalSneath(Jaccard):
    def compare(self, both: Lanes, only_a: Lanes, only_b: Lanes, columns: Lanes) -> Lanes:
        return _ratio(2 * (only_a + only_b), both + 2 * (only_a + only_b))


class Yule(Jaccard):
    def compare(self, both: Lanes, only_a: Lanes, only_b: Lanes, columns: Lanes) -> Lanes:
        neither = columns - both - only_a - only_b
        return _ratio(2 * only_a * only_b, both * neither + only_a * only_b)


def _if_weighted(term: Lanes, weight: Lanes) -> Lanes:
    return (weight > 0).choose(term, 0)


def _times_weight(term: Lanes, weight: Lanes) -> Lanes:
    """A power may overflow, and infinity times a weight of 0 would be NaN."""
    return _if_weighted(term * weight, weight)


def _square(value: Lanes) -> Lanes:
    return value * value


def _root(value: Lanes) -> Lanes:
    return value.apply("sqrt")


def _ratio(part: Lanes, whole: Lanes) -> Lanes:
    """part / whole, with 0 / 0 taken as 0."""
    return part.equals(0).choose(0, part / whole)
