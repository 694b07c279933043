"""A vote: settings bound to the training rows, ready to count any `Neighbors`.

A vote reads only as far down each list as its own k needs. So one search, as far as `reach`
says, serves many votes, and each gives what it would have given on a search of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints, frozen
from nearkin.errors import RowError
from nearkin.kernels import votes
from nearkin.kernels.votes import SETTLERS, count_votes
from nearkin.kernels.weights import GAUSSIAN, GIVEN, TIES, TRIANGULAR, WEIGHTINGS, VoteRule
from nearkin.search import Neighbors, Places
from nearkin.voting.callables import weigh_entries
from nearkin.voting.priors import class_weights, cost_matrix
from nearkin.voting.settings import TIE_BREAKS, VoteSettings, check_k
from nearkin.voting.voters import Voters

_NO_INTS, _NO_MATRIX = np.empty(0, np.int64), np.empty((0, 0))
_NOTHING_GIVEN = (_NO_INTS, _NO_INTS, _NO_MATRIX, 0.0)
_LOOK_BEYOND = WEIGHTINGS[TRIANGULAR : GAUSSIAN + 1]


class Reach(NamedTuple):
    """What to ask of a search."""

    k: int
    ties: bool
    beyond: bool


def reach(settings: Sequence[VoteSettings], rows: int) -> Reach:
    """The search that serves all these settings, where each query has `rows` rows to choose from.

    `ties="first"` needs rows one by one and the other rules need whole ties, so they cannot mix.
    """
    k, beyond = max((int(one.n_neighbors), one.weights in _LOOK_BEYOND) for one in settings)
    first = {one.ties == "first" for one in settings}
    if len(first) > 1:
        raise ValueError("ties='first' needs a search of its own.")
    check_k(k, rows)
    return Reach(min(k + beyond, rows), False, False) if True in first else Reach(k, True, beyond)


class Blend(NamedTuple):
    """Another classifier's shares, (queries, classes), and the part of the vote that they get."""

    shares: Floats
    part: float


class Tally(NamedTuple):
    """The whole of a vote, for each query. Classes are given by number."""

    winners: Ints
    confidence: Floats  # the winner's share
    settlers: Ints  # see `settled_by`
    shares: Floats  # (queries, classes); empty unless asked for
    weights: Floats  # for each entry, all its rows together; a query's sum to 1. Likewise.

    def settled_by(self, query: int) -> str | None:
        """None if no classes tied; else `shrink`, `nearest`, `size` or `lowest`."""
        return SETTLERS[int(self.settlers[query])]


class Sweep(NamedTuple):
    """What scores are made from, each (votes, queries). Brier is squares - 2 true_shares + 1."""

    winners: Ints
    true_shares: Floats
    squares: Floats  # the sum of the squared shares


