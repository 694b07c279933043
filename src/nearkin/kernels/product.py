"""A matrix product in register tiles.

Unlike BLAS, it gives a row the same bits in any batch, and starts no threads of its own.
"""

from nearkin.arrays import Array
from nearkin.kernels.compile import inline, kernel
from nearkin.kernels.lanes import Code, Lanes, Memory, Variable, bits_of, generated, minimum
from nearkin.kernels.processor import host

_TILE_ROWS = 6
_RUN = 64  # terms that are added up before they join the total, which keeps the rounding small
_SLAB = 4 * _RUN  # of a strip's depth, which stays in the first-level cache


def roundings(depth: int) -> int:
    """How many times, at most, one term of a sum of `depth` products is rounded."""
    return min(depth, _RUN) + depth // _RUN + 1


def strip_columns(itemsize: int) -> int:
    """The columns of the right-hand matrix that one tile covers."""
    processor = host()
    return processor.tile_vectors * processor.vector_bits // (8 * itemsize)


@generated(None)
def _tile(
    code: Code,
    left: Memory,
    span: tuple[Lanes, Lanes],
    strips: Memory,
    strip: Lanes,
    slab: Lanes,
    out: Memory,
) -> None:
    top, stop = span
    width, depth = strip_columns(bits_of(left.element) // 8), left.shape[1]
    # A tile that runs off the end does the last row again.
    rows = [minimum(top + row, stop - 1) for row in range(_TILE_ROWS)]
    places = [row * out.shape[1] + strip * width for row in rows]
    with code.loop(slab, minimum(slab + _SLAB, depth), _RUN) as first:
        sums = [Variable(code.constant(left.element, 0, width)) for _ in rows]
        with code.loop(first, minimum(first + _RUN, depth)) as step:
            right = strips.load((strip * depth + step) * width, width)
            for row, total in zip(rows, sums, strict=True):
                total.set(right.apply("fmuladd", left.load(row * depth + step), total.get()))
        with code.when(first > 0):
            for place, total in zip(places, sums, strict=True):
                total.set(total.get() + out.load(place, width))
        for place, total in zip(places, sums, strict=True):
            out.store(place, total.get())


@inline
def multiply_into(left: Array, start: int, stop: int, strips: Array, out: Array) -> None:
    """Some rows of `left @ right`, with right as (strips, depth, strip columns)."""
    for slab in range(0, left.shape[1], _SLAB):
        for strip in range(len(strips)):
            for top in range(start, stop, _TILE_ROWS):
                _tile(left, (top, stop), strips, strip, slab, out)


@kernel
def multiply(left: Array, strips: Array, out: Array) -> None:
    for start in range(0, len(left), 8 * _TILE_ROWS):
        multiply_into(left, start, min(start + 8 * _TILE_ROWS, len(left)), strips, out)
