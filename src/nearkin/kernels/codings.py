"""How each norm is screened in 8-bit codes: the step of a code, and the tile's operation.

A row is stored as `step * codes`, with its rounding error. A tile adds up an exact integer
`total` for each pair, and the pair is ruled out when

    offset[row] + factor[row] * gain[query] * total > limit[query].

Each coding fills in these terms so that this implies `norm(query - row) > reach`;
docs/architecture.md has the proof. All methods run at compile time.
"""

import math
import operator
from abc import ABC, abstractmethod
from typing import NamedTuple

from nearkin.kernels.columns import Combine
from nearkin.kernels.formulas import Chebyshev, Euclidean, Formula, Manhattan
from nearkin.kernels.lanes import F32, I8, I16, I32, I64, Lanes, maximum, vector
from nearkin.kernels.processor import host

# Covers the rounding of the few float32 operations in the test above, each under 2 ** -24.
SLACK = 2.0**-19
ONE_BLOCK = 1 << 24
_FEWEST_TO_DOUBT = 64  # columns: a narrower row is measured sooner than it is put off


class Rounded(NamedTuple):
    """What the rounding of some rows gave, one row in each lane."""

    step: Lanes
    error: Lanes  # at least the norm of (row - step * codes)
    square: Lanes  # the squared Euclidean length of step * codes


class Coding(ABC):
    word_bytes: int  # the columns of one row that lie side by side
    sum_type = I32
    block_words = ONE_BLOCK  # words that may be added up before the sums are widened
    largest_code = 127
    longest_half: float = math.inf  # a bound on the length of the codes behind one 16-bit sum
    row_shift = query_shift = 0  # added to codes that an instruction takes as unsigned
    has_own_step = False  # each row has a step of its own, rather than that of its cell
    combine: Combine = operator.add

    def __init__(self) -> None:
        self.processor = host()
        self.vector_rows = self.processor.vector_bits // (8 * self.word_bytes)
        self.panel_rows = self.vector_rows * self.processor.tile_vectors
        self.group_rows = min(8, self.panel_rows)  # rounded together, one in each lane

    @abstractmethod
    def accumulate(self, sums: Lanes, query: Lanes, rows: Lanes) -> Lanes:
        """Add one word of one query, against the same word of a vector of rows."""

    @abstractmethod
    def widen(self, sums: Lanes) -> Lanes:
        """One 32-bit total for each row."""

    def error_term(self, gap: Lanes) -> Lanes:
        return abs(gap)

    def error_norm(self, total: Lanes) -> Lanes:
        return total

    def row_terms(self, row: Rounded) -> tuple[Lanes, Lanes]:
        """offset, factor"""
        return row.error * -(1 + SLACK), row.step * (1 - SLACK)

    def gain(self, query: Rounded) -> Lanes:
        return query.step.code.constant(F32, 1, query.step.width)

    def limit(self, query: Rounded, reach: Lanes) -> Lanes:
        return (reach + query.error) * (1 + SLACK)

    def limits(self, query: Rounded, reach: Lanes, columns: Lanes) -> tuple[Lanes, Lanes]:
        """`limit`, and the value above which a row passes only by the allowance for rounding."""
        allowance = (columns < _FEWEST_TO_DOUBT).choose(0, 2 * query.error)
        return self.limit(query, reach), self.limit(query, reach - allowance)


