"""The vote: from each query's neighbours to its class. Nothing else in the package counts votes.

The work for a query follows its neighbours, not the number of classes: only the classes of its
entries are compared and cleared again. Costs and blending bring in every class.
An empty array stands for an input that is not given or an output that is not wanted.
"""

import math

from nearkin.arrays import Floats, Ints
from nearkin.kernels.compile import inline, kernel
from nearkin.kernels.weights import (
    GAUSSIAN,
    TIE_TOLERANCE,
    VoteRule,
    gaussian_quantile,
    seat,
    weigh,
)

# What settled a vote. The first three are also the values of `tie_break`.
SETTLERS = ("lowest", "shrink", "nearest", "size", None)
LOWEST, SHRINK, NEAREST, SIZE, NO_TIE = range(len(SETTLERS))

# The rows of `details`.
DETAILS = CONFIDENCE, TRUE_SHARE, SQUARES, TOTAL, SETTLER = range(5)

# What stands in `winners` for a query that cannot be answered.
NO_NEIGHBOR, NO_WEIGHT = -1, -2

_ANY_VOTE = math.ulp(0.0)


@kernel
def count_votes(
    rule: VoteRule,
    neighbors: tuple[Ints, Floats, Ints, Ints],
    voters: tuple[Ints, Floats, Floats, Ints, Floats],
    given: tuple[Ints, Ints, Floats, float],
    scratch: tuple[Floats, Floats, Ints],
    weights: Floats,
    winners: Ints,
    shares: Floats,
    details: Floats,
) -> int:
    """Vote for every query. Returns the first that cannot be answered, or -1.

    voters: each row's class and weight; each class's weight and size; cost[true, predicted].
    given: for each query its true class, the class of the row left out for it, and shares to
        blend in; then the part that those get.
    scratch: (entries,); zeros (3, classes); (entries + classes,).
    """
    starts, distances, rows, counts = neighbors
    labels, row_weights, class_weights, sizes, cost = voters
    truth, left_out, blend, blend_part = given
    levels, by_class, listed = scratch
    votes, partial = by_class[0], by_class[1]
    merits = by_class[2] if len(cost) else votes
    quantile, quantile_places = 0.0, 0
    for query in range(len(winners)):
        seating = seat(rule, distances, counts, starts[query], starts[query + 1], levels)
        if seating.places == 0:
            winners[query] = NO_NEIGHBOR
            return query
        if rule.weighting == GAUSSIAN and seating.places != quantile_places:
            quantile, quantile_places = gaussian_quantile(seating.places), seating.places
        weigh(rule, seating, levels, counts, quantile, weights)

        # A loop of its own, so that the far-flung labels are all fetched at once.
        first, end = seating.first, seating.end
        for entry in range(first, end):
            listed[entry] = labels[rows[entry]]
        total = 0.0
        for entry in range(first, end):
            if len(row_weights):
                weights[entry] *= row_weights[rows[entry]]
            if len(class_weights):
                weights[entry] *= class_weights[listed[entry]]
            votes[listed[entry]] += weights[entry]
            total += weights[entry]
        if not 0 < total < math.inf:
            winners[query] = NO_WEIGHT
            return query

        running = listed[first:end]
        if len(blend) or len(cost):
            running = listed[len(rows) :]
            _judge_every_class(query, total, blend, blend_part, cost, running, votes, merits)
        winner, bar, settler = _lead(merits, running)
        if settler != NO_TIE and rule.tie_break != LOWEST:
            own = left_out[query] if len(left_out) else -1
            ballots = (listed[first:end], levels[first:end], weights[first:end])
            winner, settler = _break_tie(
                rule.tie_break, ballots, running, merits, bar, sizes, own, partial
            )
        winners[query] = winner

        if details.size:
            known = len(truth) > 0 and truth[query] >= 0
            details[TRUE_SHARE, query] = votes[truth[query]] / total if known else 0.0
            details[CONFIDENCE, query] = votes[winner] / total
            details[TOTAL, query], details[SETTLER, query] = total, settler
            level = math.inf if len(cost) else bar
            details[SQUARES, query] = _share_out(
                query, votes, running, winner, level, total, shares
            )
        else:
            for label in running:
                votes[label] = 0.0
    return -1


