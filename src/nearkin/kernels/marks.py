"""Picking the low values out of the lines that a sweep has filled, a mask at a time.

`values` has a line for each query of a tile and one to spare. Each is `MARK_ROWS` longer than
any sweep, so that a whole mask can be read or written at its end.
"""

import math

from nearkin.arrays import Array
from nearkin.kernels.compile import subroutine
from nearkin.kernels.lanes import (
    F32,
    F64,
    I64,
    Code,
    Lanes,
    Memory,
    Variable,
    count_bits,
    generated,
    maximum,
    minimum,
)
from nearkin.kernels.tile import TILE_QUERIES

MARK_ROWS = 64  # as many as a mask has bits
_HALVINGS = 6


def first_bits(bits: Lanes, count: Lanes) -> Lanes:
    return bits & bits.code.constant(I64, -1) >> 64 - minimum(count, 64)


@generated(int)
def marks(code: Code, values: Memory, line: Lanes, first: Lanes, size: Lanes, high: Lanes) -> Lanes:
    """A bit for each value from `first` on that is at most `high`."""
    low = values.load(line * values.shape[1] + first, MARK_ROWS).bits_at_most(high.to(F32))
    return first_bits(low, size - first)


@generated(float)
def _fold(code: Code, values: Memory, line: Lanes, size: Lanes, groups: Lanes) -> Lanes:
    """Put the least of each group of a line's values on the spare line. Returns their largest."""
    first, spare = line * values.shape[1], TILE_QUERIES * values.shape[1]
    values.store(first + size, code.constant(F32, math.inf, MARK_ROWS))
    largest = Variable(code.constant(F32, -math.inf))
    with code.loop(0, groups, MARK_ROWS) as group:
        least = Variable(code.constant(F32, math.inf, MARK_ROWS))
        with code.loop(group, size, groups) as place:
            least.set(minimum(values.load(first + place, MARK_ROWS), least.get()))
        values.store(spare + group, least.get())
        finite = (least.get() < math.inf).choose(least.get(), -math.inf)
        largest.set(maximum(finite.reduce(maximum), largest.get()))
    return largest.get().to(F64)


@subroutine
def cut_for(values: Array, line: int, size: int, least: float, rank: int) -> float:
    """A value that a few more than `rank` of a line lie under. Twice `rank` is under `size`."""
    groups = 2 * rank + -2 * rank % MARK_ROWS
    low, high = least, _fold(values, line, size, groups)
    for _ in range(_HALVINGS):
        middle, under = (low + high) / 2, 0
        for first in range(0, groups, MARK_ROWS):
            under += count_bits(marks(values, TILE_QUERIES, first, groups, middle))
        low, high = (middle, high) if under < rank else (low, middle)
    return float(high)
