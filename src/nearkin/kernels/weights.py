"""What each neighbour of one query weighs, before its class is looked at.

Rows fill places 1 to k in order of distance. An entry that stands for many rows takes a run of
places, and every weighting gives the sum over such a run in closed form: copies cost nothing.
Weights are right up to a common factor, which lets them be written so that none overflows.
"""

import math
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.kernels.compile import inline, kernel, subroutine

TIE_TOLERANCE = 1e-10  # distances or votes this close, relatively, are equal

TIES = ("share", "all", "first")
SHARE, ALL, FIRST = range(len(TIES))

# fmt: off
WEIGHTINGS = (
    "uniform", "distance", "inverse_square", "inverse_shifted", "complement", "dudani",
    "triangular", "epanechnikov", "biweight", "triweight", "cosine", "gaussian",
    "rank", "centroid", "optimal", "reverse",
)
(
    UNIFORM, DISTANCE, INVERSE_SQUARE, INVERSE_SHIFTED, COMPLEMENT, DUDANI,
    TRIANGULAR, EPANECHNIKOV, BIWEIGHT, TRIWEIGHT, COSINE, GAUSSIAN,
    RANK, CENTROID, OPTIMAL, REVERSE,
    GIVEN,  # a callable has already weighed the entries
) = range(len(WEIGHTINGS) + 1)
# fmt: on

_HARMONIC = np.concatenate(([0.0], np.cumsum(1 / np.arange(1, 256))))


class VoteRule(NamedTuple):
    k: int
    weighting: int
    ties: int
    tie_break: int
    columns: float  # m of `optimal`
    diagonal: float  # D of `complement`


class Seating(NamedTuple):
    """How one query's entries fill the places."""

    entries: int  # so many vote
    places: int  # k, extended under ties="all" and cut where the finite distances run out
    spare: int  # tied rows past the last place
    beyond: float  # the distance of the place after the last
    tied: bool  # whether any two of the entries are equally far


@inline
def seat(rule: VoteRule, distances: Floats, counts: Ints, levels: Floats) -> Seating:
    """Find the entries that vote. `levels` gets their distances, made equal where they tie.

    A tie is measured from its nearest member, so it does not depend on how long the list is.
    """
    entries, rows, level, edge, beyond, tied = 0, 0, 0.0, -math.inf, math.inf, False
    for entry in range(len(distances)):
        distance = distances[entry]
        if distance > edge:
            if rows >= rule.k or distance == math.inf:
                beyond = distance
                break
            level, edge = distance, distance * (1 + TIE_TOLERANCE)
        elif rows >= rule.k and rule.ties == FIRST:
            beyond = level
            break
        else:
            tied = True
        levels[entry] = level
        rows += counts[entry]
        entries += 1
    places = rows if rule.ties == ALL else min(rows, rule.k)
    return Seating(entries, places, rows - places, level if rows > places else beyond, tied)


@kernel
def count_places(
    rule: VoteRule, starts: Ints, distances: Floats, counts: Ints, levels: Floats, taken: Floats
) -> None:
    """How many places each entry takes, for a callable that must be shown them one by one."""
    for query in range(len(starts) - 1):
        first, stop = starts[query], starts[query + 1]
        seating = seat(rule, distances[first:stop], counts[first:stop], levels)
        _weigh_equally(seating, counts[first:stop], taken[first:stop])


@inline
def weigh(
    rule: VoteRule, seating: Seating, levels: Floats, counts: Ints, quantile: float, weights: Floats
) -> None:
    """Fill `weights` for the entries that vote. `quantile` is q of `gaussian`."""
    equal = rule.weighting == UNIFORM
    if rule.weighting == REVERSE:
        equal = _weigh_in_reverse(seating, levels, counts, weights) == 0
    elif not equal and rule.weighting != GIVEN:
        equal = _weigh_by_formula(rule, seating, levels, counts, quantile, weights) == 0
    if equal:
        _weigh_equally(seating, counts, weights)
    if seating.tied and rule.ties != FIRST:
        _split_among_ties(seating.entries, levels, counts, weights)


@inline
def _weigh_equally(seating: Seating, counts: Ints, weights: Floats) -> None:
    left = seating.places
    for entry in range(seating.entries):
        taken = min(counts[entry], left)
        weights[entry] = taken
        left -= taken


