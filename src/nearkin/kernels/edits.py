"""Strings as bit patterns for Myers' recurrence, and the ruler that compares one pair of them."""

from typing import Any, NamedTuple

from nearkin.arrays import Array, Ints
from nearkin.kernels.compile import inline, kernel
from nearkin.kernels.lanes import Code, Lanes, Variable, bits_of, generated, minimum
from nearkin.kernels.myers import Extent, excess, slot_at


class Texts(NamedTuple):
    letters: Array  # code points, end to end
    starts: Ints


class Patterns(NamedTuple):
    """Scratch space for one pattern in each lane."""

    slots: Array  # for each code point up to the queries' highest, and then for all others
    masks: Array  # (slots, words, lanes): the places where a pattern has that slot's letter
    filled: Array  # (words, lanes): the places where it has any letter
    column: Array  # (words, 2, lanes): `up` and `down`


@kernel
def number_letters(letters: Array, slots: Array) -> int:
    """Give each letter a slot from 1 on, leaving 0 for all others. Returns the number of slots."""
    used = 1
    for place in range(len(letters)):
        if not slots[letters[place]]:
            slots[letters[place]] = used
            used += 1
    return used


@inline
def length_of(texts: Texts, text: int) -> int:
    length: int = texts.starts[text + 1] - texts.starts[text]
    return length


@inline
def scaled(edits: int, length: int, other_length: int, normalized: bool) -> float:
    return edits / max(length, other_length, 1) if normalized else float(edits)


@generated(None)
def toggle(code: Code, patterns: Any, lane: Lanes, texts: Any, text: Lanes) -> None:
    """Put a string into an empty lane, or take it out of the lane that holds it."""
    masks, filled = patterns.masks, patterns.filled
    _, words, lanes = masks.shape
    bits, stop = bits_of(masks.element), texts.starts.load(text + 1)
    own = Variable(lane)
    with code.loop(texts.starts.load(text), stop, bits) as first:
        bit = Variable(code.constant(masks.element, 1))
        with code.loop(first, minimum(first + bits, stop)) as place:
            cell = slot_at(patterns, texts, place) * (words * lanes) + own.get()
            masks.store(cell, masks.load(cell) ^ bit.get())
            bit.set(bit.get() << 1)
        filled.store(own.get(), filled.load(own.get()) ^ (bit.get() - 1))
        own.set(own.get() + lanes)


@generated(int)
def _lone_excess(code: Code, patterns: Any, extent: Extent, texts: Any, text: Lanes) -> Lanes:
    return excess(code, patterns, extent, texts, text, 1)


class EditRuler(NamedTuple):
    """The last query stays loaded as the pattern, since the next call is likely to share it."""

    queries: Texts
    rows: Texts
    normalized: bool
    patterns: Patterns  # one lane of 64 bits
    loaded: Ints  # (1,): that query, or -1

    def measure(self, query: int, row: int) -> float:
        if self.loaded[0] != query:
            if self.loaded[0] >= 0:
                toggle(self.patterns, 0, self.queries, self.loaded[0])
            toggle(self.patterns, 0, self.queries, query)
            self.loaded[0] = query
        length, other_length = length_of(self.queries, query), length_of(self.rows, row)
        extent = Extent(length, length, max(length, other_length))
        edits = other_length + _lone_excess(self.patterns, extent, self.rows, row)
        return scaled(edits, length, other_length, self.normalized)
