"""Passes over whole tables: their largest value, and their repeated rows."""

import numpy as np

from nearkin.arrays import Array, Ints
from nearkin.kernels.compile import inline, kernel


@kernel
def largest_pattern(bits: Array, magnitude: np.integer) -> int:
    """The largest of some floats by magnitude, all as bit patterns; NaN sorts above infinity."""
    largest = magnitude & 0
    for place in range(len(bits)):
        largest = max(largest, bits[place] & magnitude)
    return int(largest)


@kernel
def find_first_copies(words: Array, tags: Ints, table: Ints, firsts: Ints) -> None:
    """For each row, the first with the same words and tag.

    `table` is a hash table of -1s, whose size is a power of two above the number of rows.
    """
    mask = len(table) - 1
    for row in range(len(words)):
        digest = tags[row]
        for column in range(words.shape[1]):
            digest = _mix(digest) ^ words[row, column]
        slot = _mix(_mix(digest)) & mask
        while table[slot] >= 0 and not _same(words, tags, table[slot], row):
            slot = (slot + 1) & mask
        if table[slot] < 0:
            table[slot] = row
        firsts[row] = table[slot]


@inline
def _mix(digest: int) -> int:
    spread = digest * 0x2545F4914F6CDD1D
    return spread ^ (spread >> 32)


@inline
def _same(words: Array, tags: Ints, row: int, other: int) -> bool:
    differences = tags[row] ^ tags[other]
    for column in range(words.shape[1]):
        differences |= words[row, column] ^ words[other, column]
    return bool(differences == 0)


@kernel
def group_rows(groups: Array, starts: Ints, order: Array) -> None:
    """A stable counting sort: group g's rows are `order[starts[g]:starts[g + 1]]`.

    `starts` comes in as zeros, two more than there are groups.
    """
    for row in range(len(groups)):
        starts[groups[row] + 2] += 1
    for group in range(2, len(starts)):
        starts[group] += starts[group - 1]
    for row in range(len(groups)):
        order[starts[groups[row] + 1]] = row
        starts[groups[row] + 1] += 1