class DotCoding(Coding):
    """Euclid, by |q - x|^2 = |q|^2 + |x|^2 - 2 q.x on the rounded rows."""

    word_bytes = 4
    has_own_step = True
    # (r + e)^2 <= r^2 (1 + t) + e^2 (1 + 1/t) for any t. It is tight at t = e / r, about this.
    typical_error = 1 / 96

    def __init__(self) -> None:
        super().__init__()
        if not self.processor.dot_of_four:
            # 16-bit sums wrap, which is harmless while the true sum of a block fits: by
            # Cauchy-Schwarz it does if both sides are at most 181 long. Rounding 32 columns adds
            # up to sqrt(32) / 2 to that length.
            self.sum_type, self.block_words, self.longest_half = I16, 16, 178.0
            self.typical_error = 1 / 48
        if self.processor.dot_of_two:
            # Two products of at most 180 * 90 do not saturate.
            self.largest_code = 90
        if self.processor.unsigned_rows:
            self.row_shift = self.largest_code

    def accumulate(self, sums: Lanes, query: Lanes, rows: Lanes) -> Lanes:
        code, processor = sums.code, self.processor
        if processor.dot_of_four:
            return code.call(processor.dot_of_four, sums.value.type, sums, rows, query)
        if processor.dot_of_two:
            return sums + code.call(processor.dot_of_two, sums.value.type, rows, query)
        (a, b), (c, d) = _halves(query.viewed_as(I16)), _halves(rows.viewed_as(I16))
        return sums + a * c + b * d

    def widen(self, sums: Lanes) -> Lanes:
        if self.sum_type == I32:
            return sums
        if self.processor.dot_of_shorts:
            ones, totals = sums.code.constant(I16, 1, sums.width), vector(I32, sums.width // 2)
            return sums.code.call(self.processor.dot_of_shorts, totals, sums, ones)
        low, high = _halves(sums.viewed_as(I32))
        return low + high

    def error_term(self, gap: Lanes) -> Lanes:
        return gap * gap

    def error_norm(self, total: Lanes) -> Lanes:
        return total.apply("sqrt")

    def row_terms(self, row: Rounded) -> tuple[Lanes, Lanes]:
        allowance = row.error * row.error * ((1 + 1 / self.typical_error) * (1 + SLACK))
        return row.square * (1 - SLACK) - allowance, row.step

    def gain(self, query: Rounded) -> Lanes:
        return -2 * query.step

    def limit(self, query: Rounded, reach: Lanes) -> Lanes:
        widened = super().limit(query, reach)
        return widened * widened * (1 + self.typical_error) - query.square * (1 - SLACK)


class SumCoding(Coding):
    """Manhattan: the sum of the gaps between codes."""

    word_bytes = 8
    sum_type = I64
    row_shift = query_shift = 128

    def accumulate(self, sums: Lanes, query: Lanes, rows: Lanes) -> Lanes:
        if self.processor.gaps_of_eight:
            return sums + sums.code.call(self.processor.gaps_of_eight, sums.value.type, query, rows)
        gaps = _gaps(query, rows)
        for wider in (I16, I32, I64):
            pairs = gaps.viewed_as(wider)
            gaps = (pairs & ((1 << wider.width // 2) - 1)) + (pairs >> wider.width // 2)
        return sums + gaps

    def widen(self, sums: Lanes) -> Lanes:
        return sums.to(I32)


class MaxCoding(SumCoding):
    """Chebyshev: the largest gap between codes."""

    combine = staticmethod(maximum)

    def accumulate(self, sums: Lanes, query: Lanes, rows: Lanes) -> Lanes:
        return _larger_bytes(sums, _gaps(query, rows))

    def widen(self, sums: Lanes) -> Lanes:
        for bits in (32, 16, 8):
            sums = _larger_bytes(sums, sums >> bits)
        return sums.to(I32) & 255


def coding_for(norm: Formula) -> Coding:
    codings: dict[type[Formula], type[Coding]]
    codings = {Euclidean: DotCoding, Manhattan: SumCoding, Chebyshev: MaxCoding}
    return codings[type(norm)]()


def _halves(lanes: Lanes) -> tuple[Lanes, Lanes]:
    """The signed low and high half of each lane."""
    bits = lanes.element.width // 2
    return (lanes << bits).shift_signed(bits), lanes.shift_signed(bits)


def _gaps(a: Lanes, b: Lanes) -> Lanes:
    return a.apply("umax", b) - a.apply("umin", b)


def _larger_bytes(a: Lanes, b: Lanes) -> Lanes:
    return a.viewed_as(I8).apply("umax", b.viewed_as(I8)).viewed_as(I64)
