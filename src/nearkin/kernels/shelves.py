"""Strings in order of length with their letters counted, which bounds their edit distances."""

from typing import Any, NamedTuple

from nearkin.arrays import Array, Ints
from nearkin.kernels.compile import kernel
from nearkin.kernels.edits import Texts, length_of
from nearkin.kernels.lanes import (
    I8,
    Code,
    Lanes,
    Variable,
    generated,
    minimum,
)

BLOCK = 64  # rows that are screened together
LETTER_KINDS = 32  # a letter's kind is its code point modulo this
_MOST_COUNTED = 255


class Shelf(NamedTuple):
    """Strings in order of length."""

    texts: Texts
    numbers: Ints  # the place that each had before
    counts: Array  # (blocks, LETTER_KINDS, BLOCK) bytes: its letters of each kind
    kinds: Ints  # a bit for each kind that it has


@kernel
def stock(texts: Texts, starts: Ints, letters: Array, shelf: Shelf) -> None:
    """Fill in a shelf that has only its numbers. `starts` and `letters` are its own, writable."""
    starts[0] = 0
    for text in range(len(shelf.numbers)):
        source, length = texts.starts[shelf.numbers[text]], length_of(texts, shelf.numbers[text])
        target, kinds = starts[text], 0
        for place in range(length):
            letters[target + place] = letter = texts.letters[source + place]
            cell = text // BLOCK, letter % LETTER_KINDS, text % BLOCK
            shelf.counts[cell] = min(shelf.counts[cell] + 1, _MOST_COUNTED)
            kinds |= 1 << cell[1]
        starts[text + 1], shelf.kinds[text] = target + length, kinds


@generated(int)
def lacking_at_most(
    code: Code, most: Lanes, queries: Any, query: Lanes, rows: Any, block: Lanes
) -> Lanes:
    """A bit for each row of the block that lacks no more than so many of the query's letters."""
    own = query // BLOCK * (LETTER_KINDS * BLOCK) + (query & (BLOCK - 1))
    lacking, kinds = Variable(code.constant(I8, 0, BLOCK)), Variable(queries.kinds.load(query))
    with code.repeat(lambda: kinds.get() > 0):
        line = kinds.get().lowest_bit() * BLOCK
        held = rows.counts.load(block * (LETTER_KINDS * BLOCK) + line, BLOCK)
        short_by = queries.counts.load(own + line).apply("usub.sat", held)
        lacking.set(lacking.get().apply("uadd.sat", short_by))
        kinds.set(kinds.get() & (kinds.get() - 1))
    beyond = lacking.get().apply("usub.sat", minimum(most, _MOST_COUNTED).to(I8))
    return beyond.equals(0).mask_bits()
