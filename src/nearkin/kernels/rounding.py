"""Rows rounded to 8-bit codes around the centre of their cell, a few rows at a time.

Each lane holds one row, so nothing is ever added across lanes. Codes are stored in panels of
(words, rows, bytes of a word): one vector load gives the same word of many rows.
"""

import math
from typing import Any, NamedTuple

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.cells import LARGEST_COORDINATE
from nearkin.kernels.codings import Coding, Rounded, coding_for
from nearkin.kernels.compile import kernel
from nearkin.kernels.formulas import Formula
from nearkin.kernels.lanes import (
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    Code,
    Lanes,
    Memory,
    Variable,
    clamp,
    generated,
    maximum,
    minimum,
    transposed,
)

SMALLEST_STEP = 1e-15


class Frames(NamedTuple):
    """Where each cell's codes are measured from."""

    norm: Formula
    scale: float  # brings typical distances near 1, well inside the range of float32
    centres: Floats  # (cells, columns)
    steps: Array  # (cells,) float32, for codings whose rows share a step
    factors: Floats  # what each column is multiplied by, `scale` included
    copied: Ints  # columns that are coded once more
    places: Ints  # among a row's codes: of each column, then of each copy


class Panels(NamedTuple):
    """All rows, cell by cell, each cell padded to whole panels with copies of its last row."""

    codes: Array  # (panels, words, panel rows * word bytes) uint8
    terms: Array  # (panels, 2, panel rows) float32: offset and factor
    rows: Array  # (panels * panel rows,) int32
    starts: Ints  # (cells + 1,), in rows
    sizes: Ints  # (cells,), without the padding
    shuffled: bool  # any run of a cell's rows is a fair sample of them