@inline
def _weigh_by_formula(
    rule: VoteRule, seating: Seating, levels: Floats, counts: Ints, quantile: float, weights: Floats
) -> float:
    places, nearest, farthest = seating.places, levels[0], levels[seating.entries - 1]
    # Where there is no further row, take it to lie where it would if the rows were evenly spaced.
    beyond = seating.beyond if seating.beyond < math.inf else farthest + farthest / places
    before, total = 0, 0.0
    for entry in range(seating.entries):
        after, distance = min(before + counts[entry], places), levels[entry]
        if rule.weighting < TRIANGULAR:
            weight = (after - before) * _by_distance(rule, distance, nearest, farthest)
        elif rule.weighting < RANK:
            ratio = distance / beyond if distance > 0 else 0.0
            weight = (after - before) * _by_ratio(rule.weighting, ratio, quantile)
        else:
            weight = max(0.0, _up_to(rule, after, places) - total)
        weights[entry] = weight
        total += weight
        before = after
    return total


@inline
def _by_distance(rule: VoteRule, distance: float, nearest: float, farthest: float) -> float:
    if rule.weighting == INVERSE_SHIFTED:
        return 1 / (1 + distance)
    if rule.weighting == COMPLEMENT:
        return (
            1 - distance / rule.diagonal if distance * (1 + TIE_TOLERANCE) < rule.diagonal else 0.0
        )
    if rule.weighting == DUDANI:
        return farthest - distance
    inverse = nearest / distance if distance > 0 else 1.0
    return inverse if rule.weighting == DISTANCE else inverse * inverse


@inline
def _by_ratio(weighting: int, ratio: float, quantile: float) -> float:
    if weighting == TRIANGULAR:
        return 1 - ratio
    if weighting == COSINE:
        return math.sin(math.pi / 2 * (1 - ratio))  # unlike the cosine, exactly 0 at the edge
    if weighting == GAUSSIAN:
        return math.exp(-quantile * ratio * quantile * ratio / 2)
    parabola = 1 - ratio * ratio
    if weighting == EPANECHNIKOV:
        return parabola
    return parabola * parabola * (1.0 if weighting == BIWEIGHT else parabola)


@subroutine
def _up_to(rule: VoteRule, place: int, places: int) -> float:
    """The summed weight of places 1 to `place`, where only the order counts."""
    if rule.weighting == RANK:
        return place * (places - (place - 1) / 2)
    if rule.weighting == CENTROID:
        return place * (1 + _harmonic(places) - _harmonic(place))
    return place * (1 + rule.columns / 2 * (1 - math.pow(place / places, 2 / rule.columns)))


@inline
def _harmonic(n: int) -> float:
    """1 + 1/2 + ... + 1/n. Past the table, the series is exact to the last digit."""
    if n < len(_HARMONIC):
        return _HARMONIC[n]  # type: ignore[no-any-return]
    step = 1 / n
    return math.log(n) + np.euler_gamma + step * (1 / 2 - step * (1 / 12 - step * step / 120))


@subroutine
def _weigh_in_reverse(seating: Seating, levels: Floats, counts: Ints, weights: Floats) -> float:
    """Pair the places, nearest first, with the distances, farthest first."""
    mirror, left, total = seating.entries - 1, seating.places, 0.0
    unused = counts[mirror] - seating.spare
    for entry in range(seating.entries):
        wanted, weight = min(counts[entry], left), 0.0
        left -= wanted
        while wanted > 0:
            while unused <= 0:
                mirror -= 1
                unused += counts[mirror]
            step = min(wanted, unused)
            weight += step * levels[mirror]
            wanted, unused = wanted - step, unused - step
        weights[entry] = weight
        total += weight
    return total


@inline
def _split_among_ties(entries: int, levels: Floats, counts: Ints, weights: Floats) -> None:
    start, rows, weight = 0, 0, 0.0
    for entry in range(entries):
        rows += counts[entry]
        weight += weights[entry]
        if entry + 1 == entries or levels[entry + 1] != levels[entry]:
            for member in range(start, entry + 1):
                weights[member] = weight / rows * counts[member]
            start, rows, weight = entry + 1, 0, 0.0


@subroutine
def gaussian_quantile(places: int) -> float:
    """The normal quantile at 1 - 1/(2(places + 1)), by Newton's method on the log of the tails."""
    quantile = math.sqrt(2 * math.log(places + 1))
    for _ in range(7):
        tails = math.erfc(quantile / math.sqrt(2))
        slope = math.sqrt(2 / math.pi) * math.exp(-quantile * quantile / 2) / tails
        quantile += math.log(tails * (places + 1)) / slope
    return quantile