@inline
def _judge_every_class(
    query: int,
    total: float,
    blend: Floats,
    blend_part: float,
    cost: Floats,
    running: Ints,
    votes: Floats,
    merits: Floats,
) -> None:
    """Blend the votes. Under costs, a class's merit is minus the expected cost of predicting it."""
    for label in range(len(votes)):
        running[label] = label
        if len(blend):
            votes[label] += blend_part * (total * blend[query, label] - votes[label])
        if len(cost):
            merits[label] = 0.0
    for true in range(len(cost)):
        if votes[true] > 0:
            for label in range(len(votes)):
                merits[label] -= votes[true] * cost[true, label]


@inline
def _lead(merits: Floats, running: Ints) -> tuple[int, float, int]:
    """The first of the leading classes, the merit that it takes to lead, and whether others do."""
    top = -math.inf
    for label in running:
        top = max(top, merits[label])
    bar = top - TIE_TOLERANCE * abs(top)
    first, last = len(merits) - 1, 0
    for label in running:
        # Arithmetic, because a branch here would be mispredicted half the time.
        trails = (merits[label] < bar) * len(merits)
        first, last = min(first, label + trails), max(last, label - trails)
    return first, bar, LOWEST if first < last else NO_TIE


@inline
def _break_tie(
    tie_break: int,
    ballots: tuple[Ints, Floats, Floats],
    running: Ints,
    merits: Floats,
    bar: float,
    sizes: Ints,
    own: int,
    partial: Floats,
) -> tuple[int, int]:
    """The winner among tied classes, and what settled it.

    Dropping the farthest rows until a class leads ends where a count from the nearest row
    outwards last had a leader. Counting outwards needs no subtraction, which would round.
    """
    labels, levels, weights = ballots
    winner, settler, leader, top, second = -1, tie_break, -1, 0.0, 0.0
    for entry in range(len(labels)):
        label = labels[entry]
        if merits[label] >= bar:
            partial[label] += weights[entry]
            if partial[label] > top:
                second = second if label == leader else top
                leader, top = label, partial[label]
            elif label != leader:
                second = max(second, partial[label])
        if entry + 1 == len(labels) or (top > 0 and levels[entry + 1] != levels[entry]):
            floor = top * (1 - TIE_TOLERANCE) if tie_break == SHRINK else min(top, _ANY_VOTE)
            if second < floor:
                winner, settler = leader, tie_break
            elif winner < 0:
                winner, settler = _largest(running, merits, bar, partial, floor, sizes, own)
            if tie_break == NEAREST:
                break
    for label in labels:
        partial[label] = 0.0
    return winner, settler


@inline
def _largest(
    running: Ints, merits: Floats, bar: float, partial: Floats, floor: float, sizes: Ints, own: int
) -> tuple[int, int]:
    """Of the tied classes whose partial vote reaches `floor`, the one with most training rows."""
    winner, most, settler = running[0], -2, SIZE
    for label in running:
        if merits[label] >= bar and partial[label] >= floor:
            size = sizes[label] - (label == own)
            if size > most:
                winner, most, settler = label, size, SIZE
            elif size == most and label != winner:
                winner, settler = min(winner, label), LOWEST
    return winner, settler


@inline
def _share_out(
    query: int, votes: Floats, running: Ints, winner: int, bar: float, total: float, shares: Floats
) -> float:
    """Turn the votes into shares and clear them. Returns the sum of the squared shares.

    Votes that reach `bar` get the very same share, so that rounding never hides the winner.
    """
    top, squares = votes[winner], 0.0
    for label in running:
        share = (top if votes[label] >= bar else votes[label]) / total
        squares += share * share
        if len(shares):
            shares[query, label] += share  # a class that is listed again adds 0
        votes[label] = 0.0
    return squares
