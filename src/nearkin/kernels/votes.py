"""The vote: from each query's neighbours to its class. Nothing else in the package counts votes.

The work for a query follows its neighbours, not the number of classes: only the classes of its
entries are compared and cleared again. Costs and blending bring in every class.
An empty array stands for an input that is not given or an output that is not wanted.
"""

import math

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.compile import inline, kernel, subroutine
from nearkin.kernels.lanes import Code, Lanes, Memory, generated, minimum
from nearkin.kernels.weights import (
    GAUSSIAN,
    TIE_TOLERANCE,
    VoteRule,
    gaussian_quantile,
    seat,
    weigh,
)

type Codes = Array  # class numbers as uint32: no index is then tested for being negative

# What settled a vote. The first three are also the values of `tie_break`.
SETTLERS = ("lowest", "shrink", "nearest", "size", None)
LOWEST, SHRINK, NEAREST, SIZE, NO_TIE = range(len(SETTLERS))

# The rows of `details`.
DETAILS = CONFIDENCE, TRUE_SHARE, SQUARES, TOTAL, SETTLER = range(5)

# What stands in `winners` for a query that cannot be answered.
NO_NEIGHBOR, NO_WEIGHT = -1, -2

_ANY_VOTE = math.ulp(0.0)
_LABELS_IN_CACHE, _AHEAD = 100_000, 4


@kernel
def count_votes(
    rule: VoteRule,
    neighbors: tuple[Ints, Floats, Ints, Ints],
    voters: tuple[Array, Floats, Floats, Ints, Floats],
    given: tuple[Ints, Ints, Floats, float],
    scratch: tuple[Floats, Floats, Codes],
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
        run = slice(starts[query], starts[query + 1])
        if len(labels) > _LABELS_IN_CACHE and query + _AHEAD < len(winners):
            _fetch_labels(labels, rows, starts[query + _AHEAD], rule.k)
        seating = seat(rule, distances[run], counts[run], levels)
        if seating.places == 0:
            winners[query] = NO_NEIGHBOR
            return query
        if rule.weighting == GAUSSIAN and seating.places != quantile_places:
            quantile, quantile_places = gaussian_quantile(seating.places), seating.places
        cast, running = weights[run], listed[: seating.entries]
        weigh(rule, seating, levels, counts[run], quantile, cast)

        total, top = _add_up(rows[run], labels, row_weights, class_weights, cast, running, votes)
        if not 0 < total < math.inf:
            winners[query] = NO_WEIGHT
            return query
        ballots = (running, levels, cast)
        if len(blend) or len(cost):
            running = listed[len(rows) :]
            top = _judge_every_class(query, total, blend, blend_part, cost, running, votes, merits)

        bar = top - TIE_TOLERANCE * abs(top)
        winner, settler = _lead(running, merits, bar)
        if settler != NO_TIE and rule.tie_break != LOWEST:
            own = left_out[query] if len(left_out) else -1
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


@generated(None)
def _fetch_labels(code: Code, labels: Memory, rows: Memory, first: Lanes, k: Lanes) -> None:
    with code.loop(first, minimum(first + k, rows.shape[0])) as entry:
        labels.prefetch(rows.load(entry))


@inline
def _add_up(
    rows: Ints,
    labels: Array,
    row_weights: Floats,
    class_weights: Floats,
    weights: Floats,
    running: Codes,
    votes: Floats,
) -> tuple[float, float]:
    """Add each entry's weight to its class, noted in `running`. Returns the total and the top."""
    total, top = 0.0, 0.0
    for entry in range(len(running)):
        row = np.uint64(rows[entry])
        label, weight = np.uint32(labels[row]), weights[entry]
        if len(row_weights):
            weight *= row_weights[row]
        if len(class_weights):
            weight *= class_weights[label]
        running[entry], weights[entry] = label, weight
        vote = votes[label] = votes[label] + weight
        top = vote if vote > top else top
        total += weight
    return total, top


@subroutine
def _judge_every_class(
    query: int,
    total: float,
    blend: Floats,
    blend_part: float,
    cost: Floats,
    running: Codes,
    votes: Floats,
    merits: Floats,
) -> float:
    """Blend the votes, and return the top merit: a vote, or under costs minus the expected cost."""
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
    top = -math.inf
    for merit in merits:
        top = max(top, merit)
    return top


@inline
def _lead(running: Codes, merits: Floats, bar: float) -> tuple[int, int]:
    """The first of the classes that reach `bar`, and whether others do."""
    first, last = len(merits) - 1, 0
    for label in running:
        # Arithmetic, because a branch here would be mispredicted half the time.
        trails = (merits[label] < bar) * len(merits)
        first, last = min(first, label + trails), max(last, label - trails)
    return first, LOWEST if first < last else NO_TIE


@subroutine
def _break_tie(
    tie_break: int,
    ballots: tuple[Codes, Floats, Floats],
    running: Codes,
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
    running: Codes, merits: Floats, bar: float, partial: Floats, floor: float, sizes: Ints, own: int
) -> tuple[int, int]:
    """Of the tied classes whose partial vote reaches `floor`, the one with most training rows."""
    winner, most, settler = 0, -2, SIZE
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
    query: int, votes: Floats, running: Codes, winner: int, bar: float, total: float, shares: Floats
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
