"""What the tiles need to know about the processor that Numba compiles for."""

import functools
from typing import NamedTuple

from numba.core.registry import cpu_target


class Processor(NamedTuple):
    """Instructions are named as LLVM's intrinsics; None leaves the job to plain vector code."""

    needs: frozenset[str]  # LLVM's names for the features
    vector_bits: int
    tile_vectors: int  # vectors across a tile, such that its sums stay in registers
    dot_of_four: str | None = None  # adds four products of bytes to each 32-bit lane
    dot_of_two: str | None = None  # two products of bytes in each 16-bit lane, saturating
    dot_of_shorts: str | None = None  # two products of 16-bit lanes in each 32-bit lane
    gaps_of_eight: str | None = None  # eight absolute differences of bytes in each 64-bit lane
    unsigned_rows: bool = False  # the dot product takes one side as unsigned


PROCESSORS = {
    "avx512-vnni": Processor(
        frozenset({"avx512vnni", "avx512bw"}),
        vector_bits=512,
        tile_vectors=4,
        dot_of_four="llvm.x86.avx512.vpdpbusd.512",
        gaps_of_eight="llvm.x86.avx512.psad.bw.512",
        unsigned_rows=True,
    ),
    "avx512": Processor(
        frozenset({"avx512bw"}),
        vector_bits=512,
        tile_vectors=4,
        dot_of_two="llvm.x86.avx512.pmaddubs.w.512",
        dot_of_shorts="llvm.x86.avx512.pmaddw.d.512",
        gaps_of_eight="llvm.x86.avx512.psad.bw.512",
        unsigned_rows=True,
    ),
    "avx-vnni": Processor(
        frozenset({"avxvnni", "avx2"}),
        vector_bits=256,
        tile_vectors=2,
        dot_of_four="llvm.x86.avx512.vpdpbusd.256",
        gaps_of_eight="llvm.x86.avx2.psad.bw",
        unsigned_rows=True,
    ),
    "avx2": Processor(
        frozenset({"avx2"}),
        vector_bits=256,
        tile_vectors=2,
        dot_of_two="llvm.x86.avx2.pmadd.ub.sw",
        dot_of_shorts="llvm.x86.avx2.pmadd.wd",
        gaps_of_eight="llvm.x86.avx2.psad.bw",
        unsigned_rows=True,
    ),
    "arm-dot": Processor(
        frozenset({"dotprod"}),
        vector_bits=128,
        tile_vectors=4,
        dot_of_four="llvm.aarch64.neon.sdot.v4i32.v16i8",
    ),
    "plain": Processor(frozenset(), vector_bits=128, tile_vectors=2),
}


@functools.cache
def host() -> Processor:
    """The best of the table that this processor supports. `NUMBA_CPU_FEATURES` can lower it."""
    _, _, listed = cpu_target.target_context.codegen().magic_tuple()
    features = {feature[1:] for feature in listed.split(",") if feature.startswith("+")}
    return next(processor for processor in PROCESSORS.values() if processor.needs <= features)