class Vote:
    """`columns` is m of `optimal` weights, and `diagonal` is D of `complement` weights.

    In every method `left_out` gives, for each query, the class of the training row that was left
    out for it, or -1; that row then does not count towards the size of its class. `places` says
    which of the caller's queries these are, for messages.
    """

    def __init__(
        self, settings: VoteSettings, voters: Voters, columns: float = 1, diagonal: float = np.inf
    ) -> None:
        self.settings, self.voters = settings, voters
        weighting = settings.weights
        self._rule = VoteRule(
            int(settings.n_neighbors),
            WEIGHTINGS.index(weighting) if isinstance(weighting, str) else GIVEN,
            TIES.index(settings.ties),
            TIE_BREAKS.index(settings.tie_break),
            float(columns),
            float(diagonal),
        )
        self._voters = (
            frozen(voters.codes),
            frozen(voters.weights),
            frozen(class_weights(settings.class_weight, voters)),
            frozen(voters.sizes),
            frozen(cost_matrix(settings.cost, voters.classes)),
        )

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickled arrays would be writable, for which the kernel would be compiled again."""
        return Vote, (self.settings, self.voters, self._rule.columns, self._rule.diagonal)

    def among(self, voters: Voters) -> Vote:
        """The same vote, with rows numbered as in `voters`."""
        return Vote(self.settings, voters, self._rule.columns, self._rule.diagonal)

    def winners(
        self,
        neighbors: Neighbors,
        places: Places = slice(0, None),
        left_out: Ints | None = None,
        blend: Blend | None = None,
    ) -> Ints:
        """Each query's class, and nothing more."""
        given = self._given(neighbors, None, left_out, blend)
        return self._count(neighbors, places, given, _NO_MATRIX, _NO_MATRIX)[0]

    def tally(
        self,
        neighbors: Neighbors,
        places: Places = slice(0, None),
        left_out: Ints | None = None,
        blend: Blend | None = None,
        *,
        shares: bool = True,
        weights: bool = True,
    ) -> Tally:
        """Each query's class, and how it came about."""
        table = np.zeros((neighbors.queries, len(self.voters.classes))) if shares else _NO_MATRIX
        details = np.empty((len(votes.DETAILS), neighbors.queries))
        given = self._given(neighbors, None, left_out, blend)
        winners, cast = self._count(neighbors, places, given, table, details, clear=weights)
        totals = details[votes.TOTAL]
        cast = cast / np.repeat(totals, np.diff(neighbors.starts)) if weights else cast[:0]
        settlers = details[votes.SETTLER].astype(np.int64)
        return Tally(winners, details[votes.CONFIDENCE], settlers, table, cast)

    def scores(
        self,
        neighbors: Neighbors,
        truth: Ints,
        places: Places = slice(0, None),
        left_out: Ints | None = None,
        blend: Blend | None = None,
    ) -> tuple[Ints, Floats, Floats]:
        """One row of a `Sweep`. In `truth`, -1 is a class that no training row has."""
        details = np.empty((len(votes.DETAILS), neighbors.queries))
        given = self._given(neighbors, truth, left_out, blend)
        winners, _ = self._count(neighbors, places, given, _NO_MATRIX, details)
        return winners, details[votes.TRUE_SHARE], details[votes.SQUARES]

    def _given(
        self, neighbors: Neighbors, truth: Ints | None, left_out: Ints | None, blend: Blend | None
    ) -> tuple[Ints, Ints, Floats, float]:
        """The optional inputs as the kernel takes them, checked so that it stays in bounds."""
        if truth is None and left_out is None and blend is None:
            return _NOTHING_GIVEN
        queries, classes = neighbors.queries, len(self.voters.classes)
        for codes in (truth, left_out):
            if codes is not None and (len(codes) != queries or codes.max(initial=0) >= classes):
                raise ValueError("Expected one class number for each query.")
        if blend and blend.shares.shape != (queries, classes):
            raise ValueError("Expected a share to blend for each query and class.")
        return (
            _NO_INTS if truth is None else np.ascontiguousarray(truth, np.int64),
            _NO_INTS if left_out is None else np.ascontiguousarray(left_out, np.int64),
            np.ascontiguousarray(blend.shares, np.float64) if blend else _NO_MATRIX,
            float(blend.part) if blend else 0.0,
        )

    def _count(
        self,
        neighbors: Neighbors,
        places: Places,
        given: tuple[Ints, Ints, Floats, float],
        shares: Floats,
        details: Floats,
        clear: bool = False,
    ) -> tuple[Ints, Floats]:
        entries, classes = len(neighbors.rows), len(self.voters.classes)
        weighting = self.settings.weights
        if isinstance(weighting, str):
            weights = np.zeros(entries) if clear else np.empty(entries)
        else:
            weights = weigh_entries(weighting, self._rule, neighbors)
        scratch = np.empty(entries), np.zeros((3, classes)), np.empty(entries + classes, np.uint32)
        winners = np.empty(len(neighbors.starts) - 1, np.int64)
        failed = count_votes(
            self._rule,
            neighbors[:],
            self._voters,
            given,
            scratch,
            weights,
            winners,
            shares,
            details,
        )
        if failed >= 0:
            row = (places.start or 0) + failed if isinstance(places, slice) else places[failed]
            raise RowError.of(row, _FAILURES[winners[failed]])
        return winners, weights


_FAILURES = {
    votes.NO_NEIGHBOR: (
        " has no neighbour: its distance to every training row is undefined or infinite. "
        "Fill in more of its values, or leave it out."
    ),
    votes.NO_WEIGHT: (
        ": all its neighbors get zero weights, or weights too large to add up. "
        "Change the weights function, class_weight or sample_weight."
    ),
}


def sweep(
    candidates: Sequence[Vote],
    neighbors: Neighbors,
    truth: Ints,
    places: Places = slice(0, None),
    left_out: Ints | None = None,
) -> Sweep:
    """Many votes on one search. Call it batch by batch, while the lists are in the cache."""
    rows = [vote.scores(neighbors, truth, places, left_out) for vote in candidates]
    winners, true_shares, squares = map(np.stack, zip(*rows, strict=True))
    return Sweep(winners, true_shares, squares)
