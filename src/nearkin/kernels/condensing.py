"""The steps of condensing that go row by row, since each depends on those before it.

A row is safe when a stored row of its own class is nearer than any stored rival, by more than a
tie. 1-NN then gets it right under every rule for ties.
"""

import math
from typing import NamedTuple

from nearkin.arrays import Bools, Floats, Ints
from nearkin.kernels.compile import inline, kernel, subroutine
from nearkin.kernels.rulers import Ruler, measure
from nearkin.kernels.weights import TIE_TOLERANCE

OWN, RIVAL = 0, 1
STRETCH = 1 + TIE_TOLERANCE


class Ledger(NamedTuple):
    """Hart's store, and what each row knows of it."""

    store: Ints  # (rows,): the stored rows as they came, then room
    is_stored: Bools  # (rows,)
    seen: Ints  # (rows,): how many of the stored rows it has been compared with
    nearest: Floats  # (rows, 2): the distance to the nearest of those, OWN and RIVAL


@kernel
def store_unsafe(ruler: Ruler, labels: Ints, rows: Ints, ledger: Ledger, size: int) -> int:
    """Store each of `rows` that is not safe when its turn comes. Returns the store's new size."""
    store, is_stored, seen, nearest = ledger
    for row in rows:
        for place in range(seen[row], size):
            side = RIVAL if labels[store[place]] != labels[row] else OWN
            nearest[row, side] = min(nearest[row, side], measure(ruler, row, store[place]))
        seen[row] = size
        if not (is_stored[row] or nearest[row, OWN] * STRETCH < nearest[row, RIVAL]):
            store[size], is_stored[row] = row, True
            size += 1
    return size


class Wards(NamedTuple):
    """Each row to keep safe is the ward of one stored row: the nearest of its class."""

    rows: Ints  # (wards,)
    near_distances: Floats  # (wards, depth): to the nearest stored rows, before any was dropped
    near_rows: Ints  # (wards, depth)
    first: Ints  # for each stored row by its number, the head of its list of wards, or -1
    following: Ints  # (wards,): the next on the same list, or -1
    guardians: Ints  # (wards,): scratch


@kernel
def drop_needless(
    ruler: Ruler, labels: Ints, store: Ints, candidates: Ints, is_stored: Bools, wards: Wards
) -> None:
    """Drop each candidate in turn, if all its wards are safe without it.

    No other row can suffer: it keeps its guardian, and at most loses a rival.
    """
    for ward in range(len(wards.rows)):
        _entrust(wards, ward, _guardian(ruler, labels, store, is_stored, wards, ward))
    for candidate in candidates:
        is_stored[candidate] = False
        ward = wards.first[candidate]
        while ward >= 0 and not is_stored[candidate]:
            wards.guardians[ward] = _guardian(ruler, labels, store, is_stored, wards, ward)
            is_stored[candidate] = wards.guardians[ward] < 0
            ward = wards.following[ward]
        ward = -1 if is_stored[candidate] else wards.first[candidate]
        while ward >= 0:
            after = wards.following[ward]
            _entrust(wards, ward, wards.guardians[ward])
            ward = after


@inline
def _entrust(wards: Wards, ward: int, guardian: int) -> None:
    if guardian >= 0:
        wards.following[ward], wards.first[guardian] = wards.first[guardian], ward


@subroutine
def _guardian(
    ruler: Ruler, labels: Ints, store: Ints, is_stored: Bools, wards: Wards, ward: int
) -> int:
    """The stored row that keeps a ward safe, or -1. Its short list nearly always settles that."""
    row, guardian, own = wards.rows[ward], -1, math.inf
    for place in range(wards.near_rows.shape[1]):
        other, distance = wards.near_rows[ward, place], wards.near_distances[ward, place]
        if own * STRETCH < distance:
            return guardian
        if is_stored[other] and labels[other] != labels[row]:
            return -1
        if is_stored[other] and distance < own:
            guardian, own = other, distance
    rival = math.inf
    for other in store:
        if is_stored[other]:
            distance = measure(ruler, row, other)
            if labels[other] != labels[row]:
                rival = min(rival, distance)
            elif distance < own:
                guardian, own = other, distance
    return guardian if own * STRETCH < rival else -1
