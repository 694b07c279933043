"""Edit distance, with a whole column of the textbook table in the bits of a few integers.

This is Myers' recurrence. One string is the pattern: bit i of `up` or `down` says that entry i + 1
of the current column is one more or one less than entry i. Each letter of the other string, the
text, moves the column on in a dozen operations for each word of bits. The same operations serve
one pattern in an integer and many in the lanes of a vector.
"""

from typing import Any, NamedTuple

from nearkin.arrays import Array, Ints
from nearkin.kernels.compile import inline, kernel
from nearkin.kernels.lanes import (
    I64,
    Code,
    Lanes,
    Operand,
    Variable,
    bits_of,
    generated,
    maximum,
    minimum,
)


class Texts(NamedTuple):
    letters: Array  # code points, end to end
    starts: Ints


class Patterns(NamedTuple):
    """Scratch space for one pattern in each lane."""

    slots: Array  # for each code point up to the queries' highest, and then for all others
    masks: Array  # (slots, words, lanes): the places where a pattern has that slot's letter
    filled: Array  # (words, lanes): the places where it has any letter
    column: Array  # (words, 2, lanes): `up` and `down`


class Extent(NamedTuple):
    """The lengths of the patterns, and the most edits that need to be counted exactly."""

    shortest: Any
    longest: Any
    limit: Any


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


def _slot_at(patterns: Any, texts: Any, place: Lanes) -> Lanes:
    letter = texts.letters.load(place).to(I64, unsigned=True)
    slot: Lanes = patterns.slots.load(minimum(letter, patterns.slots.shape[0] - 1))
    return slot.to(I64, unsigned=True)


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
            cell = _slot_at(patterns, texts, place) * (words * lanes) + own.get()
            masks.store(cell, masks.load(cell) ^ bit.get())
            bit.set(bit.get() << 1)
        filled.store(own.get(), filled.load(own.get()) ^ (bit.get() - 1))
        own.set(own.get() + lanes)


def wipe(code: Code, patterns: Any, texts: Any, text: Lanes, width: int) -> None:
    """Empty the first word of all lanes, as far as one text can tell: for its own letters."""
    masks = patterns.masks
    zero = code.constant(masks.element, 0, width)
    patterns.filled.store(0, zero)
    with code.loop(texts.starts.load(text), texts.starts.load(text + 1)) as place:
        masks.store(_slot_at(patterns, texts, place) * (masks.shape[1] * width), zero)


def _advance(
    match: Lanes, up: Lanes, down: Lanes, held_carry: Lanes, fall_carry: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """One word of the next column, and the carries into the word after it.

    `falls` marks entries that are less than in the last column, and `held` those that are no more.
    """
    free = match | fall_carry
    across, along = (((free & up) + up) ^ up) | free, match | down
    held, falls = ~down & (across | up), across & up
    held_above, top = (held << 1) | held_carry, bits_of(match.element) - 1
    next_up = (falls << 1) | fall_carry | (held_above & ~along)
    return next_up, along & ~held_above, held >> top, falls >> top


def excess(code: Code, patterns: Any, extent: Extent, texts: Any, text: Lanes, width: int) -> Lanes:
    """Each lane's edit distance less the text's length. Past the limit it may be too high."""
    masks, column = patterns.masks, patterns.column
    zero, ones = (code.constant(masks.element, number, width) for number in (0, -1))
    bits, total = bits_of(masks.element), Variable(zero)
    start, stop = texts.starts.load(text), texts.starts.load(text + 1)

    def add(word: Operand, up: Lanes, down: Lanes) -> None:
        filled = patterns.filled.load(word, width)
        total.set(total.get() + (up & filled).apply("ctpop") - (down & filled).apply("ctpop"))

    # A column of one word stays in registers, and has no carries.
    with code.when(extent.longest <= bits):
        ups, downs = Variable(ones), Variable(zero)
        with code.loop(start, stop) as place:
            match = masks.load(_slot_at(patterns, texts, place) * (masks.shape[1] * width), width)
            up, down, _, _ = _advance(match, ups.get(), downs.get(), zero, zero)
            ups.set(up)
            downs.set(down)
        add(0, ups.get(), downs.get())

    with code.when(extent.longest > bits):
        end = (extent.longest + (bits - 1)) // bits * width
        with code.loop(0, end, width) as word:
            column.store(2 * word, ones)
            column.store(2 * word + width, zero)
        # Ukkonen's band: a path that strays farther from the diagonal costs more than the limit.
        behind = (extent.limit + (stop - start) - extent.shortest) // 2
        ahead = (extent.limit + extent.longest - (stop - start)) // 2
        with code.loop(start, stop) as place:
            first = maximum(place - start - behind, 0) // bits * width
            last = minimum(place - start + ahead, extent.longest - 1) // bits * width
            _advance_words(code, patterns, _slot_at(patterns, texts, place), first, last, zero)
        with code.loop(0, end, width) as word:
            add(word, column.load(2 * word, width), column.load(2 * word + width, width))
    return total.get()


def _advance_words(
    code: Code, patterns: Any, slot: Lanes, first: Lanes, last: Lanes, zero: Lanes
) -> None:
    masks, column, width = patterns.masks, patterns.column, zero.width
    held_carry, fall_carry = Variable(zero), Variable(zero)
    with code.loop(first, last + 1, width) as word:
        up, down = column.load(2 * word, width), column.load(2 * word + width, width)
        match = masks.load(slot * (masks.shape[1] * width) + word, width)
        up, down, held, fall = _advance(match, up, down, held_carry.get(), fall_carry.get())
        column.store(2 * word, up)
        column.store(2 * word + width, down)
        held_carry.set(held)
        fall_carry.set(fall)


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
