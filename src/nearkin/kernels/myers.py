"""Edit distance, with a whole column of the textbook table in the bits of a few integers.

This is Myers' recurrence. One string is the pattern: bit i of `up` or `down` says that entry i + 1
of the current column is one more or one less than entry i. Each letter of the other string, the
text, moves the column on in a dozen operations for each word of bits. The same operations serve
one pattern in an integer and many in the lanes of a vector.
"""

from typing import Any, NamedTuple

from nearkin.kernels.lanes import (
    I64,
    Code,
    Lanes,
    Memory,
    Operand,
    Variable,
    bits_of,
    maximum,
    minimum,
)

_REVIEW = 32  # letters of the text between two narrowings of the band


class Extent(NamedTuple):
    """The lengths of the patterns, and the most edits that need to be counted exactly."""

    shortest: Any
    longest: Any
    limit: Any


def slot_at(patterns: Any, texts: Any, place: Lanes) -> Lanes:
    letter = texts.letters.load(place).to(I64, unsigned=True)
    slot: Lanes = patterns.slots.load(minimum(letter, patterns.slots.shape[0] - 1))
    return slot.to(I64, unsigned=True)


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
    column = _Column(code, patterns, extent, width)
    start, stop = texts.starts.load(text), texts.starts.load(text + 1)
    total = Variable(column.zero)

    # A column of one word stays in registers, and has no carries.
    with code.when(extent.longest <= column.bits):
        zero, ups, downs = column.zero, Variable(~column.zero), Variable(column.zero)
        with code.loop(start, stop) as place:
            match = column.match(slot_at(patterns, texts, place), 0)
            up, down, _, _ = _advance(match, ups.get(), downs.get(), zero, zero)
            ups.set(up)
            downs.set(down)
        total.set(column.climb(0, ups.get(), downs.get()))

    with code.when(extent.longest > column.bits):
        column.reset_from(0)
        band, first = _Band(column, extent, stop - start), Variable(start)
        with code.repeat(lambda: (first.get() < stop) & band.is_open()):
            with code.loop(first.get(), minimum(first.get() + _REVIEW, stop)) as place:
                column.advance(slot_at(patterns, texts, place), *band.words_at(place - start))
            first.set(first.get() + _REVIEW)
            with code.when(first.get() < stop):
                band.narrow(first.get() - start)
        with code.loop(0, column.words) as word:
            total.set(total.get() + column.climb(word, *column.load(word)))
    return total.get()


class _Column:
    """A column of several words, in memory. Words left out of a step overstate their entries."""

    def __init__(self, code: Code, patterns: Any, extent: Extent, width: int) -> None:
        self.code, self._patterns, self._width = code, patterns, width
        self.zero = code.constant(patterns.masks.element, 0, width)
        self.bits = bits_of(self.zero.element)
        self.words: Lanes = (extent.longest + (self.bits - 1)) // self.bits

    def match(self, slot: Lanes, word: Operand) -> Lanes:
        masks: Memory = self._patterns.masks
        return masks.load((slot * masks.shape[1] + word) * self._width, self._width)

    def climb(self, word: Operand, up: Lanes, down: Lanes) -> Lanes:
        """How much the entries grow over one word."""
        filled: Lanes = self._patterns.filled.load(word * self._width, self._width)
        return (up & filled).apply("ctpop") - (down & filled).apply("ctpop")

    def load(self, word: Lanes) -> tuple[Lanes, Lanes]:
        column, width = self._patterns.column, self._width
        return column.load(2 * word * width, width), column.load((2 * word + 1) * width, width)

    def reset_from(self, first: Operand) -> None:
        with self.code.loop(first, self.words) as word:
            self._store(word, ~self.zero, self.zero)

    def advance(self, slot: Lanes, first: Lanes, stop: Lanes) -> None:
        held_carry, fall_carry = Variable(self.zero), Variable(self.zero)
        with self.code.loop(first, stop) as word:
            match, (up, down) = self.match(slot, word), self.load(word)
            up, down, held, fall = _advance(match, up, down, held_carry.get(), fall_carry.get())
            self._store(word, up, down)
            held_carry.set(held)
            fall_carry.set(fall)

    def _store(self, word: Lanes, up: Lanes, down: Lanes) -> None:
        self._patterns.column.store(2 * word * self._width, up)
        self._patterns.column.store((2 * word + 1) * self._width, down)


class _Band:
    """Ukkonen's band: the diagonals that a path of at most `limit` edits can still visit.

    A path on diagonal d (pattern place less text place) that has spent D edits must end on the
    diagonal e of the last entry. So it gets no further ahead than (limit + e - (D - d)) / 2, and no
    further behind than (limit - e - (D + d)) / 2. Down a column, D - d never rises and D + d never
    falls, so the entries between words bound all the others.
    """

    def __init__(self, column: _Column, extent: Extent, text_length: Lanes) -> None:
        self._column = column
        self._room_ahead = extent.limit + extent.longest - text_length
        self._room_behind = extent.limit - extent.shortest + text_length
        self._ahead, self._behind = Variable(self._room_ahead), Variable(self._room_behind)

    def is_open(self) -> Lanes:
        is_open: Lanes = self._ahead.get() + self._behind.get() >= 0
        return is_open

    def words_at(self, place: Lanes) -> tuple[Lanes, Lanes]:
        first = maximum(place - self._behind.get() // 2, 0) // self._column.bits
        last = maximum(place + self._ahead.get() // 2, 0) // self._column.bits
        return first, minimum(last + 1, self._column.words)

    def narrow(self, place: Lanes) -> None:
        """Use the edits spent on the first `place` letters, by the lane that has spent least."""
        column, code = self._column, self._column.code
        climbed = Variable(column.zero)
        with code.loop(0, self.words_at(place)[1]) as word:
            climbed.set(climbed.get() + column.climb(word, *column.load(word)))
            spent = place + climbed.get().reduce(minimum).to(I64)
            diagonal = (word + 1) * column.bits - place
            ahead = self._room_ahead - (spent - diagonal)
            behind = self._room_behind - (spent + diagonal)
            # An entry too far to one side to finish in time bounds every path from that side.
            with code.when(spent + diagonal > self._room_ahead):
                self._ahead.set(minimum(self._ahead.get(), ahead))
            with code.when(spent - diagonal > self._room_behind):
                self._behind.set(minimum(self._behind.get(), behind))
        column.reset_from(self.words_at(place)[1])