class Group:
    """Some rows on their way to codes. `scratch` is (padded columns, group rows) float32."""

    def __init__(
        self, code: Code, frames: Any, cell: Lanes, placed: Any, rows: list[Lanes], scratch: Memory
    ) -> None:
        self.code, self.scratch, self.width = code, scratch, len(rows)
        self.coding: Coding = coding_for(frames.norm)
        coordinates, errors = placed
        self.columns = frames.places.shape[0]
        self.words = scratch.shape[0] // self.coding.word_bytes
        self._load(frames, cell, coordinates, rows)
        inherited = code.gather([errors.load(row) for row in rows]) * frames.scale
        self.inherited = minimum(inherited.to(F32), 1e4 * LARGEST_COORDINATE)
        shared = frames.steps.load(cell).splat(self.width)
        self.step = self._own_step() if self.coding.has_own_step else shared

    def _load(self, frames: Any, cell: Lanes, coordinates: Memory, rows: list[Lanes]) -> None:
        """Fill the scratch with the rows as seen from the cell's centre."""
        code, columns = self.code, coordinates.shape[1]
        done = Variable(code.constant(I64, 0))
        for width in (self.width, 1):
            with code.loop(done.get(), columns - (width - 1), width) as column:
                centre = frames.centres.load(cell * columns + column, width)
                factor = frames.factors.load(column, width)
                values = (coordinates.load(row * columns + column, width) for row in rows)
                gaps = [((value.to(F64) - centre) * factor).to(F32) for value in values]
                for lane, line in enumerate(transposed(gaps) if width > 1 else [code.gather(gaps)]):
                    place = frames.places.load(column + lane)
                    self.scratch.store(place * self.width, clamp(line, LARGEST_COORDINATE))
                done.set(column + width)
        with code.loop(0, frames.copied.shape[0]) as copy:
            original = frames.places.load(frames.copied.load(copy))
            line = self.scratch.load(original * self.width, self.width)
            self.scratch.store(frames.places.load(columns + copy) * self.width, line)

    def _zero(self, element: Any = F32) -> Variable:
        return Variable(self.code.constant(element, 0, self.width))

    def _word(self, word: Lanes) -> list[Lanes]:
        size = self.coding.word_bytes
        return [self.scratch.load((word * size + b) * self.width, self.width) for b in range(size)]

    def _own_step(self) -> Lanes:
        """The finest step at which no code is too large and no 16-bit sum can overflow."""
        code, coding = self.code, self.coding
        largest, longest = self._zero(), self._zero()
        with code.loop(0, self.words, coding.block_words) as block:
            halves = self._zero(), self._zero()
            with code.loop(block, minimum(block + coding.block_words, self.words)) as word:
                a, b, c, d = self._word(word)
                in_word = maximum(maximum(abs(a), abs(b)), maximum(abs(c), abs(d)))
                largest.set(maximum(largest.get(), in_word))
                halves[0].set(halves[0].get() + (a * a + b * b))
                halves[1].set(halves[1].get() + (c * c + d * d))
            longest.set(maximum(longest.get(), maximum(halves[0].get(), halves[1].get())))
        step = maximum(largest.get() * (1 / coding.largest_code), SMALLEST_STEP)
        if coding.longest_half < math.inf:
            step = maximum(step, longest.get().apply("sqrt") * (1 / coding.longest_half))
        return step

    def write(self, codes: Memory, slot: Lanes, shift: int, biases: Memory | None) -> Rounded:
        """Store the codes as rows `slot` onward. A query's `biases` take back the rows' shift."""
        code, coding = self.code, self.coding
        panel_rows = codes.shape[2] // coding.word_bytes
        panel, lane = slot // panel_rows, slot - slot // panel_rows * panel_rows
        error, square, inverse = self._zero(), self._zero(I32), 1 / self.step
        with code.loop(0, self.words, coding.block_words) as block:
            halves = self._zero(I32), self._zero(I32)
            with code.loop(block, minimum(block + coding.block_words, self.words)) as word:
                packed = code.constant(I32 if coding.word_bytes == 4 else coding.sum_type, 0)
                for byte, value in enumerate(self._word(word)):
                    exact = clamp(value * inverse, coding.largest_code)
                    nearest = exact.apply("rint")
                    whole = nearest.to(I32)
                    error.set(coding.combine(error.get(), coding.error_term(exact - nearest)))
                    square.set(square.get() + whole * whole)
                    halves[byte // 2 % 2].set(halves[byte // 2 % 2].get() + whole)
                    unsigned = ((whole + shift) & 255).to(packed.element, unsigned=True)
                    packed = packed | unsigned << 8 * byte
                place = (panel * self.words + word) * panel_rows + lane
                codes.store(place * coding.word_bytes, packed.viewed_as(I8))
            if biases and coding.has_own_step:
                low, high = (half.get() * -coding.row_shift for half in halves)
                bias = (low & 0xFFFF) | high << 16 if coding.sum_type == I16 else low + high
                line = panel * biases.shape[1] + block // coding.block_words
                biases.store(line * panel_rows + lane, bias)
        # float32 moves each value by under 2 ** -13 of a step, and the sum by under 1%.
        drift = coding.error_norm(
            self.columns.to(F32) * coding.error_term(code.constant(F32, 2**-13))
        )
        steps = coding.error_norm(error.get()) * 1.01 + drift
        step = self.step
        return Rounded(
            step, steps * step + self.inherited * 1.01, square.get().to(F32) * step * step
        )


@generated(int)
def _round_group(
    code: Code,
    frames: Any,
    cell: Lanes,
    placed: Any,
    numbers: Memory,
    done: Lanes,
    panels: Any,
    slot: Lanes,
    scratch: Memory,
) -> Lanes:
    """Fill in the next group of rows, and return its size."""
    coding = coding_for(frames.norm)
    rows = [numbers.load(done + lane).to(I64) for lane in range(coding.group_rows)]
    for lane in range(len(rows), 2 * len(rows)):
        placed[0].prefetch_row(numbers.load(minimum(done + lane, numbers.shape[0] - 1)).to(I64))
    group = Group(code, frames, cell, placed, rows, scratch)
    rounded = group.write(panels.codes, slot, coding.row_shift, None)
    offset, factor = coding.row_terms(rounded)
    real = panels.starts.load(cell) + panels.sizes.load(cell) - slot > code.count(len(rows))
    place = slot + slot // coding.panel_rows * coding.panel_rows
    panels.terms.store(place, real.choose(offset, math.inf))
    panels.terms.store(place + coding.panel_rows, factor)
    return code.constant(slot.element, len(rows))


@kernel
def round_panels(
    frames: Frames,
    placed: tuple[Array, Floats],
    numbers: Array,
    first: int,
    panels: Panels,
    scratch: Array,
) -> None:
    """Round the rows `numbers` of `placed` into whole panels, from slot `first` on."""
    cell = done = 0
    while done < len(numbers):
        while first + done >= panels.starts[cell + 1]:
            cell += 1
        done += _round_group(frames, cell, placed, numbers, done, panels, first + done, scratch)
